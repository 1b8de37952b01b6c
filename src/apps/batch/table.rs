//! Which rows of a spreadsheet are tasks: not the titles above its headings, and not its totals.

use crate::types::data::TotalLabel;

const MOST_TITLE_ROWS: usize = 20;
/// So many rows show how wide the table is.
const SAMPLE_ROWS: usize = 200;

pub(super) struct Record {
    /// As an editor or a spreadsheet counts it.
    pub number: usize,
    /// Without the empty ones at the end.
    pub cells: Vec<String>,
}

impl Record {
    pub(super) fn new(number: usize, mut cells: Vec<String>) -> Self {
        while cells.last().is_some_and(|cell| cell.trim().is_empty()) {
            cells.pop();
        }
        Self { number, cells }
    }

    fn filled(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().filter(|cell| !cell.trim().is_empty())
    }

    /// As the row `-, (kg), [EUR]` under the headings, or a rule of dashes.
    pub(super) fn holds_only_units(&self) -> bool {
        self.filled()
            .all(|cell| lazy_regex::regex_is_match!(r"^([-–:=]+|\(\D*\)|\[\D*\])$", cell))
    }

    /// Headings are short names, and hold no address, figure or sentence.
    fn may_be_headings(&self) -> bool {
        let is_name = |cell: &String| {
            cell.contains(char::is_alphabetic)
                && !cell.contains("://")
                && !cell.ends_with([':', '.'])
                && cell.split_whitespace().count() <= 4
        };
        self.filled().all(is_name)
    }
}

/// How many of the records, none of which is empty, stand above the headings.
///
/// A title is narrower than the table. So is the heading of a single column whose cells hold the
/// separator, but then no row of names follows it.
pub(super) fn title_rows(records: &[Record]) -> usize {
    let mut widths: Vec<_> = records
        .iter()
        .take(SAMPLE_ROWS)
        .map(|record| record.cells.len())
        .collect();
    widths.sort_unstable();
    let usual_width = widths
        .get(widths.len() * 3 / 4)
        .copied()
        .unwrap_or_default();
    let is_known = |cell: &String| {
        ["task", "start_url", "start url", "url"].contains(&cell.to_lowercase().as_str())
    };
    let are_headings = |record: &Record| {
        record.may_be_headings()
            && (record.filled().count() * 2 > usual_width && record.cells.len() >= usual_width
                || record.filled().any(is_known))
    };
    let is_narrow =
        |record: &&Record| record.cells.len() < usual_width || !record.may_be_headings();
    let candidates = records.iter().take(MOST_TITLE_ROWS);
    let titles = candidates
        .take_while(|record| !are_headings(record) && is_narrow(record))
        .count();
    let has_rows_below = titles + 1 < records.len();
    if has_rows_below && are_headings(&records[titles]) {
        titles
    } else {
        0
    }
}

/// Whether a row is named as a total and holds only figures besides. A company may be called Total, so
/// it must also be the last, or have a sum of the rows before it.
pub(super) fn is_total(record: &Record, before: &[Record], is_last: bool) -> bool {
    let mut cells = record.filled();
    let is_named_so = cells
        .next()
        .is_some_and(|label| TotalLabel::of(label) == TotalLabel::Whole);
    if !is_named_so
        || before.is_empty()
        || cells.any(|cell| !cell.contains(|c: char| c.is_ascii_digit()) || cell.contains("://"))
    {
        return false;
    }
    let has_same_cells = |other: &Record| other.filled().count() == record.filled().count();
    let figure = |cell: &String| cell.parse::<f64>().ok();
    let adds_up = |(at, cell): (usize, &String)| {
        let sum: f64 = before
            .iter()
            .filter_map(|row| figure(row.cells.get(at)?))
            .sum();
        figure(cell).is_some_and(|total| (total - sum).abs() < 0.01)
    };
    is_last || !before.iter().any(has_same_cells) || record.cells.iter().enumerate().any(adds_up)
}
