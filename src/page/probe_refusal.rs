//! Why the scripts in the page did not do what they were asked.

use std::fmt;

use serde::Deserialize;

use crate::types::text::{cut, quote};

/// A refusal of the scripts in the page. `injected/` declares the same union as `Refusal`.
#[derive(Debug, Deserialize, derive_more::Display)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ProbeRefusal {
    #[display("the control is no longer on the page; choose from the new listing")]
    Gone,
    /// Its page has loaded again, or another has.
    #[display("the control is no longer on the page; choose from the new listing")]
    OtherDocument,
    #[display("this field holds a password; replace it whole with fill")]
    HoldsSecret,
    #[display("this editor does not give its text away; use fill to replace all of it")]
    TextOutOfReach,
    #[display(
        "the control changed since you saw it: {part} was {} and is now {}; choose it again if \
         you still mean it",
        quote(was),
        quote(now)
    )]
    Changed {
        part: ChangedPart,
        was: String,
        now: String,
    },
    #[display("the control is hidden now")]
    Hidden,
    #[display("the control is disabled; something else on the page has to be done first")]
    Disabled,
    #[display("this is not a text field; use click, check or select on it")]
    NotEditable,
    #[display("the field is read-only, even after a click; use any picker that this has opened")]
    ReadOnly,
    #[display("the control does not stand still")]
    Moving,
    #[display("the control is covered by {_0}; deal with that first")]
    Covered(Cover),
    #[display("the server answered with HTTP status {_0}")]
    HttpStatus(u16),
    #[display("it is larger than {megabytes} MB")]
    TooLarge { megabytes: usize },
    #[display("that is neither a CSS selector nor an XPath")]
    BadQuery,
    #[display("that selector could test a secret that is in the page; use getByText or getByRole")]
    ProbesSecret,
    #[display("more than 20,000 elements match")]
    TooManyMatches,
    #[display("a password or a secret cannot be read back")]
    PasswordUnread,
    #[display("it is no field, and has no value; use innerText")]
    NoValue,
    #[display("it is no checkbox or radio button")]
    NoCheckedState,
    #[display("{} is not a CSS selector", quote(_0))]
    BadRowSelector(String),
    /// In the browser's words, which name the selector.
    BadFieldSelector(String),
    #[display("the table has no column {}, only {}", quote(name), cut(&serde_json::json!(columns).to_string(), 1500))]
    NoSuchColumn { name: String, columns: Vec<String> },
    #[display("this page's storage cannot be used: {_0}")]
    StorageClosed(String),
    #[display("the video is protected (DRM), so its picture and sound cannot be read")]
    VideoProtected,
    #[display(
        "the video did not load; it may have to be started with a click, or be in a format that \
         this browser lacks"
    )]
    VideoNotLoaded,
}

#[derive(Debug, Deserialize, derive_more::Display)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ChangedPart {
    #[display("its name")]
    Name,
    #[display("the text around it")]
    Surroundings,
}

/// What lies over a control. None is the edge of the page.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Cover(Option<Layer>);

#[derive(Debug, Deserialize)]
struct Layer {
    /// Empty if it has none.
    role: String,
    tag: String,
    text: String,
}

impl fmt::Display for Cover {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Layer { role, tag, text }) = &self.0 else {
            return formatter.write_str("the edge of the page");
        };
        if role.is_empty() {
            write!(formatter, "a <{tag}>")?;
        } else {
            formatter.write_str(role)?;
        }
        if !text.is_empty() {
            write!(formatter, " {}", quote(text))?;
        }
        Ok(())
    }
}
