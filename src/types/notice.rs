//! What happens in a browser besides an action: alerts, tabs, downloads and blocked pages.
//!
//! A notice may hold a page's text, and so a secret. Whoever puts it into words masks them.

use crate::types::denial::Denial;
use crate::types::text::{cut, quote};
use crate::types::traffic::Traffic;

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub(crate) enum Notice {
    #[display("a page was blocked: {_0}")]
    Blocked(Denial),
    NotSent(Denial),
    #[display("an alert said {_0}")]
    Alert(AlertMessage),
    /// An error, a toast or the like, drawn in the page.
    #[display(
        "a message {} {}",
        if *gone { "came and went:" } else { "says" },
        quote(text)
    )]
    Message {
        text: String,
        gone: bool,
    },
    #[display("the page copied {} to the clipboard", quote(_0))]
    Copied(String),
    #[display("the page asked for a passkey, which was declined; sign in another way")]
    PasskeyDeclined,
    #[display("the page tried to open an app with {}, which was declined", quote(_0))]
    AppLinkDeclined(String),
    /// It happened between two actions, and so is no effect of the one that it is told with.
    #[display("meanwhile {_0}")]
    Meanwhile(Box<Notice>),
    #[display("the page had loaded again by itself, and the same control was found in it")]
    MarkCarried,
    #[display("the page warned that changes may be lost, and was left")]
    LeftUnsavedPage,
    /// An action that has been reported already sent this after that.
    #[display("an earlier action has since sent {_0}")]
    SentLate(Traffic),
    /// A page that was lost is not opened again, and an earlier one is.
    #[display("the page at {_0} is not opened again, since that could repeat what led to it")]
    NotReopened(String),
    #[display("{cause}; tab {number} is now current")]
    TabChanged {
        cause: TabChange,
        number: usize,
    },
    #[display("{_0}, so it was opened again in a new tab; what was typed into it is lost")]
    TabReopened(TabFailure),
    #[display("{_0} again, so its tab was replaced with a blank one")]
    TabBlanked(TabFailure),
    #[display("the page cannot be read: {_0}")]
    Unreadable(Unreadable),
    #[display("{} is still downloading", quote(&cut(name, 200)))]
    Downloading {
        name: String,
    },
    #[display("the download of {} failed: {why}", quote(&cut(name, 200)))]
    DownloadFailed {
        name: String,
        why: String,
    },
    #[display("{} could not be saved: {why}", quote(&cut(name, 200)))]
    DownloadNotSaved {
        name: String,
        why: String,
    },
    #[display("the download of {} is lost: {why}", quote(&cut(name, 200)))]
    DownloadLost {
        name: String,
        why: DownloadLoss,
    },
    #[display("{} is not saved: it is still downloading after {seconds} s", quote(&cut(name, 200)))]
    DownloadOverdue {
        name: String,
        seconds: u64,
    },
    /// Notices that count as one, so that no limit on their number drops any.
    #[display("{}", _0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Several(Vec<Notice>),
    #[display("downloaded {} ({bytes} bytes)", quote(name))]
    Downloaded {
        name: String,
        bytes: u64,
    },
    #[display(
        "no page came; if this was a download, this browser cannot save it, but --browser \
         chromium and firefox can"
    )]
    NoPageCame,
    #[display("the picture ends at {kept} of {height} pixels")]
    CaptureCut {
        kept: u64,
        height: u64,
    },
    #[display("controls that are only drawn get no marks, because {why}")]
    DetectorFailed {
        why: String,
    },
    #[display("the connection to the browser dropped and was made again")]
    Reconnected,
    #[display("the remote session could not be ended")]
    RemoteSessionNotEnded,
    #[display("the rented browser could not be released; it ends at its time-out")]
    RentedBrowserNotReleased,
}

impl Notice {
    /// Whether it may say that something went wrong, and so is told first.
    pub(crate) fn is_urgent(&self) -> bool {
        match self {
            Self::Meanwhile(notice) => notice.is_urgent(),
            _ => matches!(
                self,
                Self::NotSent(_) | Self::Alert(_) | Self::Message { .. }
            ),
        }
    }
}

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display("{}", quote(&cut(_0, 500)))]
pub(crate) struct AlertMessage(pub String);

/// Why a download that had not failed will never end.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
pub(crate) enum DownloadLoss {
    #[display("the browser was closed before it was finished")]
    BrowserClosed,
    #[display("the browser died before it was finished")]
    BrowserDied,
    #[display("the run was stopped before it was saved")]
    RunStopped,
}

/// Why another tab became the current one.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
pub(crate) enum TabChange {
    #[display("a dialog opened in another tab")]
    DialogElsewhere,
    #[display("a new tab opened")]
    Opened,
    #[display("the tab closed")]
    Closed,
}

/// Why a tab has to be replaced.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
pub(crate) enum TabFailure {
    #[display("the tab crashed")]
    Crashed,
    #[display("the page stopped answering")]
    Unresponsive,
}

/// Why no snapshot of a page could be taken.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub(crate) enum Unreadable {
    #[display("it keeps changing")]
    KeepsChanging,
    Denied(Denial),
    /// In the browser's words.
    Refused(String),
}
