//! The rule for which control of a changed page a locator means.
//!
//! A candidate must first be allowed, and then beat the others clearly. In doubt there is no match.

use serde::Deserialize;

use super::{Disambiguator, ElementAttributes, Leeway, Locator, OtherItem};
use crate::types::task_values::address_words;
use crate::types::text::{shape, without_ages};

/// The best candidate must lead the next by this much.
const CLEAR_LEAD: f64 = 1.5;
const NEAR_TEXT_WEIGHT: f64 = 3.0;
const WEIGHTS: [(Attribute, f64); 8] = [
    (|it| &it.test_id, 3.0),
    (|it| &it.id, 3.0),
    (|it| &it.name, 2.0),
    (|it| &it.href, 2.0),
    (|it| &it.section, 2.0),
    (|it| &it.document, 2.0),
    (|it| &it.field, 1.5),
    (|it| &it.icon, 1.5),
];

type Attribute = fn(&ElementAttributes) -> &String;

/// A control of the same role on the page as it is now.
#[derive(Deserialize)]
pub(crate) struct Candidate {
    pub element: u64,
    #[serde(flatten)]
    attributes: ElementAttributes,
    /// The text around it, in rings from the nearest outwards.
    around: Vec<Vec<String>>,
    /// Its text has the locator's passage.
    #[serde(default)]
    holds: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NoMatch {
    #[error("it is not on the page")]
    Absent,
    #[error("it is not on the page; {0} of that name stand in other surroundings")]
    OtherSurroundings(usize),
    #[error("it was one of {was} that were alike, and now there are {now}")]
    OtherDuplicates { was: usize, now: usize },
    #[error("{0} controls fit it about equally")]
    Ambiguous(usize),
}

impl Candidate {
    fn nearest_texts(&self) -> &[String] {
        self.around.first().map_or(&[], Vec::as_slice)
    }
}

/// A heading's shape, with the long numbers that say what it is about.
fn subject(heading: &str) -> (String, Vec<&str>) {
    let numbers = heading.split(|c: char| !c.is_ascii_digit());
    (
        shape(heading),
        numbers.filter(|number| number.len() >= 3).collect(),
    )
}

/// Whether `long` is `short` with further words.
fn extends(long: &str, short: &str) -> bool {
    !short.is_empty()
        && long
            .strip_prefix(short)
            .is_some_and(|rest| rest.starts_with(' '))
}

impl Locator {
    /// The place among the candidates of the one clear match.
    pub(crate) fn choose(
        &self,
        candidates: &[&Candidate],
        leeway: Leeway,
    ) -> Result<usize, NoMatch> {
        let places = |test: &dyn Fn(&Candidate) -> bool| -> Vec<usize> {
            (0..candidates.len())
                .filter(|at| test(candidates[*at]))
                .collect()
        };
        let mut named = match self.other_item {
            Some(OtherItem::Link) => places(&|found| {
                address_words(&self.attributes.href) == address_words(&found.attributes.href)
            }),
            _ => places(&|found| self.has_name(found)),
        };
        if named.is_empty() && leeway.by_meaning && self.other_item != Some(OtherItem::Link) {
            named = places(&|found| self.has_steady_name(found));
        }
        if self.other_item.is_some() {
            return self.choose_other_item(candidates, named);
        }
        let mut allowed = named.clone();
        allowed.retain(|at| self.allows(candidates[*at], leeway));
        if self.disambiguated_by == Disambiguator::Position {
            // Among the cells of a notebook, the passage says more than the place.
            if let [only] = places(&|found| found.holds && self.has_name(found))[..] {
                return Ok(only);
            }
            let was = self.duplicates + 1;
            return match named.get(self.nth) {
                Some(nth) if named.len() == was && allowed.contains(nth) => Ok(*nth),
                _ => Err(NoMatch::OtherDuplicates {
                    was,
                    now: named.len(),
                }),
            };
        }
        let score = |at: usize| self.score(candidates[at]);
        allowed.sort_by(|a, b| score(*b).total_cmp(&score(*a)));
        // Of several links to one address, any will do.
        let one_link = matches!(
            self.disambiguated_by,
            Disambiguator::Href | Disambiguator::Alone
        ) && allowed
            .iter()
            .all(|at| self.shares(candidates[*at], |it| &it.href));
        match allowed[..] {
            [] if named.is_empty() => Err(NoMatch::Absent),
            [] => Err(NoMatch::OtherSurroundings(named.len())),
            [best, next, ..] if !one_link && score(best) < score(next) + CLEAR_LEAD => {
                Err(NoMatch::Ambiguous(allowed.len()))
            }
            [best, ..] => Ok(best),
        }
    }

