//! A control with a number, as the listing and the picture show it.

use serde::Serialize;

/// A control that the web agent can name by its number.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mark {
    /// Its number in the picture and in the listing. Numbers hold for one look at the page.
    pub id: u32,
    /// Its ARIA role, or `clickable`, `draggable`, `droptarget`, `hoverable`, `scrollable`,
    /// `canvas` or `file`.
    pub role: String,
    /// Its accessible name, or else its visible text.
    pub name: String,
    /// What the listing says after the name, such as `value="Oslo" required`.
    pub state: String,
    /// `[x, y, width, height]` of its visible part, in CSS pixels of the viewport.
    #[serde(rename = "box")]
    pub bounds: [i32; 4],
    /// How it was found.
    pub source: MarkSource,
}

/// How a mark was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MarkSource {
    /// It is an element of the page.
    Dom,
    /// The detector found it in the screenshot. Its role is `control`, and it has no name.
    Vision,
}
