//! What an action that worked has to say for itself: what it read back, or what it found.

use serde::Deserialize;

use crate::media::document::Reading;
use crate::page::refusal::{FieldContent, checked_word};
use crate::types::code_report::CodeReport;
use crate::types::data::Table;
use crate::types::text::quote;

#[derive(derive_more::Display)]
pub(crate) enum Report {
    /// Only the page can show that it worked.
    #[display("")]
    Nothing,
    /// In the words of a model, or of a handler of the user's.
    Foreign(String),

    // The pointer.
    #[display("this opens a file chooser; use upload on it")]
    OpensFileChooser,
    #[display("the control was not seen to receive the click")]
    ClickNotSeen,
    #[display("the browser sent the press but no click, so that was simulated")]
    ClickSimulated,
    #[display("it was {} already", checked_word(*checked))]
    AlreadyChecked {
        checked: bool,
    },
    #[display("it is now {}", checked_word(*checked))]
    Checked {
        checked: bool,
    },
    #[display("it was clicked, and its state could not be read afterwards")]
    CheckUnconfirmed,
    #[display("the browser sent no drop, so it was simulated")]
    DropSimulated,

    #[display("one hold lasts at most {seconds} s")]
    HoldShortened {
        seconds: u64,
    },
    #[display("its tooltip says {}", quote(_0))]
    Tooltip(String),

    // The keyboard.
    #[display("that place now reads {}", quote(_0))]
    Edited(String),
    Filled(FieldContent),
    #[display("the text was typed, and could not be read back from the field")]
    FillUnconfirmed,
    #[display("the text was typed; check it in the picture")]
    FilledDrawn,
    #[display("typed into {field}; {content}")]
    Typed {
        field: ControlName,
        content: FieldContent,
    },
    #[display("the keys went to {_0}")]
    KeysWentTo(ControlName),
    #[display("no field had the focus, so the keys went to the page")]
    KeysWentToPage,
    #[display("it is held down until key_up")]
    KeyHeld,
    #[display("it is released")]
    KeyReleased,
    Caret(Caret),
    #[display("the focus is now on {_0}")]
    FocusMoved(ControlName),

    // Lists and uploads.
    #[display("chose {}", quote(label))]
    Chose {
        label: String,
    },
    #[display("clicked the option {}", quote(label))]
    ClickedOption {
        label: String,
    },
    #[display(
        "clicked the option {}; its list stays open, and may save only once it is closed",
        quote(label)
    )]
    ClickedOptionOfOpenList {
        label: String,
    },
    #[display(
        "{} was chosen already; select takes it out while Control is held with key_down",
        quote(label)
    )]
    AlreadyChosen {
        label: String,
    },
    #[display("took {} out", quote(label))]
    TookOut {
        label: String,
    },
    #[display("gave the page {}", names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", "))]
    Uploaded {
        names: Vec<String>,
    },

    // Moving about.
    #[display("the {} moved by {pixels}px", if *whole_page { "page" } else { "pane" })]
    Scrolled {
        whole_page: bool,
        pixels: u64,
    },
    #[display("the {} is already at that end", if *whole_page { "page" } else { "pane" })]
    ScrolledToEnd {
        whole_page: bool,
    },
    #[display("nothing here has a scroll bar that way, so the mouse wheel was turned")]
    WheelTurned,
    #[display(
        "match {number} of {count} is in view{}{}",
        if *count > 1 { "; the same find goes to the next" } else { "" },
        if *drawn_only { "; rows that a list has not drawn are not counted, and read has them all" } else { "" }
    )]
    Found {
        number: usize,
        count: usize,
        drawn_only: bool,
    },
    #[display(
        "it is in line {line} of an editor, which was not scrolled to it: {}",
        quote(passage)
    )]
    FoundInEditor {
        line: usize,
        passage: String,
    },
    #[display("{} is on the page", quote(_0))]
    Appeared(String),
    #[display("one wait lasts at most {seconds} s")]
    WaitShortened {
        seconds: u64,
    },
    #[display("tab {_0} is now current")]
    SwitchedTab(u64),
    #[display("closed tab {_0}")]
    ClosedTab(u64),
    #[display("the dialog was {}", if *accepted { "accepted" } else { "dismissed" })]
    DialogAnswered {
        accepted: bool,
    },

    // What comes with data.
    Code(Box<CodeReport>),
    #[display("it holds")]
    AssertionHolds,
    #[display("{}", _0.summary)]
    Read(Reading),
    /// The repeated structures of the page, described for a model.
    #[display("found the repeated structures; name `rows` and `fields` to copy one")]
    Structures(String),
    #[display("{}", _0.summary())]
    Extracted(Box<Table>),
    #[display("saved {} ({bytes} bytes)", quote(name))]
    Saved {
        name: String,
        bytes: usize,
    },
}

impl Report {
    /// The whole label of the option that was selected.
    pub(crate) fn chosen_option(&self) -> Option<&str> {
        match self {
            Self::Chose { label }
            | Self::ClickedOption { label }
            | Self::ClickedOptionOfOpenList { label } => Some(label),
            _ => None,
        }
    }

    /// The control that `type` sent its keys to.
    pub(crate) fn typed_field(&self) -> Option<&ControlName> {
        match self {
            Self::Typed { field, .. } | Self::KeysWentTo(field) => Some(field),
            _ => None,
        }
    }
}

/// A control by its role and its accessible name.
#[derive(Clone, PartialEq, Deserialize, derive_more::Display)]
#[display("{role} {}", quote(name))]
pub(crate) struct ControlName {
    role: String,
    name: String,
}

/// Where the caret of the focused field is.
#[derive(Deserialize, derive_more::Display)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Caret {
    #[display("all of the text is selected")]
    AllSelected,
    #[display("a part of the text is selected")]
    PartSelected,
    #[display("the caret is at the start of the text")]
    AtStart,
    #[display("the caret is inside the text")]
    Inside,
    #[display("the caret is at the end of the text")]
    AtEnd,
}
