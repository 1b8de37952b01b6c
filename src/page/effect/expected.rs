//! The part of an effect that a recording keeps, and checking a replayed step against it.
//!
//! A recording holds lines of the listing and an alert's quoted words, so their form is part of its format.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio::time::Instant;
use url::Url;

use super::ActionResult;
use super::diff::{Comparison, LEAST_SCROLL, lines_only_in};
use crate::page::error::PageResult;
use crate::page::observe::{Line, PageSnapshot};
use crate::page::refusal::Refusal;
use crate::page::{Page, text_search};
use crate::types::action::{Action, ActionKind};
use crate::types::circumstances::Circumstances;
use crate::types::error::Result;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::locator::Leeway;
use crate::types::notice::Notice;
use crate::types::text::{cut, quote, shape, without_ages};

const LINES_KEPT: usize = 4;
/// How long the recorded lines are waited for, once something else has shown that the step worked.
const LATE_LINES: Duration = Duration::from_secs(1);

/// The page just before an action.
pub(in crate::page) struct Before {
    pub snapshot: Arc<PageSnapshot>,
    downloads: usize,
}

impl Before {
    pub(in crate::page) fn now(page: &Page) -> Self {
        Self {
            snapshot: page.last_snapshot().clone(),
            downloads: page.files().downloads.len(),
        }
    }

    fn has_new_download(&self, page: &Page) -> bool {
        page.files().downloads.len() > self.downloads
    }
}

/// What a recording keeps of the action that has just been done.
pub(in crate::page) fn record(
    page: &Page,
    action: &Action,
    since: &Before,
    comparison: &Comparison<'_>,
    notices: &[Notice],
) -> ExpectedEffect {
    let Comparison { before, after, .. } = *comparison;
    let alert = notices.iter().find_map(|notice| match notice {
        Notice::Alert(message) => Some(page.redact(&message.to_string())),
        _ => None,
    });
    let mut expected = ExpectedEffect {
        dialog: after.has_dialog(),
        asks: dialog_question(after),
        alert: alert.unwrap_or_default(),
        download: since.has_new_download(page),
        framed: !after.frames.is_empty(),
        error: after.is_http_error(),
        ..ExpectedEffect::default()
    };
    if after.tab != before.tab {
        expected.tab = page.driver.tabs.number(&after.tab).unwrap_or_default();
        expected.opened = after.tabs.len() > before.tabs.len();
    }
    let scrolled = after.scroll_room.above.abs_diff(before.scroll_room.above) > LEAST_SCROLL;
    let comparable = !scrolled && expected.tab == 0 && !after.has_dialog() && !before.has_dialog();
    // Where an extraction ends depends on how long its list is.
    let has_moved = path_of(&after.url) != path_of(&before.url) && !after.continues(before);
    if has_moved && action.kind() != ActionKind::Extract {
        expected.path = path_of(&after.url);
    } else if comparable && action.spec().judged_by_page {
        record_lines(&mut expected, comparison);
    }
    expected
}

/// Text that came, else controls that came or changed, else a line that went.
fn record_lines(expected: &mut ExpectedEffect, comparison: &Comparison<'_>) {
    let Comparison { before, after, .. } = *comparison;
    let mut came = comparison.caused_lines(after, before);
    came.retain(|line| !line.recorded.is_empty());
    expected.many = came.len() > LINES_KEPT;
    let (controls, texts): (Vec<_>, Vec<_>) =
        came.into_iter().partition(|line| line.mark.is_some());
    let first = |lines: Vec<&Line>, most| lines.into_iter().take(most).map(kept).collect();
    if !texts.is_empty() {
        expected.shows = first(texts, LINES_KEPT);
    } else if !controls.is_empty() {
        expected.controls = first(controls, LINES_KEPT);
    } else {
        expected.hides = first(comparison.caused_lines(before, after), 1);
    }
}

fn path_of(url: &str) -> String {
    let decoded = |url: Url| {
        percent_decode_str(url.path())
            .decode_utf8_lossy()
            .into_owned()
    };
    Url::parse(url).map(decoded).unwrap_or_default()
}

fn kept(line: &Line) -> String {
    cut(&line.recorded, 120).into()
}

fn dialog_question(snapshot: &PageSnapshot) -> String {
    let dialog = snapshot.dialog.as_ref();
    dialog
        .map(|dialog| cut(&dialog.message, 200).into())
        .unwrap_or_default()
}

