//! `read`: the tab with its frames and embedded PDFs, or a download, as text.
//!
//! Secrets are masked before text goes into a [`Document`], so that no search can find one.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::json;
use tokio::time::timeout;

use super::fetch::{file_bytes, shown_pdf};
use crate::browser::Frame;
use crate::media::document::Document;
use crate::page::Page;
use crate::page::cursors::ReadSource;
use crate::page::driver::{DEEPEST_FRAME, FRAME_LIMIT, TabDriver};
use crate::page::effect::Report;
use crate::page::error::{PageError, PageResult, refuse};
use crate::page::refusal::Refusal;
use crate::page::target::FramePath;
use crate::types::address::without_login;
use crate::types::denial::Denial;
use crate::types::intercept::RequestInterceptor;

const MOST_PDFS: usize = 5;

#[derive(Default)]
pub(super) struct TabContent {
    pub markdown: String,
    /// One of its frames could not be read.
    pub lacks_a_frame: bool,
    pdfs: Vec<EmbeddedPdf>,
    undrawn: bool,
}

struct EmbeddedPdf {
    /// A frame that may fetch it.
    frame: Frame,
    url: String,
}

impl Page {
    /// Refuses a tab that shows a forbidden page, as it may where a request could not be stopped.
    pub(crate) async fn check_allowed(&self) -> Result<(), Denial> {
        let driver = &self.driver;
        let url = self.observer.real_url(driver);
        if !driver.policy.limits_sites() || !url.starts_with("http") {
            return Ok(());
        }
        // A browser may report the address that was blocked while it still shows the page before.
        let failed = driver.read_tab(|tab| tab.load_error.is_some()) == Some(true);
        if failed && self.last_snapshot().url != self.url() {
            return Ok(());
        }
        driver.policy.judge(&url).await
    }
}

/// With a `query`, `number` counts batches of passages, and otherwise pages.
pub(super) async fn read(
    page: &mut Page,
    number: usize,
    query: &str,
    file: &str,
) -> PageResult<Report> {
    let document = document_of(page, file).await?;
    let query = query.trim().to_owned();
    if query.is_empty() {
        return Ok(Report::Read(document.read(number).await?));
    }
    Ok(Report::Read(document.search(query, number).await?))
}

/// A download, or without its name the tab.
pub(super) async fn document_of(page: &mut Page, file: &str) -> PageResult<Arc<Document>> {
    let source = if file.is_empty() {
        let snapshot = page.last_snapshot();
        ReadSource::Tab {
            document: snapshot.document,
            fingerprint: snapshot.fingerprint(),
        }
    } else {
        ReadSource::File(file.into())
    };
    let document = match page.document_cache.take(&source) {
        Some(document) => document,
        None if file.is_empty() || file == page.url() => Arc::new(tab_document(page).await?),
        None => Arc::new(download_document(page, file).await?),
    };
    page.document_cache.keep(source, &document);
    Ok(document)
}

/// With `undrawn`, virtual lists are scrolled through, and code editors are asked for their text.
pub(super) async fn tab_content(driver: &TabDriver, undrawn: bool) -> PageResult<TabContent> {
    let top = driver.top_path();
    let markdown = driver
        .probe_patiently(&top.frame, "readDocument", json!({ "undrawn": undrawn }))
        .await?;
    let mut content = TabContent {
        undrawn,
        ..TabContent::default()
    };
    add_document(driver, top, markdown, &mut content).await;
    Ok(content)
}

/// Adds the Markdown of one document, with that of its frames in their places.
///
/// The probe puts a frame element's number, or a PDF's address, between two NUL characters.
fn add_document<'a>(
    driver: &'a TabDriver,
    path: FramePath,
    markdown: String,
    content: &'a mut TabContent,
) -> BoxFuture<'a, ()> {
    Box::pin(async move {
        for (at, piece) in markdown.split('\0').enumerate() {
            if at % 2 == 0 {
                content.markdown.push_str(piece);
            } else if let Ok(element) = piece.parse() {
                let reading = read_frame(driver, &path, element, content.undrawn);
                match timeout(FRAME_LIMIT * 4, reading).await {
                    Ok(Some((child, markdown))) => {
                        add_document(driver, child, markdown, content).await
                    }
                    _ => {
                        content.markdown += "(a frame that could not be read)";
                        content.lacks_a_frame = true;
                    }
                }
            } else {
                let url = piece.split('#').next().unwrap_or(piece).into();
                content.pdfs.push(EmbeddedPdf {
                    frame: path.frame.clone(),
                    url,
                });
            }
        }
    })
}

async fn read_frame(
    driver: &TabDriver,
    owner: &FramePath,
    element: u64,
    undrawn: bool,
) -> Option<(FramePath, String)> {
    let path = driver.enter_frame(owner, element).await.ok()?;
    if path.depth() > DEEPEST_FRAME {
        return None;
    }
    let markdown = driver
        .probe_unwatched(&path.frame, "readDocument", json!({ "undrawn": undrawn }))
        .await
        .ok()?;
    Some((path, markdown))
}

async fn tab_document(page: &Page) -> PageResult<Document> {
    let TabContent {
        mut markdown, pdfs, ..
    } = tab_content(&page.driver, true).await?;
    let is_only_a_pdf = markdown.trim().is_empty() && pdfs.len() == 1;
    if pdfs.len() > MOST_PDFS {
        markdown += &format!(
            "\n\n(only the first {MOST_PDFS} of {} embedded PDFs are read)",
            pdfs.len()
        );
    }
    let mut document = Document::default();
    document.add_text(&page.url(), &page.redact(&markdown));
    for pdf in pdfs.iter().take(MOST_PDFS) {
        let source = if pdf.url.starts_with("data:") {
            page.url()
        } else {
            page.redact(&without_login(&pdf.url))
        };
        match add_pdf(page, &mut document, &source, pdf).await {
            Err(PageError::Recoverable(why)) if is_only_a_pdf => {
                return refuse(Refusal::FileUnreadable(why.into()));
            }
            Err(PageError::Recoverable(why)) => {
                let why = page.redact(&why.to_string());
                document.add_text(
                    &source,
                    &format!("(this embedded PDF cannot be read: {why})"),
                );
            }
            added => added?,
        }
    }
    Ok(document)
}

async fn add_pdf(
    page: &Page,
    document: &mut Document,
    source: &str,
    pdf: &EmbeddedPdf,
) -> PageResult<()> {
    let bytes = shown_pdf(page, &pdf.frame, &pdf.url).await?;
    Ok(document
        .add_file(source, bytes, |text| page.redact(text))
        .await?)
}

async fn download_document(page: &Page, named: &str) -> PageResult<Document> {
    let path = page.files().download(named)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut document = Document::default();
    match document
        .add_file(&name, file_bytes(path)?, |text| page.redact(text))
        .await
    {
        Ok(()) => Ok(document),
        Err(why) => refuse(Refusal::DownloadUnreadable {
            name: name.into(),
            why,
        }),
    }
}
