//! What a site puts up to keep robots out.

use serde::Deserialize;

const WAYS_ON: &str = "browse-url solves no CAPTCHA and hides nothing: try --headed, work in your \
    own browser with --attach, or step in yourself with --watch";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, derive_more::Display)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Wall {
    #[display("a CAPTCHA")]
    Captcha,
    #[display("a block page, which turns this browser away")]
    Block,
}

impl Wall {
    /// For the user.
    pub(crate) fn advice(self) -> String {
        format!("the site shows {self}. {WAYS_ON}")
    }
}
