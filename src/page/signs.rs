//! The part of an effect that a replay can look for again.

use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use super::Page;
use super::effect::only_in;
use super::view::{Line, PageSnapshot};
use super::watch::{ALERT, Outcome};
use crate::types::action::Action;
use crate::types::error::Result;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::text::{cut, quote, shape};

const LINES_KEPT: usize = 4;

fn path_of(url: &str) -> String {
    Url::parse(url)
        .map(|url| {
            percent_encoding::percent_decode_str(url.path())
                .decode_utf8_lossy()
                .into_owned()
        })
        .unwrap_or_default()
}

fn kept(line: &Line) -> String {
    cut(&line.words, 120).into()
}

/// The page just before a recorded action is repeated, and how closely its effect has to match.
pub(crate) struct Baseline {
    view: std::sync::Arc<PageSnapshot>,
    downloads: usize,
    /// How often the page had the effect's text already.
    matches: usize,
    pub other_data: bool,
    /// A later step would notice if the data that comes were an error's words.
    pub checked_later: bool,
}

impl Page {
    pub(super) fn signs(
        &self,
        action: &Action,
        before: &PageSnapshot,
        downloads_before: usize,
        notices: &[String],
    ) -> ExpectedEffect {
        let after = &*self.view;
        let mut signs = ExpectedEffect::default();
        signs.dialog = after.has_dialog();
        signs.download = self.files.downloads.len() > downloads_before;
        signs.framed = !after.frames.is_empty();
        signs.error = after.is_an_error();
        signs.asks = after
            .dialog
            .as_ref()
            .map(|dialog| cut(&dialog.message, 200).into())
            .unwrap_or_default();
        signs.alert = notices
            .iter()
            .find_map(|notice| notice.strip_prefix(ALERT))
            .unwrap_or_default()
            .into();
        if after.tab != before.tab {
            signs.tab = self.tabs.number(&after.tab).unwrap_or_default();
            signs.opened = after.tabs.len() > before.tabs.len();
        }
        let still = after.extent.above.abs_diff(before.extent.above) <= 40
            && signs.tab == 0
            && !signs.dialog;
        if path_of(&after.url) != path_of(&before.url) && !matches!(action, Action::Extract(_)) {
            signs.path = path_of(&after.url);
        } else if still && action.is_judged_by_the_page() && !before.has_dialog() {
            let came = only_in(after, before);
            let lines = |lines: &[&Line], marks| {
                lines
                    .iter()
                    .filter(|line| line.mark.is_some() == marks)
                    .take(LINES_KEPT)
                    .map(|line| kept(line))
                    .collect()
            };
            signs.shows = lines(&came, false);
            signs.many = came.len() > LINES_KEPT;
            signs.controls = if signs.shows.is_empty() {
                lines(&came, true)
            } else {
                Vec::new()
            };
            signs.hides = only_in(before, after)
                .into_iter()
                .take(usize::from(came.is_empty()))
                .map(kept)
                .collect();
        }
        signs
    }

    /// What is lacking of a recorded effect.
    async fn lack(&self, wanted: &ExpectedEffect, since: &Baseline) -> Outcome<Option<String>> {
        let before = &*since.view;
        let now = &*self.view;
        let lines = wanted
            .shows
            .iter()
            .chain(&wanted.controls)
            .collect::<Vec<_>>();
        let among = |found: &[&Line], texts: &[&String]| {
            found
                .iter()
                .any(|line| texts.iter().any(|text| shape(text) == shape(&kept(line))))
        };
        let came = only_in(now, before);
        let went = only_in(before, now);
        let mut shown = lines.is_empty()
            || among(&came, &lines)
            || (wanted.many && since.checked_later && !came.is_empty());
        // The page may be laid out differently, with the text out of view. In view, only the whole line counts.
        let in_view = |text: &str| {
            came.iter()
                .any(|line| line.words.to_lowercase().contains(&text.to_lowercase()))
        };
        if let Some(text) = wanted
            .steady_text()
            .filter(|text| !shown && !now.has_dialog() && !in_view(text))
        {
            shown = self.count(text).await? > since.matches;
        }
        let (hidden, path) = (wanted.hides.iter().collect::<Vec<_>>(), path_of(&now.url));
        let stayed =
            (&before.tab, before.document, &before.url) == (&now.tab, now.document, &now.url);
        let asks = now
            .dialog
            .as_ref()
            .map(|dialog| cut(&dialog.message, 200))
            .unwrap_or_default();
        Ok(match () {
            () if wanted.dialog != now.has_dialog() => Some(
                if wanted.dialog {
                    "no dialog opened"
                } else {
                    "a dialog opened"
                }
                .into(),
            ),
            () if !wanted.asks.is_empty() && shape(&wanted.asks) != shape(&asks) => {
                Some(format!("the dialog asks {}", quote(&asks)))
            }
            () if wanted.opened && now.tab == before.tab => Some("no tab opened".into()),
            () if wanted.download && self.files.downloads.len() == since.downloads => {
                Some("nothing was downloaded".into())
            }
            () if !wanted.path.is_empty()
                && (stayed || !wanted.has_path(&path, since.other_data)) =>
            {
                Some(format!("the page is {path}, not {}", wanted.path))
            }
            () if now.is_an_error() && !wanted.error && !stayed => {
                Some(format!("the page has the HTTP status {}", now.status))
            }
            () if !shown => Some(format!("the page does not show {}", quote(lines[0]))),
            () if hidden.is_empty() || among(&went, &hidden) => None,
            () if went.is_empty() || among(&now.lines.iter().collect::<Vec<_>>(), &hidden) => {
                Some(format!("{} did not go", quote(hidden[0])))
            }
            () => None,
        })
    }

    pub(crate) async fn baseline(&mut self, wanted: &ExpectedEffect) -> Result<Baseline> {
        let matches = match wanted.steady_text() {
            Some(text) => self.count(text).await,
            None => Ok(0),
        };
        let matches = self.for_the_model(matches).await?.unwrap_or(usize::MAX);
        Ok(Baseline {
            view: self.view.clone(),
            downloads: self.files.downloads.len(),
            matches,
            other_data: false,
            checked_later: false,
        })
    }

    /// Waits for a recorded effect. Returns what is still lacking when the time is up.
    pub(crate) async fn await_signs(
        &mut self,
        wanted: &ExpectedEffect,
        since: &Baseline,
        patience: Duration,
    ) -> Result<Option<String>> {
        let deadline = Instant::now() + patience;
        loop {
            let lack = self.lack(wanted, since).await;
            let lack = self.for_the_model(lack).await?.unwrap_or_else(Some);
            if lack.is_none() || Instant::now() >= deadline || self.view.has_dialog() {
                return Ok(lack);
            }
            let waited = self.next_change().await;
            let _ = self.for_the_model(waited).await?;
            self.look(false).await?;
        }
    }
}
