//! Sends what happens in a run to its listeners and to its journal.

use std::sync::Arc;

use tokio::sync::mpsc;

use crate::types::event::{Event, Events};
use crate::types::journal::JournalEntry;

/// Where a run's entries are kept. `storage` has the one that there is.
pub(crate) trait JournalSink: Send + Sync {
    fn add(&self, entry: JournalEntry, picture: Option<Vec<u8>>);
}

#[derive(Clone, Default)]
pub(crate) struct Reporter {
    listeners: Vec<mpsc::UnboundedSender<Event>>,
    pub journal: Option<Arc<dyn JournalSink>>,
}

impl Reporter {
    pub(crate) fn listen(&mut self) -> Events {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.listeners.push(sender);
        Events(receiver)
    }

    /// To the journal and the listeners.
    pub(crate) fn send(&self, event: Event) {
        if let Some(entry) = JournalEntry::of(&event) {
            self.record(entry);
        }
        self.broadcast(&event);
    }

    pub(crate) fn notice(&self, text: String) {
        self.send(Event::Notice { text });
    }

    /// To the listeners alone.
    pub(crate) fn broadcast(&self, event: &Event) {
        for listener in &self.listeners {
            // A listener that has gone needs nothing.
            let _ = listener.send(event.clone());
        }
    }

    /// To the journal alone.
    pub(crate) fn record(&self, entry: JournalEntry) {
        if let Some(journal) = &self.journal {
            journal.add(entry, None);
        }
    }
}
