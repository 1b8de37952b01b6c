//! The ids of what a replay has made, in the place of those that its recording made.

use url::Url;

use crate::run::replay::Planned;
use crate::types::action::Action;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::task_values::replace_words;

/// Each recorded id, and the one that stands for it now.
#[derive(Default)]
pub(super) struct NewIds(Vec<(String, String)>);

impl NewIds {
    /// From a step that led to the `recorded` path, and has now led to this address.
    pub(super) fn learn(&mut self, recorded: &str, address: &str) {
        let Ok(url) = Url::parse(address) else { return };
        for (was, is) in recorded.split('/').zip(url.path().split('/')) {
            if was != is && ExpectedEffect::varies(was) && ExpectedEffect::varies(is) {
                self.0.retain(|(known, _)| known != was);
                self.0.push((was.into(), is.into()));
            }
        }
    }

    fn in_address(&self, address: &str) -> String {
        let renamed = lazy_regex::regex_replace_all!(
            r"([/=])([^/?&=#]+)",
            address,
            |whole: &str, mark: &str, part: &str| {
                let new = self.0.iter().find(|(was, _)| was == part);
                new.map_or(whole.to_owned(), |(_, is)| format!("{mark}{is}"))
            }
        );
        renamed.into()
    }

    /// Only after a `#`, since a small id is as often a count.
    fn in_text(&self, text: &str) -> String {
        let rename = |text: String, (was, is): &(String, String)| {
            replace_words(&text, &format!("#{was}"), &format!("#{is}"))
        };
        self.0.iter().fold(text.into(), rename)
    }

    pub(super) fn put_in(&self, planned: &Planned) -> Planned {
        let mut planned = planned.clone();
        match &mut planned.action {
            Action::Navigate { url } => *url = self.in_address(url),
            Action::Expect { text, .. } => *text = self.in_text(&self.in_address(text)),
            _ => {}
        }
        for locator in planned.step.target.iter_mut().chain(&mut planned.step.to) {
            let attributes = &mut locator.attributes;
            attributes.href = self.in_address(&attributes.href);
            let texts = [
                &mut attributes.name,
                &mut attributes.section,
                &mut locator.row,
            ];
            for text in texts.into_iter().chain(&mut locator.row_also) {
                *text = self.in_text(text);
            }
        }
        planned
    }
}
