//! A control described in several ways, and the rule for which control of a changed page it is. `docs/runs.md` has the format.

use serde::{Deserialize, Serialize};

use crate::types::text::{quote, shape};

/// What is known of a control both when it is recorded and when it is looked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ElementAttributes {
    pub name: String,
    pub label: String,
    pub test_id: String,
    pub id: String,
    pub href: String,
    /// Its `name` attribute.
    pub field: String,
    pub icon: String,
    /// The text that it comes after.
    pub after: String,
    pub section: String,
    pub structure: String,
    /// The path and query of its frame's document; empty in the tab's own.
    pub document: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Locator {
    pub role: String,
    #[serde(flatten)]
    pub attributes: ElementAttributes,
    pub near: Vec<String>,
    /// How many other controls had its role and name, and what told it from them.
    #[serde(rename = "twins")]
    pub duplicates: usize,
    #[serde(rename = "apart_by")]
    pub disambiguated_by: Disambiguator,
    pub row: String,
    /// Further texts that the row must have.
    pub row_also: Vec<String>,
    /// How many rings of text away from the control these were.
    pub row_depth: usize,
    pub nth: usize,
    /// Another frame showed the same page, so only the query tells its own.
    #[serde(rename = "frame_twins")]
    pub frame_has_duplicates: bool,
    pub tag: String,
    /// For a vision mark: a PNG around it in base64, and its own box in that.
    pub patch: String,
    pub patch_box: Vec<i32>,
    /// The rest serves exported scripts.
    pub frames: Vec<String>,
    pub path: Vec<String>,
    pub row_selector: String,
    /// The attribute with the test id, if no other element has that id.
    pub test_selector: String,
    /// Other tools give it the same role and name.
    pub accessible: bool,
    /// It lies in a closed shadow root, or in a frame of another origin.
    pub closed: bool,
    pub foreign: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Disambiguator {
    #[default]
    #[serde(rename = "")]
    Alone,
    Row,
    TestId,
    After,
    Section,
    Href,
    Field,
    Id,
    Icon,
    Position,
}

type Trait = fn(&ElementAttributes) -> &String;

/// A control of the same role on the page as it is now.
#[derive(Deserialize)]
pub(crate) struct Candidate {
    pub element: u64,
    #[serde(flatten)]
    attributes: ElementAttributes,
    /// The text around it, in rings from the nearest outwards.
    around: Vec<Vec<String>>,
}

/// A heading's shape, with the long numbers that say what it is about.
fn subject(heading: &str) -> (String, Vec<&str>) {
    (
        shape(heading),
        heading
            .split(|c: char| !c.is_ascii_digit())
            .filter(|number| number.len() >= 3)
            .collect(),
    )
}

impl Locator {
    /// The control in words.
    pub(crate) fn words(&self) -> String {
        let row = if self.row.is_empty() {
            String::new()
        } else {
            format!(" of {}", quote(&self.row))
        };
        if self.patch.is_empty() {
            format!("{} {}{row}", self.role, quote(&self.attributes.name))
        } else {
            "the drawn control".into()
        }
    }

    fn same(&self, found: &Candidate, of: Trait) -> bool {
        !of(&self.attributes).is_empty() && of(&self.attributes) == of(&found.attributes)
    }

    /// A count may change in a name, and words may be added, only where an id vouches for the control.
    fn has_name(&self, found: &Candidate) -> bool {
        let was = shape(&self.attributes.name);
        let is = shape(&found.attributes.name);
        let extends = |long: &str, short: &str| {
            !short.is_empty()
                && long
                    .strip_prefix(short)
                    .is_some_and(|rest| rest.starts_with(' '))
        };
        let vouched = self.same(found, |it| &it.test_id)
            || self.same(found, |it| &it.id)
            || self.same(found, |it| &it.href);
        self.attributes.name == found.attributes.name
            || (vouched && (was == is || extends(&was, &is) || extends(&is, &was)))
    }

    /// The share of the nearest text that is still the nearest.
    fn familiarity(&self, found: &Candidate) -> f64 {
        let now: Vec<_> = found
            .around
            .first()
            .into_iter()
            .flatten()
            .map(|text| shape(text))
            .collect();
        let shared = self
            .near
            .iter()
            .filter(|text| now.contains(&shape(text)))
            .count();
        if self.near.is_empty() {
            f64::from(now.is_empty())
        } else {
            shared as f64 / self.near.len().min(now.len()).max(1) as f64
        }
    }

    /// Whether it could be the control if there were no other. With `other_data`, the text around it is expected to differ.
    fn allows(&self, found: &Candidate, other_data: bool) -> bool {
        let was = &self.attributes;
        let is = &found.attributes;
        let same = |of| self.same(found, of);
        let contradicts = |was: &str, is: &str| !was.is_empty() && !is.is_empty() && was != is;
        if !self.has_name(found)
            || was.document.is_empty() != is.document.is_empty()
            || (self.frame_has_duplicates && was.document != is.document)
        {
            return false;
        }
        match self.disambiguated_by {
            Disambiguator::Row => self.row_also.iter().chain([&self.row]).all(|wanted| {
                found
                    .around
                    .iter()
                    .take(self.row_depth.max(1))
                    .flatten()
                    .any(|text| text == wanted)
            }),
            Disambiguator::Position
                if !self
                    .near
                    .iter()
                    .all(|text| found.around.first().is_some_and(|now| now.contains(text))) =>
            {
                false
            }
            Disambiguator::TestId => same(|it| &it.test_id),
            Disambiguator::After => same(|it| &it.after),
            Disambiguator::Section => same(|it| &it.section),
            Disambiguator::Href => same(|it| &it.href),
            Disambiguator::Field => same(|it| &it.field),
            Disambiguator::Id => same(|it| &it.id),
            Disambiguator::Icon => same(|it| &it.icon),
            Disambiguator::Alone | Disambiguator::Position
                if contradicts(&was.test_id, &is.test_id) =>
            {
                false
            }
            Disambiguator::Alone | Disambiguator::Position
                if was.name.is_empty()
                    && contradicts(&was.icon, &is.icon)
                    && !same(|it| &it.id) =>
            {
                false
            }
            Disambiguator::Alone | Disambiguator::Position => {
                let surroundings = [
                    subject(&was.section) == subject(&is.section),
                    self.familiarity(found) >= 0.5,
                ];
                // A file that is edited by hand may name a control and no more.
                let bare =
                    was.structure.is_empty() && was.section.is_empty() && self.near.is_empty();
                let tagged = same(|it| &it.test_id) || same(|it| &it.field);
                let needed = if other_data && (tagged || same(|it| &it.structure)) {
                    0
                } else {
                    2 - usize::from(tagged)
                };
                bare || same(|it| &it.id)
                    || same(|it| &it.href)
                    || surroundings.iter().filter(|holds| **holds).count() >= needed
            }
        }
    }

    fn score(&self, found: &Candidate) -> f64 {
        let weights: [(Trait, f64); 8] = [
            (|it| &it.test_id, 3.0),
            (|it| &it.id, 3.0),
            (|it| &it.name, 2.0),
            (|it| &it.href, 2.0),
            (|it| &it.section, 2.0),
            (|it| &it.document, 2.0),
            (|it| &it.field, 1.5),
            (|it| &it.icon, 1.5),
        ];
        3.0 * self.familiarity(found)
            + weights
                .iter()
                .filter(|(of, _)| self.same(found, *of))
                .map(|(_, weight)| weight)
                .sum::<f64>()
    }

    /// The place among the candidates of the one clear match, or why there is none.
    pub(crate) fn choose(
        &self,
        candidates: &[&Candidate],
        other_data: bool,
    ) -> Result<usize, String> {
        let named: Vec<_> = (0..candidates.len())
            .filter(|at| self.has_name(candidates[*at]))
            .collect();
        let mut allowed: Vec<_> = named
            .iter()
            .copied()
            .filter(|at| self.allows(candidates[*at], other_data))
            .collect();
        if self.disambiguated_by == Disambiguator::Position {
            let nth = named
                .get(self.nth)
                .filter(|nth| named.len() == self.duplicates + 1 && allowed.contains(nth));
            return nth.copied().ok_or(format!(
                "it was one of {} that were alike, and now there are {}",
                self.duplicates + 1,
                named.len()
            ));
        }
        allowed.sort_by(|a, b| {
            self.score(candidates[*b])
                .total_cmp(&self.score(candidates[*a]))
        });
        let one_link = matches!(
            self.disambiguated_by,
            Disambiguator::Href | Disambiguator::Alone
        ) && allowed
            .iter()
            .all(|at| self.same(candidates[*at], |it| &it.href));
        match allowed[..] {
            [] if named.is_empty() => Err("it is not on the page".into()),
            [] => Err(format!(
                "it is not on the page; {} of that name stand in other surroundings",
                named.len()
            )),
            [best, next, ..]
                if !one_link
                    && self.score(candidates[best]) < self.score(candidates[next]) + 1.5 =>
            {
                Err(format!("{} controls fit it about equally", allowed.len()))
            }
            [best, ..] => Ok(best),
        }
    }
}
