//! Sends what happens in a run to its listeners and to its journal.
//!
//! A password that was typed is masked here, before any listener.

use std::sync::{Arc, PoisonError, RwLock};

use tokio::sync::mpsc;

use crate::types::event::{Event, Events};
use crate::types::journal::JournalEntry;
use crate::types::outcome::Outcome;
use crate::types::text::change_texts;

/// Gives a text with names in the place of passwords.
pub(crate) type Mask = Box<dyn Fn(&str) -> String + Send + Sync>;

/// Where a run's entries are kept. `storage` has the one that there is.
pub(crate) trait JournalSink: Send + Sync {
    fn add(&self, entry: JournalEntry, picture: Option<Vec<u8>>);
}

#[derive(Clone, Default)]
pub(crate) struct Reporter {
    listeners: Vec<mpsc::UnboundedSender<Event>>,
    pub journal: Option<Arc<dyn JournalSink>>,
    pub masks: Masks,
}

/// All clones share them.
#[derive(Clone, Default)]
pub(crate) struct Masks(Arc<RwLock<Vec<Mask>>>);

impl Masks {
    pub(crate) fn apply(&self, text: &str) -> String {
        let masks = self.0.read().unwrap_or_else(PoisonError::into_inner);
        masks.iter().fold(text.into(), |text, mask| mask(&text))
    }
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
        let mut event = event.clone();
        self.mask_event(&mut event);
        for listener in &self.listeners {
            // A listener that has gone needs nothing.
            let _ = listener.send(event.clone());
        }
    }

    /// Applies the mask to all that listeners are told from here on.
    pub(crate) fn mask_with(&self, mask: Mask) {
        let mut masks = self.masks.0.write().unwrap_or_else(PoisonError::into_inner);
        masks.push(mask);
    }

    /// For text that reaches a person by another way than an event.
    pub(crate) fn masked(&self, text: &str) -> String {
        self.masks.apply(text)
    }

    fn mask_all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            *text = self.masked(text);
        }
    }

    fn mask_event(&self, event: &mut Event) {
        match event {
            Event::Notice { text }
            | Event::Decided { notes: text, .. }
            | Event::Checked { reason: text, .. } => self.mask_all([text]),
            Event::Planned {
                subgoals, trouble, ..
            } => {
                self.mask_all(trouble);
                for subgoal in subgoals {
                    self.mask_all([&mut subgoal.goal, &mut subgoal.evidence]);
                }
            }
            Event::Acted {
                action,
                description,
                effect,
                ..
            } => {
                self.mask_all([description, effect]);
                for (name, argument) in action.as_object_mut().into_iter().flatten() {
                    // The type is our own word, which a password may equal.
                    if name != "type" {
                        change_texts(argument, &|text| self.masked(text));
                    }
                }
            }
            Event::Downloading { .. } => {}
        }
    }

    /// The paths of downloads stay, since they have to lead to the files.
    pub(crate) fn mask_outcome(&self, outcome: &mut Outcome) {
        self.mask_all(&mut outcome.answer);
        self.mask_all(&mut outcome.final_url);
        self.mask_all(&mut outcome.unsupported_figures);
        self.mask_all(outcome.error.as_mut().map(|problem| &mut problem.message));
        for citation in &mut outcome.citations {
            self.mask_all([&mut citation.url, &mut citation.quote]);
            let context = citation.context.clone();
            self.mask_all(&mut citation.context);
            // The link spells the words too, and perhaps only a part of the password.
            citation.link.take_if(|_| citation.context != context);
            self.mask_all(&mut citation.link);
        }
        for extraction in &mut outcome.extractions {
            self.mask_all([&mut extraction.url]);
            self.mask_all(&mut extraction.problems);
            self.mask_all(extraction.sources.iter_mut().map(|source| &mut source.url));
        }
        let totals = outcome
            .extractions
            .iter_mut()
            .flat_map(|extraction| &mut extraction.totals);
        for data in totals
            .chain(&mut outcome.data)
            .chain(&mut outcome.misfit_data)
        {
            change_texts(data, &|text| self.masked(text));
        }
    }

    /// To the journal alone.
    pub(crate) fn record(&self, entry: JournalEntry) {
        if let Some(journal) = &self.journal {
            journal.add(entry, None);
        }
    }
}
