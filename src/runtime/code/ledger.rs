//! What code had done when its run was stopped, so that code which runs again does no record twice.
//!
//! An action that may have changed something is left out once for each time that it was done. So a
//! loop that goes by what the page shows still does a record that was begun and did not arrive.

use sha2::{Digest, Sha256};

use crate::page::query::Located;
use crate::types::action::{Action, ActionKind};
use crate::types::journal::{Intent, JournalEntry, StoredKind};
use crate::types::record_key::RecordKey;
use crate::types::text::quote;

#[derive(Clone, Default)]
pub(crate) struct Ledger {
    done: Vec<RecordKey>,
}

impl Ledger {
    /// From the code that did not reach its end, in any part of a run.
    pub(crate) fn of<'a>(entries: impl Iterator<Item = &'a JournalEntry>) -> Self {
        let mut done = Vec::new();
        let mut of_this_code = Vec::new();
        let mut in_doubt = None;
        for entry in entries {
            match entry {
                JournalEntry::Intent(Intent {
                    kind: StoredKind::Known(ActionKind::RunCode),
                    ..
                })
                | JournalEntry::Resumed { .. } => {
                    done.extend(of_this_code.drain(..).chain(in_doubt.take()));
                }
                JournalEntry::Intent(intent) => in_doubt = intent.record.clone(),
                JournalEntry::Acted(acted) if acted.in_code => {
                    of_this_code.extend(in_doubt.take().filter(|_| acted.wrote));
                }
                JournalEntry::Acted(acted) if acted.kind() == Some(ActionKind::RunCode) => {
                    of_this_code.clear();
                }
                _ => {}
            }
        }
        done.extend(of_this_code.into_iter().chain(in_doubt));
        Self { done }
    }

    pub(crate) fn labels(&self) -> impl Iterator<Item = String> {
        self.done.iter().map(label_of)
    }

    /// Whether this was done before. Each entry answers once.
    pub(super) fn take(&mut self, key: &RecordKey) -> bool {
        let same_row = |done: &RecordKey| done.may_be(key) && done.row == key.row;
        let place = self.done.iter().position(same_row);
        let place = place.or_else(|| self.done.iter().position(|done| done.may_be(key)));
        place.map(|place| self.done.remove(place)).is_some()
    }
}

/// An action on a record, in a few words.
pub(super) fn label_of(key: &RecordKey) -> String {
    let page = key.url.splitn(4, '/').nth(3).unwrap_or_default();
    match key.row.as_str() {
        "" => format!("{} on /{page}", key.control),
        row => format!("{} on /{page} in {}", key.control, quote(row)),
    }
}

/// Follows what code types and works on, which is all that tells one `Save` from the next.
#[derive(Default)]
pub(super) struct Trail {
    url: String,
    /// What was typed and chosen on this page since the last write.
    inputs: String,
    typed_password: bool,
    /// Of the last action that had a control. Keys and dialogs are about the same record.
    last: Option<RecordKey>,
}

impl Trail {
    /// None for an action that may be done again: one that is safe to repeat, or a sign-in.
    pub(super) fn key_of(
        &mut self,
        url: String,
        action: &Action,
        target: Option<(&str, &Located)>,
    ) -> Option<RecordKey> {
        if url != self.url {
            *self = Self {
                url,
                ..Self::default()
            };
        }
        // Typed text may turn out to be a password, of which not even a digest is stored.
        let arguments = match action {
            Action::Type { .. } => String::new(),
            _ => action.to_json().to_string(),
        };
        let digest = Sha256::digest(format!("{}{arguments}", self.inputs));
        let mut key = RecordKey {
            url: self.url.clone(),
            input: format!("{digest:.16x}"),
            query: String::new(),
            among: 0,
            control: action.describe(|_| String::new()),
            row: String::new(),
        };
        match (target, &self.last) {
            (Some((query, located)), _) => {
                key.query = query.into();
                key.among = located.among;
                key.control = located.snapshot.name_of(1);
                key.row.clone_from(&located.row);
                self.last = Some(key.clone());
            }
            (None, _) if let Action::Navigate { url } = action => {
                key.url.clone_from(url);
                key.input.clear();
            }
            (None, Some(last)) => {
                key = RecordKey {
                    input: key.input,
                    ..last.clone()
                };
            }
            (None, None) => key.control = action.kind().name().into(),
        }
        (!action.spec().safe_to_repeat && !self.typed_password).then_some(key)
    }

    /// For after an action was done, or left out.
    pub(super) fn follow(&mut self, action: &Action, wrote: bool, typed_password: bool) {
        match action {
            _ if typed_password => self.typed_password = true,
            Action::Fill { text, .. }
            | Action::Type { text }
            | Action::Select { option: text, .. } => {
                self.inputs.extend([text, "\n"]);
            }
            _ if wrote => {
                self.inputs.clear();
                self.typed_password = false;
            }
            _ => {}
        }
    }
}
