//! What of a locator is meant, and what is only how its page happened to be: ages, counts, and the
//! attributes of an item that a variable has replaced.

use lazy_regex::{regex_captures, regex_replace_all};

use super::{Disambiguator, ElementAttributes, Locator};
use crate::types::text::{one_line, without_ages};

/// The first words of two controls that take each other's place, besides those with `Un`.
const OPPOSITES: [(&str, &str); 6] = [
    ("Close", "Reopen"),
    ("Enable", "Disable"),
    ("Show", "Hide"),
    ("Expand", "Collapse"),
    ("Activate", "Deactivate"),
    ("Follow", "Following"),
];
/// What `Un` undoes. Other pairs, such as `Do` and `Undo`, are no states of one thing.
const UNDONE: [&str; 10] = [
    "watch",
    "star",
    "follow",
    "subscribe",
    "pin",
    "lock",
    "mute",
    "like",
    "archive",
    "block",
];

/// How far a page may differ from its recording.
#[derive(Clone, Copy, Default)]
pub(crate) struct Leeway {
    /// The replay has other values than the recording, so the text around a control may differ.
    pub other_data: bool,
    /// The recording says what was meant. One of version 1 is followed to the letter.
    pub by_meaning: bool,
}

/// What is known of an item that was never recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OtherItem {
    Name,
    Row,
    Link,
}

impl ElementAttributes {
    /// The name without its badges, its ages and its counts in brackets.
    pub(crate) fn steady_name(&self) -> String {
        let name = if self.steady.is_empty() {
            &self.name
        } else {
            &self.steady
        };
        one_line(&regex_replace_all!(r"\(\d+\+?\)", &without_ages(name), ""))
    }
}

impl Locator {
    /// Drops what was true only of the `recorded` item, if variables have made this another.
    pub(crate) fn forget_item(&mut self, recorded: &Self) {
        let changed_text = self
            .row_also
            .iter()
            .find(|text| !recorded.row_also.contains(text))
            .cloned();
        let attributes = &mut self.attributes;
        let has_other_link = attributes.href != recorded.attributes.href;
        self.other_item = if attributes.name != recorded.attributes.name {
            Some(OtherItem::Name)
        } else if self.row != recorded.row || changed_text.is_some() {
            Some(OtherItem::Row)
        } else {
            has_other_link.then_some(OtherItem::Link)
        };
        if self.other_item.is_none() {
            return;
        }
        // It would still find the recorded item.
        if self.other_item == Some(OtherItem::Name)
            && attributes.steady == recorded.attributes.steady
        {
            attributes.steady.clear();
        }
        attributes.id.clear();
        attributes.test_id.clear();
        if self.other_item != Some(OtherItem::Link) {
            attributes.href.clear();
        }
        if self.row == recorded.row {
            self.row = changed_text.unwrap_or_default();
        }
        self.row_also.clear();
    }

    /// The controls that would stand in its place if its work were done already.
    pub(crate) fn opposites(&self) -> Vec<Self> {
        let name = self.attributes.steady_name();
        let Some((_, verb, rest)) = regex_captures!(r"^(\w+)(.*)$", &name) else {
            return Vec::new();
        };
        let lower = verb.to_lowercase();
        let mut verbs = Vec::new();
        for undone in UNDONE {
            if lower == undone {
                verbs.push(format!("Un{undone}"));
            } else if lower.strip_prefix("un") == Some(undone) {
                verbs.push(undone[..1].to_uppercase() + &undone[1..]);
            }
        }
        let pairs = OPPOSITES
            .into_iter()
            .flat_map(|(one, other)| [(one, other), (other, one)]);
        verbs.extend(
            pairs
                .filter(|(one, _)| *one == verb)
                .map(|(_, other)| other.to_owned()),
        );
        let opposite = |verb: String| {
            let mut locator = self.clone();
            locator.attributes.name = format!("{verb}{rest}");
            locator.attributes.steady.clear();
            locator.attributes.href.clear();
            if locator.disambiguated_by == Disambiguator::Alone {
                locator.other_item = Some(OtherItem::Name);
            }
            locator
        };
        verbs.into_iter().map(opposite).collect()
    }
}
