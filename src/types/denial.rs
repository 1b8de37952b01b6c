//! Why the policy forbids something.
//!
//! Each message goes to the model, so it says what the user could allow, and never whether a
//! file exists.

use std::ffi::OsString;

use crate::types::address::AddressError;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Denial {
    #[error("{host} is not an allowed site; the user allows only {}", allowed.join(", "))]
    SiteNotAllowed { host: String, allowed: Vec<String> },
    #[error("{host} is a private address, which is closed unless the user passes --allow-private")]
    PrivateAddress { host: String },
    #[error(
        "{host} could not be looked up, so it may be a private address; check the name and the \
         network, or have the user pass --allow-private"
    )]
    LookupFailed { host: String },
    #[error("its address cannot be read")]
    UnreadableAddress,
    #[error(transparent)]
    BadAddress(#[from] AddressError),
    #[error("{scheme}: addresses are closed to you; only http and https can be opened")]
    SchemeNotOpened { scheme: String },
    #[error("{scheme}: addresses are closed")]
    SchemeNotFetched { scheme: String },
    #[error(
        "that is not a file you may upload: only those the user allowed, and this run's downloads"
    )]
    FileNotUploadable,
    #[error("that is no file in the output folder, and none that the user allowed")]
    FileNotReadable,
    #[error(
        "that is none of this run's downloads, which are {downloads:?}; leave `file` empty to \
         read the tab"
    )]
    NoSuchDownload { downloads: Vec<OsString> },
    #[error("there is no secret ${{{name}}} that you can type")]
    NoSuchSecret { name: String },
    #[error(
        "${{{name}}} may not be typed into a page or frame of {origin}; the user has not allowed \
         it there"
    )]
    SecretOutOfPlace { name: String, origin: String },
    #[error("{request} was not sent: {why}")]
    Write { request: String, why: WriteRefusal },
    #[error(
        "{what} may be private to {from}, where the user is signed in, and {to} is no site that \
         they named; they can name it in the task or with --allow-domain, or pass --no-keep-private"
    )]
    Private {
        what: String,
        from: String,
        to: String,
    },
    #[error("this machine's clock is wrong")]
    ClockBeforeEpoch,
}

#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub(crate) enum WriteRefusal {
    #[display("the run is read-only, unless the user names that place with --allow-write")]
    ReadOnly,
    #[display(
        "the page sent it by itself; if the page needs it, the user can name it with --allow-write"
    )]
    Unprompted,
    /// With the user's words, which may be empty.
    #[display("the user refused it{}{_0}", if _0.is_empty() { "" } else { ", saying: " })]
    Declined(String),
    #[display("no one is there to approve it")]
    NoOne,
}
