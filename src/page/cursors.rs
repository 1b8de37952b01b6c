//! What `find`, `read` and `upload` remember from one action to the next.

use std::path::PathBuf;
use std::sync::Arc;

use crate::media::document::Document;

/// Which match of a text was shown last, so that the same `find` goes on to the next.
#[derive(Default)]
pub(super) struct FindCursor {
    document: u64,
    text: String,
    shown: usize,
}

impl FindCursor {
    pub(super) fn at(document: u64, text: &str, shown: usize) -> Self {
        Self {
            document,
            text: text.to_lowercase(),
            shown,
        }
    }

    /// The match to show for this search, counted from 0.
    pub(super) fn next(&self, document: u64, text: &str) -> usize {
        if self.document == document && self.text == text.to_lowercase() {
            self.shown + 1
        } else {
            0
        }
    }
}

/// What a document was read from.
#[derive(PartialEq)]
pub(super) enum ReadSource {
    Tab { document: u64, fingerprint: u64 },
    File(String),
}

/// The document that was read last, so that its next page needs no parsing.
#[derive(Default)]
pub(super) struct DocumentCache(Option<(ReadSource, Arc<Document>)>);

impl DocumentCache {
    pub(super) fn take(&mut self, source: &ReadSource) -> Option<Arc<Document>> {
        let (cached, document) = self.0.take()?;
        (cached == *source).then_some(document)
    }

    /// A page may change out of view, so only what took parsing is kept.
    pub(super) fn keep(&mut self, source: ReadSource, document: &Arc<Document>) {
        self.0 = document.is_parsed().then(|| (source, document.clone()));
    }
}

/// The files that an input was given last, and that the page has not sent yet.
pub(super) struct GivenFiles {
    pub input: u64,
    pub files: Vec<PathBuf>,
}
