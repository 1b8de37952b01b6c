//! `capture` and `zoom`: pictures of the page without marks, and its PDF.
//!
//! Only the viewport's secrets have known places, so nothing larger is captured of a page that
//! shows one.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio::time::timeout;

use super::fetch::shown_pdf;
use super::read::tab_content;
use crate::browser::FullPageFormat;
use crate::media::document::{Part, Reading};
use crate::page::Page;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse};
use crate::page::geometry::rounded;
use crate::page::observe::PageSnapshot;
use crate::page::refusal::Refusal;
use crate::page::target::Target;
use crate::types::action::CaptureArea;
use crate::types::address::without_query;
use crate::types::error::Result;
use crate::types::notice::Notice;

/// A page is cut here, since a larger picture is beyond what browsers draw.
const TALLEST: u64 = 16_000;
const LONGEST: Duration = Duration::from_secs(90);

/// Numbers on crowded controls can hide what is beside them, and a model misreads what is only a
/// few pixels large.
pub(super) async fn zoom(page: &mut Page, corners: [f64; 4]) -> PageResult<Report> {
    let [x, y, to_x, to_y] = corners.map(|length| length.clamp(0.0, 1e5) as i32);
    let left = x.min(to_x);
    let top = y.min(to_y);
    let right = x.max(to_x);
    let bottom = y.max(to_y);
    let picture = page.unmarked_picture().await?;
    if left == right || top == bottom {
        return refuse(Refusal::BadZoomArea);
    }
    let part = picture.crop([left, top, right - left, bottom - top]);
    let (enlarged, times) = part.ok_or(Refusal::BadZoomArea)?.enlarged();
    let place = format!("the area from {left},{top} to {right},{bottom}");
    let text = format!(
        "(this step's picture shows it {times} times as large, with no marks; actions still take \
         the view's positions)"
    );
    Ok(Report::Read(Reading {
        summary: format!("took a closer picture of {place}"),
        parts: vec![Part {
            source: page.url(),
            place,
            text,
        }],
        picture: Some(enlarged.jpeg()?),
    }))
}

/// Saves a capture among the downloads, named after the page.
pub(super) async fn capture(
    page: &mut Page,
    area: CaptureArea,
    target: Option<&Target>,
) -> PageResult<Report> {
    let bytes = render(page, area, target).await?;
    let title = page.last_snapshot().title.replace(['/', '\\'], " ");
    let stem = if title.is_empty() { "capture" } else { &title };
    let extension = if area == CaptureArea::Pdf {
        "pdf"
    } else {
        "png"
    };
    let own_name = (area == CaptureArea::Pdf).then(|| name_of_open_pdf(page));
    let name = own_name
        .flatten()
        .unwrap_or_else(|| format!("{stem}.{extension}"));
    let path = save_file(page, &bytes, &name).map_err(Refusal::NotSaved)?;
    Ok(Report::Saved {
        name: path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        bytes: bytes.len(),
    })
}

/// The name of the PDF that the tab shows, if it shows one and that has a name.
fn name_of_open_pdf(page: &Page) -> Option<String> {
    if !page.last_snapshot().is_pdf {
        return None;
    }
    let url = page.observer.real_url(&page.driver);
    let arrived = page.driver.state().read(|state| state.arrived_pdf(&url));
    let name = match arrived.and_then(|pdf| pdf.name.clone()) {
        Some(name) => name,
        None => {
            let last = without_query(&url).rsplit('/').next()?;
            percent_decode_str(last).decode_utf8_lossy().into()
        }
    };
    let stem = name.strip_suffix(".pdf").unwrap_or(&name);
    (!stem.is_empty()).then(|| page.redact(&format!("{stem}.pdf")))
}

/// A capture of the page, or of a mark of `shown`, that is not saved.
pub(crate) async fn capture_bytes(
    page: &mut Page,
    area: CaptureArea,
    shown: &PageSnapshot,
    mark: Option<u64>,
) -> Result<Result<Vec<u8>, Refusal>> {
    page.snapshot(false).await?;
    let target = match mark.map(|mark| shown.control(mark)) {
        Some(None) => return Ok(Err(Refusal::MarkNotListed)),
        Some(Some((_, target))) => Some(target),
        None => None,
    };
    let bytes = render(page, area, target).await;
    page.recover(bytes).await
}

