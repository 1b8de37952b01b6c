//! A control described in several ways, so that a replay can find it on a page that has changed.
//!
//! Its fields are stored in recordings. `docs/replays.md` has the format.

mod matching;
mod meaning;

pub(crate) use matching::{Candidate, NoMatch};
pub(crate) use meaning::{Leeway, OtherItem};
use serde::{Deserialize, Serialize};

use crate::types::text::quote;

/// What is known of a control both when it is recorded and when it is looked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ElementAttributes {
    pub name: String,
    /// The name without its badges, if it has any.
    pub steady: String,
    pub label: String,
    pub test_id: String,
    pub id: String,
    pub href: String,
    /// Its `name` attribute.
    pub field: String,
    pub icon: String,
    /// The text that it comes after.
    pub after: String,
    /// The heading that it stands under.
    pub section: String,
    /// The elements that it lies in.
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
    /// The nearest texts around it.
    pub near: Vec<String>,
    /// How many other controls had its role and name, and what told it from them.
    #[serde(rename = "twins")]
    pub duplicates: usize,
    #[serde(rename = "apart_by")]
    pub disambiguated_by: Disambiguator,
    /// The text that tells its row from the others.
    pub row: String,
    /// Further texts that the row must have.
    pub row_also: Vec<String>,
    /// How many rings of text away from the control these were.
    pub row_depth: usize,
    /// Its place among the duplicates, from 0.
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
    /// CSS selectors that lead to it, one for each shadow root on the way.
    pub path: Vec<String>,
    pub row_selector: String,
    /// The attribute with the test id, if no other element has that id.
    pub test_selector: String,
    /// Other tools give it the same role and name.
    pub accessible: bool,
    /// They put more into that name, such as an icon's character.
    pub decorated: bool,
    /// It draws its own text, and takes the keys through an unseen field.
    pub code_editor: bool,
    /// It closes a banner or the like, and does nothing else.
    pub dismisses: bool,
    /// For an `edit`: the passage that it has to hold.
    #[serde(skip)]
    pub holding: String,
    /// A variable has made it another item than the recorded one.
    #[serde(skip)]
    pub other_item: Option<OtherItem>,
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

impl Locator {
    /// The control in words.
    pub(crate) fn words(&self) -> String {
        if !self.patch.is_empty() {
            return "the drawn control".into();
        }
        let control = format!("{} {}", self.role, quote(&self.attributes.name));
        if self.row.is_empty() {
            control
        } else {
            format!("{control} of {}", quote(&self.row))
        }
    }
}