/// Whether one of the lines is one of the recorded texts, figures and ages aside.
fn any_among<'a>(lines: impl IntoIterator<Item = &'a Line>, texts: &[String]) -> bool {
    let steady = |text: &str| match without_ages(text) {
        ageless if ageless.is_empty() => shape(text),
        ageless => shape(&ageless),
    };
    let shapes: Vec<_> = texts.iter().map(|text| steady(text)).collect();
    lines
        .into_iter()
        .any(|line| shapes.contains(&steady(&kept(line))))
}

/// How the effect of a replayed step differs from the recorded one.
#[derive(derive_more::Display)]
pub(crate) enum Mismatch {
    #[display("an alert said {_0}")]
    OtherAlert(String),
    #[display("no dialog opened")]
    NoDialog,
    #[display("a dialog opened")]
    UnexpectedDialog,
    #[display("the dialog asks {}", quote(_0))]
    OtherQuestion(String),
    #[display("no tab opened")]
    NoTab,
    #[display("nothing was downloaded")]
    NoDownload,
    #[display("the page is {found}, not {expected}")]
    OtherPath {
        found: String,
        expected: String,
    },
    #[display("the page has the HTTP status {_0}")]
    HttpError(u16),
    #[display("the page does not show {}", quote(_0))]
    NotShown(String),
    #[display("{} did not go", quote(_0))]
    NotGone(String),
    #[display("the site refused {_0}")]
    Refused(String),
    #[display("what was dragged lies elsewhere")]
    Misplaced,
    #[display("the end of the list was not reached")]
    Incomplete,
    #[display("the field {} is empty in every row", quote(_0))]
    EmptyField(String),
    Unchecked(Refusal),
}

/// How far a replayed step's effect may differ.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub leeway: Leeway,
    /// An earlier step was not needed, so this one may have nothing to save.
    pub may_be_idle: bool,
    /// A later step would notice if the data that comes were an error's words.
    pub checked_later: bool,
}

/// A recorded effect, with the page as it was just before its action is repeated.
pub(crate) struct EffectCheck<'a> {
    expected: &'a ExpectedEffect,
    tolerance: Tolerance,
    before: Before,
    /// How often the page had the effect's text already.
    matches_before: usize,
}

