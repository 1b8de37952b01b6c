//! The part of an effect that a recording keeps, and a replay looks for again.
//!
//! Its fields are stored in recordings under these names.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ExpectedEffect {
    /// The path that the tab came to.
    pub path: String,
    /// Text that came, else controls that came or changed, else lines that went. One of them is
    /// enough.
    pub shows: Vec<String>,
    pub controls: Vec<String>,
    pub hides: Vec<String>,
    /// So much came that it may be data, such as a list of results, and so other data next time.
    pub many: bool,
    /// The number of the tab that became current, and whether it is a new one.
    pub tab: usize,
    pub opened: bool,
    pub dialog: bool,
    /// The words of that dialog, and of an alert.
    pub asks: String,
    pub alert: String,
    /// The page came with an HTTP error.
    pub error: bool,
    pub download: bool,
    /// The text may be that of a frame.
    pub framed: bool,
    /// The line at which code stopped, after it had done a part of the work. Else 0.
    pub stops_at: usize,
    /// The routes of the writes that it sent, as `POST /issues/#/comments`.
    pub sends: Vec<String>,
    /// What it dragged came to lie in the column of its target.
    pub lands: bool,
    pub rows: Option<ExpectedRows>,
}

/// How an extraction went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ExpectedRows {
    pub complete: bool,
    pub turned_pages: bool,
    /// The fields that were empty in every row, and so may be again.
    pub empty: Vec<String>,
}

impl ExpectedEffect {
    /// The longest part of `shows` that holds no figure and lies in one element, if it is long
    /// enough to search for.
    pub(crate) fn steady_text(&self) -> Option<&str> {
        if self.many {
            return None;
        }
        let parts = self
            .shows
            .iter()
            .flat_map(|line| line.split(|c: char| c.is_numeric() || "|…".contains(c)));
        let longest = parts
            .map(|part| self.whole_words(part).trim())
            .max_by_key(|part| part.len())?;
        (longest.len() >= 4).then_some(longest)
    }

    /// A part that was cut off before the end of its line may end within a word.
    fn whole_words<'a>(&self, part: &'a str) -> &'a str {
        if self.shows.iter().any(|line| line.ends_with(part)) {
            return part;
        }
        part.rsplit_once(' ').map_or(part, |(whole, _)| whole)
    }

    /// Whether a part of a path looks like an id, which changes by itself.
    pub(crate) fn varies(part: &str) -> bool {
        let digits = part.chars().filter(char::is_ascii_digit).count();
        digits > 0
            && (digits == part.len() || (digits >= 3 && !part.contains('.')) || part.len() >= 16)
    }

    /// With other data, the last part may differ too.
    pub(crate) fn has_path(&self, now: &str, other_data: bool) -> bool {
        let was: Vec<_> = self.path.trim_end_matches('/').split('/').collect();
        let is: Vec<_> = now.trim_end_matches('/').split('/').collect();
        let compared = if other_data && was.len() > 2 {
            was.len() - 1
        } else {
            was.len()
        };
        let alike =
            |(was, is): (&&str, &&str)| was == is || (Self::varies(was) && Self::varies(is));
        was.len() == is.len() && was.iter().zip(&is).take(compared).all(alike)
    }
}
