//! The geometry of a page: words, the lines and phrases that they form, and rules.

use std::collections::HashMap;

use hayro::kurbo::Rect;

use crate::media::document::table::is_figure;

/// In ems. The widest space of justified text is narrower, and the gap between two cells wider.
const PHRASE_GAP: f64 = 0.95;
/// Rules whose ends are nearer than this touch.
pub(super) const SLACK: f64 = 2.5;
/// A page with more is a drawing.
const MOST_RULES: usize = 20_000;

#[derive(Clone)]
pub(super) struct Word {
    pub text: String,
    /// The white space between it and the word that was drawn before.
    pub gap_before: &'static str,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub is_upright: bool,
    /// Where each glyph but the first begins: in `text`, and on the page.
    pub glyphs: Vec<(usize, f64)>,
}

impl Word {
    /// The place that tells its column. It is near its start, since a long word may overflow its cell.
    pub(super) fn anchor_x(&self) -> f64 {
        self.left
            .midpoint(self.right)
            .min(self.left + self.size / 2.0)
    }

    pub(super) fn middle_y(&self) -> f64 {
        self.baseline - self.size * 0.3
    }
}

/// Parts the words that ran together where a cell overflows into the next. Such a word crosses a rule,
/// and has a glyph just where that column's other words begin.
pub(super) fn part_at_rules(words: Vec<Word>, rules: &Rules) -> Vec<Word> {
    let tenths = |x: f64| (x * 10.0).round() as i64;
    let mut starts: HashMap<i64, usize> = HashMap::new();
    for word in &words {
        *starts.entry(tenths(word.left)).or_default() += 1;
    }
    let mut parted = Vec::new();
    for mut word in words {
        let crosses = |rule: &&Rule| {
            word.left < rule.at && rule.at < word.right && rule.span.holds(word.middle_y())
        };
        let seam = rules.vertical.iter().find(crosses).and_then(|rule| {
            let mut beyond = word
                .glyphs
                .iter()
                .filter(|(_, x)| (rule.at..rule.at + word.size).contains(x));
            beyond
                .find(|(_, x)| starts.get(&tenths(*x)) > Some(&1))
                .copied()
        });
        let rest = seam.map(|(offset, left)| Word {
            text: word.text.split_off(offset),
            gap_before: " ",
            left,
            ..word.clone()
        });
        word.right = rest.as_ref().map_or(word.right, |rest| rest.left);
        parted.push(word);
        parted.extend(rest);
    }
    parted
}

/// A stretch along one axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub from: f64,
    pub to: f64,
}

impl Span {
    pub(super) fn length(self) -> f64 {
        self.to - self.from
    }

    pub(super) fn middle(self) -> f64 {
        self.from.midpoint(self.to)
    }

    pub(super) fn holds(self, place: f64) -> bool {
        self.from <= place && place <= self.to
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.from < other.to && other.from < self.to
    }

    pub(super) fn widened(self, by: f64) -> Self {
        Self {
            from: self.from - by,
            to: self.to + by,
        }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            from: self.from.min(other.from),
            to: self.to.max(other.to),
        }
    }
}

/// A straight line: where it lies on one axis, and how far it runs along the other.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub at: f64,
    pub span: Span,
}

#[derive(Clone, Default)]
pub(super) struct Rules {
    pub horizontal: Vec<Rule>,
    pub vertical: Vec<Rule>,
}

impl Rules {
    /// Adds the shape if it is long one way, and thin the other.
    pub(super) fn add(&mut self, shape: Rect, thickest: f64) {
        if self.horizontal.len() + self.vertical.len() >= MOST_RULES {
            return;
        }
        let rule = |at, from, to| Rule {
            at,
            span: Span { from, to },
        };
        match (shape.width() > thickest, shape.height() > thickest) {
            (true, false) => self
                .horizontal
                .push(rule(shape.center().y, shape.x0, shape.x1)),
            (false, true) => self
                .vertical
                .push(rule(shape.center().x, shape.y0, shape.y1)),
            _ => {}
        }
    }

    /// With one rule for the pieces of each line, since tables are often drawn cell by cell.
    pub(super) fn joined(self) -> Self {
        Self {
            horizontal: join(self.horizontal),
            vertical: join(self.vertical),
        }
    }
}

fn join(mut pieces: Vec<Rule>) -> Vec<Rule> {
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut rules: Vec<Rule> = Vec::new();
    for in_line in pieces.chunk_by_mut(|a, b| b.at - a.at <= SLACK) {
        let at = in_line[0].at;
        in_line.sort_by(|a, b| a.span.from.total_cmp(&b.span.from));
        for Rule { span, .. } in in_line {
            match rules.last_mut() {
                Some(last) if last.at == at && span.from <= last.span.to + SLACK => {
                    last.span = last.span.union(*span)
                }
                _ => rules.push(Rule { at, span: *span }),
            }
        }
    }
    rules
}

/// Words of one line with no wide gap between them.
#[derive(Clone, Copy)]
pub(super) struct Phrase<'a>(pub &'a [&'a Word]);

impl Phrase<'_> {
    pub(super) fn span(self) -> Span {
        Span {
            from: self.0.first().map_or(0.0, |word| word.left),
            to: self.0.last().map_or(0.0, |word| word.right),
        }
    }

    pub(super) fn text(self) -> String {
        let words: Vec<_> = self.0.iter().map(|word| word.text.as_str()).collect();
        words.join(" ")
    }

    pub(super) fn is_figure(self) -> bool {
        is_figure(&self.text())
    }
}

/// Words on one baseline, from left to right. It has at least one.
#[derive(Clone)]
pub(super) struct Line<'a> {
    pub words: Vec<&'a Word>,
}

impl<'a> Line<'a> {
    /// From the top down.
    pub(super) fn all_of(mut words: Vec<&'a Word>) -> Vec<Self> {
        words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
        let mut lines: Vec<Self> = Vec::new();
        for word in words {
            match lines.last_mut() {
                Some(line) if word.baseline - line.baseline() < word.size * 0.4 => {
                    line.words.push(word)
                }
                _ => lines.push(Self { words: vec![word] }),
            }
        }
        for line in &mut lines {
            line.words.sort_by(|a, b| a.left.total_cmp(&b.left));
        }
        lines
    }

    pub(super) fn baseline(&self) -> f64 {
        self.words[0].baseline
    }

    pub(super) fn middle_y(&self) -> f64 {
        self.words[0].middle_y()
    }

    pub(super) fn size(&self) -> f64 {
        self.words[0].size
    }

    pub(super) fn whole(&self) -> Phrase<'_> {
        Phrase(&self.words)
    }

    pub(super) fn phrases(&self) -> Vec<Phrase<'_>> {
        let are_near = |a: &&Word, b: &&Word| b.left - a.right < a.size.max(b.size) * PHRASE_GAP;
        self.words.chunk_by(are_near).map(Phrase).collect()
    }

    /// Its words in one column.
    pub(super) fn within(&self, column: Span) -> Option<Phrase<'_>> {
        let first = self
            .words
            .iter()
            .position(|word| column.holds(word.anchor_x()))?;
        let last = self
            .words
            .iter()
            .rposition(|word| column.holds(word.anchor_x()))?;
        Some(Phrase(&self.words[first..=last]))
    }
}