impl<'a> EffectCheck<'a> {
    pub(crate) async fn prepare(
        page: &mut Page,
        expected: &'a ExpectedEffect,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let matches = match expected.steady_text() {
            Some(text) => text_search::count(&page.driver, text).await,
            None => Ok(0),
        };
        // A count that is not known must never look smaller than a later one.
        let matches_before = page.recover(matches).await?.unwrap_or(usize::MAX);
        Ok(Self {
            expected,
            tolerance,
            before: Before::now(page),
            matches_before,
        })
    }

    /// Waits for the recorded effect after the action has had this `result`. Returns what
    /// still differs when the time is up.
    pub(crate) async fn verify(
        &self,
        page: &mut Page,
        result: &ActionResult,
        patience: Duration,
    ) -> Result<Option<Mismatch>> {
        let observed = &result.expected;
        if let Some(mismatch) = self.misdeed(&result.circumstances) {
            return Ok(Some(mismatch));
        }
        if !observed.alert.is_empty() && shape(&observed.alert) != shape(&self.expected.alert) {
            return Ok(Some(Mismatch::OtherAlert(observed.alert.clone())));
        }
        let began = Instant::now();
        let deadline = began + patience;
        let lines_may_differ = self.worked_anyway(&result.circumstances);
        loop {
            if lines_may_differ
                && began.elapsed() >= LATE_LINES.min(patience)
                && self.page_mismatch(page).is_none()
            {
                return Ok(None);
            }
            let checked = self.mismatch(page).await;
            let mismatch = page
                .recover(checked)
                .await?
                .unwrap_or_else(|refusal| Some(Mismatch::Unchecked(refusal)));
            if mismatch.is_none() || Instant::now() >= deadline || page.last_snapshot().has_dialog()
            {
                return Ok(mismatch);
            }
            let waited = text_search::await_change(&page.driver).await;
            let _ = page.recover(waited).await?;
            page.take_snapshot(false).await?;
        }
    }

    /// What went wrong for good, however the page looks.
    fn misdeed(&self, observed: &Circumstances) -> Option<Mismatch> {
        // A page that saves by itself may be refused on the same route, just before the step is taken.
        let mut refused = observed
            .refused
            .iter()
            .filter(|route| !observed.sent.contains(route));
        if let Some(route) = refused.find(|route| self.expected.sends.contains(route)) {
            return Some(Mismatch::Refused(route.clone()));
        }
        if self.expected.lands && observed.landed == Some(false) {
            return Some(Mismatch::Misplaced);
        }
        let (expected, extracted) = self
            .expected
            .rows
            .as_ref()
            .zip(observed.extraction.as_ref())?;
        match extracted
            .unmatched
            .iter()
            .find(|field| !expected.empty.contains(field))
        {
            Some(field) => Some(Mismatch::EmptyField(field.clone())),
            None => (expected.complete && !extracted.complete).then_some(Mismatch::Incomplete),
        }
    }

    /// The lines that came with a step may be a tip of the day, or an age. A step that sent something
    /// is proved by the site taking it. Any other need only have done something, if more is checked
    /// after it.
    fn worked_anyway(&self, observed: &Circumstances) -> bool {
        let Tolerance {
            leeway,
            checked_later,
            may_be_idle,
        } = self.tolerance;
        let sends = &self.expected.sends;
        let did_its_part = match sends.is_empty() {
            true => !observed.idle,
            false => observed.sent.iter().any(|route| sends.contains(route)),
        };
        leeway.by_meaning && checked_later && !observed.complained && (did_its_part || may_be_idle)
    }

    async fn mismatch(&self, page: &Page) -> PageResult<Option<Mismatch>> {
        let not_shown = self.not_shown(page).await?;
        Ok(self
            .page_mismatch(page)
            .or(not_shown)
            .or_else(|| self.not_gone(page.last_snapshot())))
    }

    /// In the dialog, the tab, the downloads or the address.
    fn page_mismatch(&self, page: &Page) -> Option<Mismatch> {
        let expected = self.expected;
        let now = page.last_snapshot();
        let stayed = self.before.snapshot.is_same_page(now);
        let path = path_of(&now.url);
        let question = dialog_question(now);
        if expected.dialog != now.has_dialog() {
            Some(if expected.dialog {
                Mismatch::NoDialog
            } else {
                Mismatch::UnexpectedDialog
            })
        } else if !expected.asks.is_empty() && shape(&expected.asks) != shape(&question) {
            Some(Mismatch::OtherQuestion(question))
        } else if expected.opened && now.tab == self.before.snapshot.tab {
            Some(Mismatch::NoTab)
        } else if expected.download && !self.before.has_new_download(page) {
            Some(Mismatch::NoDownload)
        } else if !expected.path.is_empty()
            && (stayed || !expected.has_path(&path, self.tolerance.leeway.other_data))
        {
            Some(Mismatch::OtherPath {
                found: path,
                expected: expected.path.clone(),
            })
        } else if now.is_http_error() && !expected.error && !stayed {
            Some(Mismatch::HttpError(now.status))
        } else {
            None
        }
    }

    async fn not_shown(&self, page: &Page) -> PageResult<Option<Mismatch>> {
        let wanted = [&self.expected.shows[..], &self.expected.controls].concat();
        let Some(first) = wanted.first() else {
            return Ok(None);
        };
        let now = page.last_snapshot();
        let came = lines_only_in(now, &self.before.snapshot);
        let other_data_came =
            self.expected.many && self.tolerance.checked_later && !came.is_empty();
        if other_data_came || any_among(came.iter().copied(), &wanted) {
            return Ok(None);
        }
        // The page may be laid out differently, with the text out of view. In view, only the whole
        // line counts.
        if let Some(text) = self.expected.steady_text()
            && !now.has_dialog()
            && !came
                .iter()
                .any(|line| line.words.to_lowercase().contains(&text.to_lowercase()))
            && text_search::count(&page.driver, text).await? > self.matches_before
        {
            return Ok(None);
        }
        Ok(Some(Mismatch::NotShown(first.clone())))
    }

    fn not_gone(&self, now: &PageSnapshot) -> Option<Mismatch> {
        let hides = &self.expected.hides;
        let first = hides.first()?;
        let went = lines_only_in(&self.before.snapshot, now);
        if any_among(went.iter().copied(), hides) {
            return None;
        }
        // With other data another line goes, and the recorded one was never there.
        (went.is_empty() || any_among(&now.lines, hides)).then(|| Mismatch::NotGone(first.clone()))
    }
}
