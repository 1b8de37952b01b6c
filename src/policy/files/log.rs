//! The start and the end of each download in the journal, which a resumed run goes on from.

use std::sync::Arc;

use uuid::Uuid;

use crate::types::journal::{DownloadEntry, DownloadStatus, JournalEntry};
use crate::types::reporter::JournalSink;

#[derive(Clone, Default)]
pub(crate) struct DownloadLog {
    journal: Option<Arc<dyn JournalSink>>,
    /// The ids of one browser's downloads may be those of the next one's.
    browser: Uuid,
}

impl DownloadLog {
    pub(crate) fn write_to(&mut self, journal: Option<Arc<dyn JournalSink>>) {
        self.journal = journal;
        self.browser = Uuid::new_v4();
    }

    /// The name must have its secrets masked.
    pub(crate) fn record(&self, id: &str, name: &str, status: DownloadStatus) {
        if let Some(journal) = &self.journal {
            let entry = DownloadEntry {
                id: format!("{}/{id}", self.browser.simple()),
                name: name.into(),
                status,
            };
            journal.add(JournalEntry::Download(entry), None);
        }
    }
}
