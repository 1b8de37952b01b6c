//! A run's journal as the sections of its report.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::Value;

use crate::storage::runs::{Entry, Run};
use crate::types::journal::{Acted, JournalEntry};

/// A plan, a step or a check, with the picture that goes with it and the actions that followed.
#[derive(Serialize)]
pub(super) struct Section<'a> {
    kind: SectionKind,
    /// The entry that began it.
    entry: &'a Value,
    actions: Vec<&'a Acted>,
    /// A JPEG in base64.
    picture: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum SectionKind {
    Plan,
    /// A decision of the web agent.
    Step,
    /// An action of a replay or a session.
    Action,
    /// The actions of a person who stepped in.
    Person,
    Check,
    Resumed,
}

impl Section<'_> {
    fn continues_with(&self, acted: &Acted, entry: &Entry) -> bool {
        match self.kind {
            SectionKind::Person => acted.by_person,
            // An action with a picture of its own is a replay's, after the agents have mended a
            // step.
            SectionKind::Step => !acted.by_person && entry.picture.is_none(),
            // The actions of code, and then its end, make one section.
            SectionKind::Action => self.actions.last().is_some_and(|last| last.in_code),
            SectionKind::Plan | SectionKind::Check | SectionKind::Resumed => false,
        }
    }
}

pub(super) fn timeline(run: &Run) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut shown_to_model = None;
    for entry in &run.entries {
        let mut actions = Vec::new();
        let kind = match &entry.event {
            JournalEntry::Request { .. } => {
                shown_to_model = entry.picture.as_ref();
                continue;
            }
            JournalEntry::Acted(acted) => {
                if let Some(last) = sections.last_mut()
                    && last.continues_with(acted, entry)
                {
                    last.actions.push(acted);
                    continue;
                }
                actions.push(acted);
                if acted.by_person {
                    SectionKind::Person
                } else {
                    SectionKind::Action
                }
            }
            JournalEntry::Planned { .. } => SectionKind::Plan,
            JournalEntry::Decided { .. } => SectionKind::Step,
            JournalEntry::Checked { .. } => SectionKind::Check,
            JournalEntry::Resumed { .. } => SectionKind::Resumed,
            JournalEntry::Notice { .. }
            | JournalEntry::Wishes(_)
            | JournalEntry::Intent(_)
            | JournalEntry::Source { .. }
            | JournalEntry::Table(_)
            | JournalEntry::Figures { .. }
            | JournalEntry::Pictured { .. }
            | JournalEntry::Emitted { .. }
            | JournalEntry::EmittedCleared
            | JournalEntry::Computed(_)
            | JournalEntry::Download(_)
            | JournalEntry::Placeholders(_)
            | JournalEntry::Typing { .. }
            | JournalEntry::Goal { .. }
            | JournalEntry::Schema { .. }
            | JournalEntry::Follows { .. }
            | JournalEntry::Unknown => continue,
        };
        // The step after a plan shows the same page.
        let shown = shown_to_model.take().filter(|_| kind != SectionKind::Plan);
        let picture = entry.picture.as_ref().or(shown);
        sections.push(Section {
            kind,
            entry: &entry.stored,
            actions,
            picture: picture.map(|jpeg| BASE64_STANDARD.encode(jpeg)),
        });
    }
    sections
}
