//! From the lines of a table to its rows and cells.
//!
//! A row may take several lines, so rules decide where they part rows. Elsewhere a line begins a row
//! unless it reads as the rest of cells that did not fit.

use super::layout::{Line, Phrase, Rule, SLACK, Span};
use super::regions::Region;
use crate::media::document::table::Slot;

/// With this many ruled bands, a table rules each row.
const FEWEST_RULED_ROWS: usize = 4;
const MOST_HEADING_LINES: usize = 3;

struct Row<'r, 'a> {
    lines: &'r [Line<'a>],
    /// The place of the rule above it, if one parts it from the row before.
    rule_above: Option<f64>,
}

impl<'a> Region<'a> {
    pub(super) fn slots(&self) -> Vec<Vec<Slot>> {
        let rows = self.rows();
        let slots_of = |at: usize| {
            let columns = 0..self.columns.len();
            columns.map(|column| self.slot(&rows, at, column)).collect()
        };
        (0..rows.len()).map(slots_of).collect()
    }

    fn rule_between(&self, above: &Line<'_>, below: &Line<'_>) -> Option<&Rule> {
        let between = |rule: &&Rule| above.middle_y() < rule.at && rule.at < below.middle_y();
        self.rules.horizontal.iter().find(between)
    }

    fn rows(&self) -> Vec<Row<'_, 'a>> {
        let bands: Vec<_> = self
            .lines
            .chunk_by(|a, b| self.rule_between(a, b).is_none())
            .collect();
        let mut rows: Vec<Row<'_, 'a>> = Vec::new();
        for (at, band) in bands.iter().enumerate() {
            let last_line = rows.last().and_then(|row| row.lines.last());
            let mut rule_above = last_line
                .and_then(|last| self.rule_between(last, &band[0]))
                .map(|rule| rule.at);
            let is_heading = at == 0 && bands.len() > 1 && band.len() <= MOST_HEADING_LINES;
            let is_one_row = (is_heading || bands.len() >= FEWEST_RULED_ROWS)
                && !self.has_rows_of_figures(band)
                && (self.is_boxed || !band.iter().any(|line| self.has_spanning_cell(line)));
            // Where rules part the rows, a line without a first cell begins none.
            let is_rest = |line: &Line<'_>| {
                self.is_boxed
                    && bands.len() > 2
                    && line.within(self.columns[0]).is_none()
                    && !line.whole().is_figure()
            };
            let mut start = 0;
            for end in 1..=band.len() {
                if end == band.len()
                    || (!is_one_row
                        && !is_rest(&band[end])
                        && !self.goes_on(&band[start..end], &band[end]))
                {
                    rows.push(Row {
                        lines: &band[start..end],
                        rule_above: rule_above.take(),
                    });
                    start = end;
                }
            }
        }
        rows
    }

    /// Whether several lines have a first cell, and a figure in one other column.
    fn has_rows_of_figures(&self, lines: &[Line<'_>]) -> bool {
        self.columns[1..].iter().any(|column| {
            let is_row = |line: &&Line<'_>| {
                line.within(self.columns[0]).is_some()
                    && line.within(*column).is_some_and(Phrase::is_figure)
            };
            lines.iter().filter(is_row).count() > 1
        })
    }

    fn has_spanning_cell(&self, line: &Line<'_>) -> bool {
        (1..self.columns.len()).any(|column| !self.is_parted(column, line))
    }

    /// Whether the line is the rest of this row.
    fn goes_on(&self, row: &[Line<'_>], line: &Line<'_>) -> bool {
        let Some(last) = row.last() else {
            return false;
        };
        // A cell of one line is centred beside one of two.
        if line.baseline() - last.baseline() < line.size() * 0.85 {
            return true;
        }
        let mut filled = 0;
        for column in &self.columns {
            let Some(cell) = line.within(*column) else {
                continue;
            };
            let above = row.iter().rev().find_map(|line| line.within(*column));
            if cell.is_figure()
                || !above.is_some_and(|above| self.has_wrapped(above, cell, *column))
            {
                return false;
            }
            filled += 1;
        }
        let is_in_row = |column: &&Span| row.iter().any(|line| line.within(**column).is_some());
        filled < self.columns.iter().filter(is_in_row).count()
    }

    /// Whether the next cell's first word had no room after the cell above it.
    fn has_wrapped(&self, above: Phrase<'_>, next: Phrase<'_>, column: Span) -> bool {
        let cells = self.lines.iter().filter_map(|line| line.within(column));
        let widest = cells.map(|cell| cell.span().length()).fold(0.0, f64::max);
        let word = next.0[0];
        let needed = above.span().length() + word.size * 0.25 + (word.right - word.left);
        above.0.len() > 1 && needed > widest
    }

    /// Whether a column is apart from the one on its left, at this line.
    fn is_parted(&self, column: usize, line: &Line<'_>) -> bool {
        let gap = Span {
            from: self.columns[column - 1].to,
            to: self.columns[column].from,
        };
        let parts =
            |rule: &Rule| gap.widened(SLACK).holds(rule.at) && rule.span.holds(line.middle_y());
        self.rules.vertical.iter().any(parts)
    }

    /// Whether a cell reaches up into the row before, since the rule between them leaves it out.
    fn reaches_up(&self, row: &Row<'_, '_>, column: usize) -> bool {
        let middle = self.columns[column].middle();
        let covers =
            |at: f64, rule: &Rule| (rule.at - at).abs() <= SLACK && rule.span.holds(middle);
        let is_open = |at| !self.rules.horizontal.iter().any(|rule| covers(at, rule));
        self.is_boxed && row.rule_above.is_some_and(is_open)
    }

    fn slot(&self, rows: &[Row<'_, '_>], at: usize, column: usize) -> Slot {
        let is_spanned = |column: &usize| {
            rows[at]
                .lines
                .iter()
                .all(|line| !self.is_parted(*column, line))
        };
        if column > 0 && is_spanned(&column) {
            return Slot::Spanned;
        }
        let last_column = (column + 1..self.columns.len())
            .take_while(is_spanned)
            .last();
        let width = self.columns[column].union(self.columns[last_column.unwrap_or(column)]);
        let reaches_up = |at: &usize| self.reaches_up(&rows[*at], column);
        let first = at - (1..=at).rev().take_while(reaches_up).count();
        let last = at + (at + 1..rows.len()).take_while(reaches_up).count();

        let lines = rows[first..=last].iter().flat_map(|row| row.lines);
        let texts: Vec<_> = lines
            .filter_map(|line| line.within(width))
            .map(Phrase::text)
            .collect();
        Slot::of(&texts.join(" "))
    }
}
