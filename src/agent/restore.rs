//! What a resumed run takes from its journal: evidence, rows and downloads.
//!
//! Whatever cannot be had again is told to both the user and the agent.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Agent;
use super::step::effect_supports_figures;
use crate::runtime::code::Ledger;
use crate::storage::runs::Run;
use crate::types::action::ActionKind;
use crate::types::data::{self, emitted};
use crate::types::journal::{Acted, CopiedTable, DownloadEntry, DownloadStatus, JournalEntry};
use crate::types::notice::{DownloadLoss, Notice};
use crate::types::text::{cut, quote};

/// How many of the actions that stopped code had done are named.
const DONE_TOLD: usize = 25;

/// The effects of a person's actions, and of code's, were not evidence at the time either.
fn supports_figures(acted: &Acted) -> bool {
    !acted.by_person && !acted.in_code && acted.kind().is_none_or(effect_supports_figures)
}

fn downloads_in<'a>(events: &[&'a JournalEntry]) -> Vec<&'a DownloadEntry> {
    let download = |event: &&'a JournalEntry| match event {
        JournalEntry::Download(download) => Some(download),
        _ => None,
    };
    events.iter().filter_map(download).collect()
}

impl Agent<'_> {
    pub(super) fn restore_findings(&mut self, run: Run) {
        self.restore_ledger(&run);
        let mut lost_tables = 0;
        let mut lost_entries = 0;
        for entry in run.entries {
            match entry.event {
                JournalEntry::Source { url, text } => {
                    self.session.policy.privacy.read(&url, || &text);
                    self.sources.add(&url, &text);
                }
                JournalEntry::Pictured { url } => {
                    self.sources.add_pictured(&url);
                }
                JournalEntry::Figures { text } => self.sources.add_figures(&text),
                JournalEntry::Acted(acted) if supports_figures(&acted) => {
                    self.sources.add_figures(&acted.effect);
                }
                JournalEntry::Table(CopiedTable { table }) => {
                    data::add_table(&mut self.tables, table);
                }
                JournalEntry::Emitted { url, row } => {
                    emitted::add(&mut self.tables, row, &url, self.rules.schema.as_deref());
                }
                JournalEntry::EmittedCleared => emitted::clear(&mut self.tables),
                JournalEntry::Acted(acted)
                    if acted.ok && acted.kind() == Some(ActionKind::RunCode) =>
                {
                    emitted::finish(&mut self.tables);
                }
                JournalEntry::Computed(computation) => self.sources.computed.add(&computation),
                JournalEntry::Unknown if entry.stored["event"] == "table" => lost_tables += 1,
                JournalEntry::Unknown => lost_entries += 1,
                _ => {}
            }
        }
        if lost_tables > 0 {
            self.tell_both(format!(
                "{lost_tables} of the tables that were copied cannot be read, so their rows are \
                 lost and have to be extracted again"
            ));
        }
        if lost_entries > 0 {
            self.tell_both(format!(
                "{lost_entries} of the run's stored entries cannot be read, so any rows, sources \
                 or downloads in them are lost"
            ));
        }
    }

    fn restore_ledger(&mut self, run: &Run) {
        self.ledger = Ledger::of(run.events());
        let done: Vec<_> = self.ledger.labels().collect();
        if !done.is_empty() {
            self.remember(&format!(
                "your code was stopped after {} actions that may have changed something. Code \
                 leaves them out if it comes to them again. The last ones: {}",
                done.len(),
                done[done.len().saturating_sub(DONE_TOLD)..].join(", ")
            ));
        }
    }

    /// `saved` is the state's list, which lacks those that ended after the last step.
    pub(super) fn restore_downloads(&mut self, mut saved: Vec<PathBuf>, run: &Run) {
        let events: Vec<_> = run.events().collect();
        let mut later = Vec::new();
        for download in downloads_in(&events) {
            if let DownloadStatus::Saved { path } = &download.status {
                later.push(PathBuf::from(path));
            }
        }
        // The page that was opened again may have brought one already.
        later.append(&mut self.page.files_mut().downloads);
        for path in later {
            if !saved.contains(&path) {
                saved.push(path);
            }
        }
        self.page.files_mut().downloads = saved;

        let mut parts = events.rsplit(|event| matches!(event, JournalEntry::Resumed { .. }));
        let last_part = parts.next().unwrap_or_default();
        self.tell_of_downloads(&downloads_in(last_part), &downloads_in(&events));
    }

    /// How each one ended, since the last that the agent heard may be that it is still running.
    fn tell_of_downloads(&mut self, last_part: &[&DownloadEntry], all: &[&DownloadEntry]) {
        let ends = all.iter().filter(|it| it.status != DownloadStatus::Begun);
        let ended: HashSet<_> = ends.map(|download| &download.id).collect();
        let mut lost = Vec::new();
        let mut saved = Vec::new();
        for download in last_part {
            let name = quote(&cut(&download.name, 200));
            match &download.status {
                DownloadStatus::Begun if ended.contains(&download.id) => {}
                DownloadStatus::Begun => {
                    // No one was left to tell the user.
                    let notice = Notice::DownloadLost {
                        name: download.name.clone(),
                        why: DownloadLoss::RunStopped,
                    };
                    self.reporter.notice(notice.to_string());
                    lost.push(name);
                }
                DownloadStatus::Lost => lost.push(name),
                DownloadStatus::Saved { path } => {
                    let path = PathBuf::from(path);
                    saved.push(quote(
                        &path.file_name().unwrap_or_default().to_string_lossy(),
                    ));
                }
            }
        }
        if !saved.is_empty() {
            self.remember(&format!("downloaded before the stop: {}", saved.join(", ")));
        }
        if !lost.is_empty() {
            self.remember(&format!(
                "these downloads are lost, and have to be started again if they are still needed: \
                 {}",
                lost.join(", ")
            ));
        }
    }

    fn tell_both(&mut self, words: String) {
        self.remember(&words);
        self.reporter.notice(words);
    }
}