    /// Nothing was recorded of this item, so it has to be the only one, or the only one that is built
    /// and placed as the recorded one was.
    fn choose_other_item(
        &self,
        candidates: &[&Candidate],
        mut named: Vec<usize>,
    ) -> Result<usize, NoMatch> {
        let count = named.len();
        named.retain(|at| self.is_in_same_frame(candidates[*at]));
        if !self.row.is_empty() {
            named.retain(|at| self.is_in_same_row(candidates[*at], true));
        }
        let alike: [Attribute; 2] = [|it| &it.structure, |it| &it.section];
        for attribute in alike {
            if named
                .iter()
                .any(|at| self.shares(candidates[*at], attribute))
            {
                named.retain(|at| self.shares(candidates[*at], attribute));
            }
        }
        let link = |at: &usize| &candidates[*at].attributes.href;
        match &named[..] {
            [] if count == 0 => Err(NoMatch::Absent),
            [] => Err(NoMatch::OtherSurroundings(count)),
            [only] => Ok(*only),
            [first, others @ ..]
                if others
                    .iter()
                    .all(|other| link(other) == link(first) && link(first).len() > 1) =>
            {
                Ok(*first)
            }
            _ => Err(NoMatch::Ambiguous(named.len())),
        }
    }

    /// Whether the names differ only in what changes by itself.
    fn has_steady_name(&self, found: &Candidate) -> bool {
        let name = self.attributes.steady_name();
        let is_another =
            self.contradicts(found, |it| &it.href) || self.contradicts(found, |it| &it.id);
        !name.is_empty() && name == found.attributes.steady_name() && !is_another
    }

    /// Whether both have the attribute, with the same value.
    fn shares(&self, found: &Candidate, attribute: Attribute) -> bool {
        let recorded = attribute(&self.attributes);
        !recorded.is_empty() && recorded == attribute(&found.attributes)
    }

    /// Whether both have the attribute, with different values.
    fn contradicts(&self, found: &Candidate, attribute: Attribute) -> bool {
        let was = attribute(&self.attributes);
        let is = attribute(&found.attributes);
        !was.is_empty() && !is.is_empty() && was != is
    }

    /// A count may change in a name, and words may be added, only where an id vouches for the
    /// control.
    fn has_name(&self, found: &Candidate) -> bool {
        if self.attributes.name == found.attributes.name {
            return true;
        }
        let vouched = self.shares(found, |it| &it.test_id)
            || self.shares(found, |it| &it.id)
            || self.shares(found, |it| &it.href);
        let was = shape(&self.attributes.name);
        let is = shape(&found.attributes.name);
        vouched && (was == is || extends(&was, &is) || extends(&is, &was))
    }

