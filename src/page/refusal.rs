//! Why an action was not done, or did not work.
//!
//! The run goes on after a refusal. Each message is for the model, and says what to do next where
//! that is known. Code tells refusals apart by their variants, so a message can be reworded freely.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;
use strum::VariantNames;

use super::geometry::Point;
use super::history::Hazard;
pub(crate) use super::probe_refusal::{Cover, ProbeRefusal};
use crate::media::document::DocumentError;
use crate::types::code_report::CodeReport;
use crate::types::control_state::AssertedState;
use crate::types::denial::Denial;
use crate::types::locator::NoMatch;
use crate::types::query::ElementState;
use crate::types::text::{cut, quote};

#[derive(Debug, derive_more::Display)]
pub(crate) enum Refusal {
    // From other parts.
    Probe(ProbeRefusal),
    Denied(Denial),
    Document(DocumentError),
    /// In the words of the browser, the system, a library or a handler of the user's.
    Foreign(String),

    // Of any action.
    #[display("a dialog is open; answer it with `dialog` first")]
    DialogOpen,
    #[display("the page changed before the action was complete")]
    Interrupted,
    #[display("it is not known whether the action took effect")]
    OutcomeUnknown,
    #[display(
        "not done: the same action has just sent something. Look at the page before you repeat it"
    )]
    BlindRepeat,
    #[display("not done: {_0}")]
    WouldResend(Hazard),
    #[display("the browser has kept no copy of that page, and it is not loaded again: {_0}")]
    NotCached(Hazard),
    #[display("this needs a model")]
    NeedsModel,
    #[display("this is not an action on the page")]
    NotOnPage,

    // Finding the target.
    #[display("mark {_0} is in another tab")]
    MarkInOtherTab(u64),
    #[display("there is no mark {_0}; nothing in view is marked")]
    NothingMarked(u64),
    #[display("there is no mark {mark}; the marks went from 1 to {last}")]
    NoSuchMark {
        mark: u64,
        last: usize,
    },
    #[display("there is no such mark in the last listing")]
    MarkNotListed,
    #[display("the control left the page")]
    ControlLeft,
    #[display("the picture has changed there since you saw it; choose from the new one")]
    PictureChanged,
    #[display("{control}: {why}")]
    NotLocated {
        control: String,
        why: NoMatch,
    },
    #[display("{} matches {count} elements, and must match one", quote(selector))]
    SelectorNotUnique {
        selector: String,
        count: usize,
    },
    #[display("nothing matches {_0}")]
    NoMatch(String),
    #[display("{query} matches {count} elements, and must match one: {}", first.join(", "))]
    Ambiguous {
        query: String,
        count: usize,
        first: Vec<String>,
    },
    #[display("{_0} is hidden")]
    MatchHidden(String),
    #[display("{query} did not become {state}")]
    StateNotReached {
        query: String,
        state: ElementState,
    },
    #[display("{_0} does not take the focus")]
    NotFocusable(String),
    /// Code that has stopped, with all that there is to tell of it.
    Code(Box<CodeReport>),
    #[display("its patch is no picture with a box")]
    BadPatch,
    #[display("the drawn control is in the picture {_0} times")]
    PatchNotUnique(usize),
    #[display("a dialog is open")]
    DialogHidesTarget,
    #[display("the page keeps changing")]
    KeepsChanging,

    // The pointer.
    #[display("nothing was clicked: {_0} got in the way each time")]
    ClickIntercepted(Cover),
    #[display("this list is not opened by a click; use select with the option you want")]
    NativeList,
    #[display("a radio button cannot be unchecked; check another one")]
    RadioStaysChecked,
    #[display("this control has no checked state to read; use click")]
    NotCheckable,
    #[display("it was clicked, and is still {}", checked_word(*checked))]
    CheckIgnored {
        checked: bool,
    },
    #[display(
        "({}, {}) is outside the view, which is {}x{} pixels",
        point.0, point.1, view.0, view.1
    )]
    OutsideView {
        point: Point,
        view: (u32, u32),
    },
    #[display("drag needs a start (mark, or x and y) and an end (to, or to_x and to_y)")]
    DragLacksEnd,
    #[display("a drag can pass through at most {most} points")]
    DragTooLong {
        most: usize,
    },

    // The keyboard.
    #[display(
        "{} is not a key; write Enter, Tab, ArrowDown or Control+a, and use type for text",
        quote(_0)
    )]
    UnknownKey(String),
    #[display("the field did not take the text: {_0}")]
    TextNotTaken(FieldContent),
    #[display("the field did not take the text: it holds something else")]
    PasswordNotTaken,
    #[display("this field takes its value as {form}")]
    WrongValueForm {
        form: String,
    },
    #[display("no text field took the focus")]
    NoFieldFocused,
    #[display("the secret was not typed: no text field of its site has the focus")]
    SecretNotTyped,

    #[display("that passage is not in its text; use read or find to see the text as it is")]
    PassageMissing,
    #[display("that passage is in its text {_0} times; give more of the text around it")]
    PassageAmbiguous(usize),
    #[display(
        "the editor did not take the change as it was meant: that place reads {}",
        quote(_0)
    )]
    EditNotTaken(String),
    #[display("edit types no secrets; use fill or type")]
    SecretInEdit,

    // Lists and uploads.
    #[display("this field takes one file at a time")]
    TakesOneFile,
    #[display("this field takes one folder, and no files")]
    TakesFolder,
    #[display("this field takes files, and no folder")]
    TakesFiles,
    #[display("this browser cannot be given a folder; a local Chromium can")]
    FolderNotSendable,
    #[display("this control is only drawn; click it, and then the option")]
    DrawnList,
    #[display("the option {} is disabled", quote(_0))]
    OptionDisabled(String),
    #[display("no list of options appeared; click the control and look")]
    NoOptions,
    #[display(
        "no single option matches {}; the choices are {choices}",
        quote(wanted)
    )]
    NoSuchOption {
        wanted: String,
        choices: Choices,
    },
    #[display("{} was chosen, and the page set it to {}", quote(label), quote(value))]
    OptionOverridden {
        label: String,
        value: String,
    },
    #[display("it was clicked, and opened no file chooser")]
    NoFileChooser,
    #[display("this browser takes files of up to {megabytes} MB; a local Chromium takes any")]
    UploadTooLarge {
        megabytes: u64,
    },
    #[display("the file cannot be read: {_0}")]
    FileUnreadable(Box<Refusal>),

    // Moving about.
    #[display("the page did not load ({_0}){}", certificate_advice(_0))]
    LoadFailed(String),
    #[display("this tab has no earlier page")]
    NoEarlierPage,
    #[display("this tab has no later page")]
    NoLaterPage,
    #[display("there is no tab {number}; the open tabs are {open:?}")]
    NoSuchTab {
        number: u64,
        open: Vec<usize>,
    },
    #[display("the only tab cannot be closed")]
    OnlyTab,
    #[display("no browser dialog is open; a dialog that is drawn in the page is worked with click")]
    NoDialog,
    #[display("{} is not on this page", quote(_0))]
    TextAbsent(String),
    #[display(
        "{} is not on this page, except in a part that is hidden or folded away",
        quote(_0)
    )]
    TextHidden(String),
    #[display(
        "{} is not in what was searched, which is only the first {percent}% of a long list; \
         use the page's own search, or scroll on",
        quote(text)
    )]
    TextNotInPart {
        text: String,
        percent: u8,
    },
    #[display("{} did not appear in {seconds:.0} s", quote(text))]
    WaitTimedOut {
        text: String,
        seconds: f64,
    },

    // Assertions.
    Unmet(Objection),
    #[display("say in `text` what to expect")]
    NothingExpected,
    #[display("the state must be one of {}", AssertedState::VARIANTS.join(", "))]
    UnknownState,
    #[display("name the mark of an element")]
    ElementNeeded,
    #[display("a password cannot be read")]
    PasswordUnreadable,

    // Reading and extracting.
    #[display("{} cannot be read: {why}", quote(name))]
    DownloadUnreadable {
        name: String,
        why: DocumentError,
    },
    #[display(
        "it answers a form, and this browser keeps no copy of it; asking again could repeat the form"
    )]
    PdfNotKept,
    #[display("it redirects without end")]
    RedirectLoop,
    #[display("name from 1 to {most} fields")]
    FieldCount {
        most: usize,
    },
    #[display("nothing matches {}", quote(_0))]
    NoRows(String),
    #[display("the rows that match hold none of the fields, or are hidden")]
    EmptyRows,
    #[display("no table was found in this document; read it")]
    NoTables,
    #[display(
        "the place at {} was looked for, and {count} are in reach",
        quote(text)
    )]
    AnchorNotUnique {
        text: String,
        count: usize,
    },
    #[display("the first rows have no link where the details name one")]
    NoLinks,
    #[display("the words of its link say that it changes something, so it is not followed")]
    LinkChangesSite,
    #[display("the next page failed ({_0})")]
    NextPageFailed(String),
    #[display("{} led to a page without such rows", quote(pager))]
    PagerLedAway {
        pager: String,
    },
    #[display("{} is still offered, and brought no rows", quote(pager))]
    PagerStuck {
        pager: String,
    },
    #[display(
        "no rows were kept: {misfit}{}",
        if *pages_turned { RETURN_TO_FIRST_PAGE } else { "" }
    )]
    RowsDiscarded {
        misfit: String,
        pages_turned: bool,
    },

    // Pictures, videos and scripts.
    #[display("the page cannot be drawn now")]
    NotDrawable,
    #[display("give two opposite corners of an area that is in view")]
    BadZoomArea,
    #[display("it is not in view")]
    NotInView,
    #[display("name the mark to capture")]
    CaptureLacksMark,
    #[display("the page shows a secret, so only the viewport or a mark can be captured")]
    CaptureShowsSecret,
    #[display("it took too long")]
    CaptureTimedOut,
    #[display("it could not be saved: {_0}")]
    NotSaved(std::io::Error),
    #[display("there is no video on this page; if it has a preview, click that first")]
    NoVideo,
    #[display("the video shows no picture")]
    BlankVideo,
    #[display("the script ran, and its value is over 1 MB; return less")]
    ScriptValueTooLarge,

    // The user's own actions.
    #[display("there is no such action")]
    NoSuchCustomAction,
}

