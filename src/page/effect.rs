//! What an action did, from the looks before and after it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::view::{Line, PageSnapshot};
use crate::media::document::Reading;
use crate::media::vision::changed_area;
use crate::types::data::Table;
use crate::types::event::Phases;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::{cut, quote};

const LINES_TOLD: usize = 3;

pub(crate) struct ActionResult {
    pub ok: bool,
    /// What was observed, in words for the model.
    pub text: String,
    /// The marks of the look before are of no use any more.
    pub page_changed: bool,
    /// Equal for equal states of the page.
    pub state: u64,
    pub phases: Phases,
    pub found: Option<ActionOutput>,
    pub signs: ExpectedEffect,
}

/// What an action brings back besides its report.
pub(crate) enum ActionOutput {
    Reading(Reading),
    /// The repeated structures, described for a model.
    Structures(String),
    Table(Box<Table>),
    /// An assertion is false.
    Unmet,
    /// The whole label of the option that was selected.
    Chosen(String),
    /// The whole address that was asked for.
    Address(String),
}

impl ActionResult {
    /// Of an action that leaves the page alone.
    pub(crate) fn of(ok: bool, text: String) -> Self {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Self {
            ok,
            text,
            page_changed: false,
            state: hasher.finish(),
            phases: Phases::default(),
            found: None,
            signs: ExpectedEffect::default(),
        }
    }
}

/// How much of the difference between two looks is worth telling.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// The action's own report says it all, unless the page moved on.
    PageOnly,
    Lines,
    /// The action may have worked on a canvas.
    LinesAndPixels,
    /// It may have moved pictures, such as a map's.
    Pixels,
}

impl Detail {
    fn pixels(self, view: &PageSnapshot) -> Option<&[u8]> {
        let drawn =
            || view.has_blind_parts() || view.marks.iter().any(|mark| mark.role == "canvas");
        view.screenshot
            .as_deref()
            .filter(|_| self == Self::Pixels || (self == Self::LinesAndPixels && drawn()))
    }
}

pub(super) fn page_changed(before: &PageSnapshot, after: &PageSnapshot) -> bool {
    (&before.tab, before.document, &before.url) != (&after.tab, after.document, &after.url)
        || before.dialog != after.dialog
}

/// A part of a document that has not been read before counts as a new state.
pub(super) fn state(after: &PageSnapshot, detail: Detail, found: Option<&ActionOutput>) -> u64 {
    let mut hasher = DefaultHasher::new();
    match found {
        Some(ActionOutput::Reading(reading)) => reading.text().hash(&mut hasher),
        Some(ActionOutput::Table(table)) => table.summary().hash(&mut hasher),
        _ => {}
    }
    detail.pixels(after).hash(&mut hasher);
    after.fingerprint() ^ hasher.finish()
}

/// The difference in words; None if there is none. `read_back` names a control whose new state has been told already.
pub(super) fn difference(
    before: &PageSnapshot,
    after: &PageSnapshot,
    detail: Detail,
    read_back: Option<&str>,
) -> Option<String> {
    let status = if after.status >= 400 {
        format!(" (HTTP status {})", after.status)
    } else {
        String::new()
    };
    if let Some(dialog) = after
        .dialog
        .as_ref()
        .filter(|_| before.dialog != after.dialog)
    {
        return Some(format!(
            "a dialog asks {}",
            quote(&cut(&dialog.message, 200))
        ));
    }
    let (page, anchor) = after.url.split_once('#').unwrap_or_default();
    if before.document == after.document
        && before.url != after.url
        && before.url.split('#').next() == Some(page)
    {
        let change = changed_lines(before, after, None).unwrap_or("the view did not move".into());
        return Some(format!(
            "now at #{} on the same page; {change}",
            cut(anchor, 200)
        ));
    }
    if before.url != after.url || before.tab != after.tab {
        let title = if after.title.is_empty() {
            String::new()
        } else {
            format!(" {}", quote(&cut(&after.title, 80)))
        };
        let failed = after
            .load_error
            .as_ref()
            .map(|why| format!(", which did not load: {why}"))
            .unwrap_or_default();
        return Some(format!(
            "now at {}{title}{status}{failed}",
            cut(&after.url, 200)
        ));
    }
    if let Some(why) = after
        .load_error
        .as_ref()
        .filter(|_| before.load_error.is_none())
    {
        return Some(format!("the next page did not load: {why}"));
    }
    let lines = if detail == Detail::PageOnly || before.dialog.is_some() {
        None
    } else {
        changed_lines(before, after, read_back)
    };
    if before.document != after.document {
        return Some(format!(
            "the page loaded again{status}{}",
            lines.map(|lines| format!("; {lines}")).unwrap_or_default()
        ));
    }
    let repainted = detail
        .pixels(before)
        .zip(detail.pixels(after))
        .is_some_and(|(before, after)| before != after);
    let area = || changed_area(&before.canvas()?.ok()?.0, &after.canvas()?.ok()?.0);
    let picture = || {
        repainted.then(area)?.map(|[x, y, width, height]| {
            format!(
                "the picture changed in the area from {x},{y} to {},{}",
                x + width,
                y + height
            )
        })
    };
    lines.or_else(picture)
}