    /// Whether one with the right name could be the control if there were no other.
    fn allows(&self, found: &Candidate, leeway: Leeway) -> bool {
        if !self.is_in_same_frame(found) {
            return false;
        }
        match self.disambiguated_by {
            Disambiguator::Row => self.is_in_same_row(found, leeway.by_meaning),
            Disambiguator::TestId => self.shares(found, |it| &it.test_id),
            Disambiguator::After if leeway.by_meaning => {
                let after = without_ages(&self.attributes.after);
                self.shares(found, |it| &it.after)
                    || (!after.is_empty() && after == without_ages(&found.attributes.after))
            }
            Disambiguator::After => self.shares(found, |it| &it.after),
            Disambiguator::Section => self.shares(found, |it| &it.section),
            Disambiguator::Href => self.shares(found, |it| &it.href),
            Disambiguator::Field => self.shares(found, |it| &it.field),
            Disambiguator::Id => self.shares(found, |it| &it.id),
            Disambiguator::Icon => self.shares(found, |it| &it.icon),
            Disambiguator::Alone => self.fits_surroundings(found, leeway),
            Disambiguator::Position => {
                self.near
                    .iter()
                    .all(|text| found.nearest_texts().contains(text))
                    && self.fits_surroundings(found, leeway)
            }
        }
    }

    fn is_in_same_frame(&self, found: &Candidate) -> bool {
        let was = &self.attributes.document;
        let is = &found.attributes.document;
        if self.frame_has_duplicates {
            was == is
        } else {
            was.is_empty() == is.is_empty()
        }
    }

    fn is_in_same_row(&self, found: &Candidate, ages_change: bool) -> bool {
        let steady = |text: &String| {
            if ages_change {
                without_ages(text)
            } else {
                text.clone()
            }
        };
        let rings = found.around.iter().take(self.row_depth.max(1));
        let texts: Vec<_> = rings.flatten().map(steady).collect();
        let wanted = self.row_also.iter().chain([&self.row]).map(steady);
        let wanted: Vec<_> = wanted.filter(|text| !text.is_empty()).collect();
        // A row of which only its age was known goes by the control's own name, if no other had that.
        let is_known = !wanted.is_empty() || (ages_change && self.duplicates == 0);
        is_known && wanted.iter().all(|text| texts.contains(text))
    }

    /// For a control that nothing of its own told from others: its heading and its nearest text
    /// must vouch for it.
    fn fits_surroundings(&self, found: &Candidate, leeway: Leeway) -> bool {
        let was = &self.attributes;
        let same_id = self.shares(found, |it| &it.id);
        let other_icon = was.name.is_empty() && self.contradicts(found, |it| &it.icon) && !same_id;
        if other_icon || self.contradicts(found, |it| &it.test_id) {
            return false;
        }
        // A file that is edited by hand may name a control and no more.
        let bare = was.structure.is_empty() && was.section.is_empty() && self.near.is_empty();
        if bare || same_id || self.shares(found, |it| &it.href) {
            return true;
        }
        let tagged = self.shares(found, |it| &it.test_id) || self.shares(found, |it| &it.field);
        if leeway.other_data && (tagged || self.shares(found, |it| &it.structure)) {
            return true;
        }
        let [was_under, is_under] = [&was.section, &found.attributes.section].map(|heading| {
            if leeway.by_meaning {
                without_ages(heading)
            } else {
                heading.clone()
            }
        });
        let same_section = subject(&was_under) == subject(&is_under);
        let same_neighbours = self.near_text_kept(found) >= 0.5;
        if tagged {
            same_section || same_neighbours
        } else {
            same_section && same_neighbours
        }
    }

    /// The share of the nearest text that is still the nearest.
    fn near_text_kept(&self, found: &Candidate) -> f64 {
        let now: Vec<_> = found
            .nearest_texts()
            .iter()
            .map(|text| shape(text))
            .collect();
        if self.near.is_empty() {
            return f64::from(now.is_empty());
        }
        let kept = self.near.iter().filter(|text| now.contains(&shape(text)));
        kept.count() as f64 / self.near.len().min(now.len()).max(1) as f64
    }

    fn score(&self, found: &Candidate) -> f64 {
        let shared = WEIGHTS
            .iter()
            .filter(|(attribute, _)| self.shares(found, *attribute));
        NEAR_TEXT_WEIGHT * self.near_text_kept(found)
            + shared.map(|(_, weight)| weight).sum::<f64>()
    }
}
