//! `read`: the tab with its frames and embedded PDFs, or a download, as text.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::time::timeout;

use super::probe::{DEEPEST_FRAME, FRAME_LIMIT};
use super::view::Place;
use super::watch::{Fault, Outcome, told};
use super::{ActionOutput, Page};
use crate::browser::Frame;
use crate::media::document::{Document, LARGEST_FILE};
use crate::types::text::quote;

const MOST_PDFS: usize = 5;

/// A tab's Markdown, and the PDFs that it shows, each with a frame that may fetch it.
#[derive(Default)]
pub(super) struct Content {
    pub text: String,
    pdfs: Vec<(Frame, String)>,
}

pub(super) fn file_bytes(path: &Path) -> Outcome<Vec<u8>> {
    if path
        .metadata()
        .is_ok_and(|file| file.len() > LARGEST_FILE as u64)
    {
        return told(format!("it is larger than {} MB", LARGEST_FILE >> 20));
    }
    std::fs::read(path).map_err(|why| Fault::Told(why.to_string()))
}

impl Page {
    pub(super) async fn content(&self) -> Outcome<Content> {
        let mut content = Content::default();
        let top = Place::top(self.top());
        let markdown = self
            .ask_patiently(&top.frame, "readDocument", Value::Null)
            .await?;
        self.expand(top, markdown, &mut content).await;
        Ok(content)
    }

    /// Adds the Markdown of one document, with that of its frames in their places.
    fn expand<'a>(
        &'a self,
        place: Place,
        markdown: String,
        content: &'a mut Content,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            for (at, piece) in markdown.split('\0').enumerate() {
                match piece.parse() {
                    _ if at % 2 == 0 => content.text.push_str(piece),
                    Err(_) => content.pdfs.push((
                        place.frame.clone(),
                        piece.split('#').next().unwrap_or(piece).into(),
                    )),
                    Ok(element) => {
                        let read = async {
                            let inner = self
                                .enter(&place, element)
                                .await
                                .ok()
                                .filter(|inner| inner.owners.len() <= DEEPEST_FRAME)?;
                            Some((
                                self.call(&inner.frame, "readDocument", Value::Null)
                                    .await
                                    .ok()?,
                                inner,
                            ))
                        };
                        match timeout(FRAME_LIMIT * 3, read).await.ok().flatten() {
                            Some((markdown, inner)) => self.expand(inner, markdown, content).await,
                            None => content.text.push_str("(a frame that could not be read)"),
                        }
                    }
                }
            }
        })
    }

    async fn tab_as_document(&self) -> Outcome<Document> {
        let Content { mut text, pdfs } = self.content().await?;
        let mut document = Document::default();
        let redact = |text: &str| self.policy.secrets.redact(text);
        let alone = text.trim().is_empty() && pdfs.len() == 1;
        text.extend((pdfs.len() > MOST_PDFS).then(|| {
            format!(
                "\n\n(only the first {MOST_PDFS} of {} embedded PDFs are read)",
                pdfs.len()
            )
        }));
        document.add_text(&self.url(), &redact(&text));
        for (frame, url) in pdfs.into_iter().take(MOST_PDFS) {
            let source = if url.starts_with("data:") {
                self.url()
            } else {
                redact(&crate::types::address::without_login(&url))
            };
            let added = match self.fetch(&frame, &url).await {
                Ok(bytes) => document.add_file(&source, bytes, redact).await,
                Err(Fault::Told(why)) => Err(why),
                Err(fault) => return Err(fault),
            };
            match added {
                Err(why) if alone => return told(format!("the file cannot be read: {why}")),
                Err(why) => document.add_text(
                    &source,
                    &format!("(this embedded PDF cannot be read: {})", redact(&why)),
                ),
                Ok(()) => {}
            }
        }
        Ok(document)
    }

    async fn download_as_document(&self, named: &str) -> Outcome<Document> {
        let path = self.files.download(named).map_err(Fault::Told)?;
        let mut document = Document::default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let added = document
            .add_file(&name, file_bytes(path)?, |text| {
                self.policy.secrets.redact(text)
            })
            .await;
        added
            .map(|()| document)
            .map_err(|why| Fault::Told(format!("{} cannot be read: {why}", quote(&name))))
    }

    pub(super) async fn read(&mut self, page: usize, query: &str, file: &str) -> Outcome<String> {
        let key = if file.is_empty() {
            format!("{} {}", self.view.document, self.view.fingerprint())
        } else {
            file.into()
        };
        let document = match self.last_read.take().filter(|(known, _)| *known == key) {
            Some((_, document)) => document,
            None if file.is_empty() || file == self.url() => {
                Arc::new(self.tab_as_document().await?)
            }
            None => Arc::new(self.download_as_document(file).await?),
        };
        // A page may change out of view, so only what took parsing is kept.
        self.last_read = Some((key, document.clone())).filter(|_| document.has_pdf());
        let reading = match query.trim().to_owned() {
            query if query.is_empty() => document.read(page).await,
            query => tokio::task::spawn_blocking(move || document.search(&query, page))
                .await
                .unwrap_or_else(|why| Err(why.to_string())),
        };
        let reading = reading.map_err(Fault::Told)?;
        let summary = reading.summary.clone();
        self.found = Some(ActionOutput::Reading(reading));
        Ok(summary)
    }
}
