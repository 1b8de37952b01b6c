//! What a page did that may be over before the next snapshot, from `injected/events.js`.

use serde::Deserialize;

use crate::types::notice::Notice;

#[derive(Clone, Deserialize)]
pub(crate) struct PageEvent {
    /// It counts up within its `document`.
    id: u64,
    #[serde(skip)]
    pub document: u64,
    kind: PageEventKind,
    pub text: String,
    /// A message no longer shows.
    gone: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum PageEventKind {
    Message,
    Copied,
    Passkey,
    AppLink,
}

impl PageEvent {
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.id == other.id && self.document == other.document
    }

    pub(crate) fn to_notice(&self) -> Notice {
        let text = self.text.clone();
        match self.kind {
            PageEventKind::Message => Notice::Message {
                text,
                gone: self.gone,
            },
            PageEventKind::Copied => Notice::Copied(text),
            PageEventKind::Passkey => Notice::PasskeyDeclined,
            PageEventKind::AppLink => Notice::AppLinkDeclined(text),
        }
    }
}