const RETURN_TO_FIRST_PAGE: &str =
    ". Go back to the list's first page, and extract again with this in mind";

impl std::error::Error for Refusal {}

impl Refusal {
    pub(super) fn foreign(error: impl ToString) -> Self {
        Self::Foreign(error.to_string())
    }

    /// Something else lay over the target, so nothing was done.
    pub(crate) fn is_cover(&self) -> bool {
        matches!(
            self,
            Self::Probe(ProbeRefusal::Covered(_)) | Self::ClickIntercepted(_)
        )
    }
}

/// The first options of a list.
#[derive(Debug, Deserialize)]
pub(crate) struct Choices {
    choices: Vec<String>,
    pub total: usize,
}

impl fmt::Display for Choices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", Value::from(self.choices.clone()))?;
        if self.total > self.choices.len() {
            write!(formatter, " and {} more", self.total - self.choices.len())?;
        }
        Ok(())
    }
}

/// What a field was seen to hold after typing.
#[derive(Debug, derive_more::Display)]
pub(crate) enum FieldContent {
    #[display("it now reads {}", quote(&cut(_0, 200)))]
    Text(String),
    #[display("around the caret it now reads {}", quote(_0))]
    AroundCaret(String),
    #[display("it is filled")]
    Password,
    #[display("its value cannot be read")]
    Unreadable,
}

/// Why an assertion is false.
#[derive(Debug, derive_more::Display)]
pub(crate) enum Objection {
    #[display("{} is not on the page", quote(_0))]
    TextAbsent(String),
    #[display("{} is on the page", quote(_0))]
    TextPresent(String),
    #[display("the address is {_0}")]
    OtherAddress(String),
    #[display("the control is no longer on the page")]
    ControlGone,
    #[display("it reads {}", quote(&cut(_0, 200)))]
    OtherValue(String),
    #[display("it is {_0}")]
    OtherState(String),
    #[display("the page keeps changing")]
    KeepsChanging,
}

pub(super) fn checked_word(checked: bool) -> &'static str {
    if checked { "checked" } else { "unchecked" }
}

/// What to add to a browser's word on why a page did not load. Empty unless a certificate is why.
pub(in crate::page) fn certificate_advice(load_error: &str) -> &'static str {
    if lazy_regex::regex_is_match!(r"(?i)ERR_CERT_|certificate|PKIX|SEC_ERROR", load_error) {
        "; its certificate is not trusted. If the host is the user's own, as a router or an \
         intranet is, --trust-certificate HOST accepts it"
    } else {
        ""
    }
}