fn changed_lines(
    before: &PageSnapshot,
    after: &PageSnapshot,
    read_back: Option<&str>,
) -> Option<String> {
    let scrolled = after.extent.above.abs_diff(before.extent.above);
    let mut new = only_in(after, before);
    let mut gone = only_in(before, after);
    let same_lines = new.is_empty() && gone.is_empty();
    for lines in [&mut new, &mut gone] {
        lines.retain(|line| {
            !read_back.is_some_and(|name| line.words.starts_with(name))
                || line.words.contains(" invalid")
        });
    }
    let tell = |verb: &str, lines: &[&Line]| {
        let shown = |line: &&Line| {
            if line.mark.is_some() {
                cut(&line.words, 120).into()
            } else {
                quote(&cut(&line.words, 120))
            }
        };
        let told: Vec<String> = lines.iter().take(LINES_TOLD).map(shown).collect();
        let more = if lines.len() > LINES_TOLD {
            format!(" and {} more lines", lines.len() - LINES_TOLD)
        } else {
            String::new()
        };
        format!("{verb} {}{more}", told.join(", "))
    };
    let reordered = || {
        !before.lines.iter().zip(&after.lines).all(|(was, is)| {
            was.steady == is.steady || was.words == is.words || was.ticks_as(is) || is.ticks_as(was)
        })
    };
    let moved = |(was, is): (&Mark, &Mark)| {
        was.bounds[0].abs_diff(is.bounds[0]) + was.bounds[1].abs_diff(is.bounds[1]) > 20
    };
    match (new.is_empty(), gone.is_empty()) {
        _ if scrolled > 40 && before.document == after.document => {
            Some(format!("the page scrolled by {scrolled}px"))
        }
        (false, _) => Some(tell("now shows", &new)),
        (true, false) => Some(tell("no longer shows", &gone)),
        _ if same_lines && reordered() => Some("the lines in view changed their order".into()),
        _ if same_lines
            && before
                .marks
                .iter()
                .zip(&after.marks)
                .filter(|(mark, _)| mark.source == MarkSource::Dom)
                .any(moved) =>
        {
            Some("controls moved".into())
        }
        _ => (before.title != after.title)
            .then(|| format!("the title is now {}", quote(&after.title))),
    }
}

/// The lines of `view` that `other` lacks. A line matches by its words or its pattern too, since a clock is not known for one at first.
pub(super) fn only_in<'a>(view: &'a PageSnapshot, other: &PageSnapshot) -> Vec<&'a Line> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for line in &other.lines {
        *counts.entry(&line.steady).or_default() += 1;
        *counts.entry(&line.words).or_default() += usize::from(line.words != line.steady);
    }
    let mut take = |key: &str| {
        counts
            .get_mut(key)
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_some()
    };
    let clocks: Vec<_> = other
        .lines
        .iter()
        .filter(|line| line.words != line.steady)
        .collect();
    let ticked = |line: &Line| {
        clocks.iter().any(|clock| clock.ticks_as(line))
            || (line.words != line.steady && other.lines.iter().any(|was| line.ticks_as(was)))
    };
    view.lines
        .iter()
        .filter(|line| !take(&line.steady) && !take(&line.words) && !ticked(line))
        .collect()
}