/// The viewport as a file among the downloads, if the page can be drawn.
pub(crate) async fn save_viewport(page: &mut Page, name: &str) -> Option<PathBuf> {
    let png = render(page, CaptureArea::Viewport, None).await.ok()?;
    save_file(page, &png, name).ok()
}

/// Saves bytes as a download would be: under a safe name that no other file has.
pub(crate) fn save_file(page: &mut Page, bytes: &[u8], name: &str) -> std::io::Result<PathBuf> {
    let mut staged = tempfile::NamedTempFile::new()?;
    staged.write_all(bytes)?;
    page.files_mut().save_download(staged.path(), name)
}

/// A PNG, or a PDF.
async fn render(
    page: &mut Page,
    area: CaptureArea,
    target: Option<&Target>,
) -> PageResult<Vec<u8>> {
    match (area, target) {
        (CaptureArea::Viewport, None) => Ok(page.unmarked_picture().await?.png()?),
        (CaptureArea::Viewport | CaptureArea::Mark, Some(target)) => {
            render_control(page, target).await
        }
        (CaptureArea::Mark, None) => refuse(Refusal::CaptureLacksMark),
        (CaptureArea::Pdf, _) if page.last_snapshot().is_pdf => {
            page.check_allowed().await?;
            let url = page.observer.real_url(&page.driver);
            shown_pdf(page, &page.driver.top_frame(), &url).await
        }
        (CaptureArea::Pdf, _) => render_whole(page, FullPageFormat::Pdf).await,
        (CaptureArea::Page, _) => {
            let PageSnapshot {
                size,
                scroll_room: room,
                ..
            } = **page.last_snapshot();
            let height = u64::from(size.1) + room.above + room.below;
            if height > TALLEST {
                page.driver.notices.add(Notice::CaptureCut {
                    kept: TALLEST,
                    height,
                });
            }
            render_whole(
                page,
                FullPageFormat::Picture(size.0, height.min(TALLEST) as u32),
            )
            .await
        }
    }
}

async fn render_control(page: &mut Page, target: &Target) -> PageResult<Vec<u8>> {
    let part = match &target.drawn {
        Some(drawn) => page.unmarked_picture().await?.crop(drawn.bounds),
        None => {
            let (_, pinned) = page.driver.pin(&target.path, target.element).await?;
            let picture = page.unmarked_picture().await?;
            let snapshot = page.last_snapshot();
            let marked = snapshot
                .targets
                .iter()
                .position(|known| known.element == target.element);
            // The probe gives a box in the element's own frame, and only a mark's is in the tab's.
            let unmarked = (target.path.depth() == 0).then(|| rounded(pinned.bounds));
            let bounds = marked.map(|at| snapshot.marks[at].bounds).or(unmarked);
            bounds.and_then(|bounds| picture.crop(bounds))
        }
    };
    Ok(part.ok_or(Refusal::NotInView)?.png()?)
}

async fn render_whole(page: &Page, form: FullPageFormat) -> PageResult<Vec<u8>> {
    page.check_allowed().await?;
    if shows_secret(page).await? {
        return refuse(Refusal::CaptureShowsSecret);
    }
    let rendering = page.driver.browser.full_page(page.driver.tab(), form);
    Ok(timeout(LONGEST, rendering)
        .await
        .map_err(|_| Refusal::CaptureTimedOut)??)
}

async fn shows_secret(page: &Page) -> PageResult<bool> {
    let secrets = page.driver.secrets();
    if secrets.is_empty() {
        return Ok(false);
    }
    if !page.last_snapshot().masks.is_empty() {
        return Ok(true);
    }
    let content = tab_content(&page.driver, false).await?;
    // What cannot be read may show anything.
    Ok(content.lacks_a_frame || !secrets.find(&content.markdown).is_empty())
}
