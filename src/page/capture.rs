//! `capture` and `zoom`: pictures of the page without marks, and its PDF.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use tokio::time::timeout;

use super::Page;
use super::effect::ActionOutput;
use super::view::{PageSnapshot, Target};
use super::watch::{Fault, Outcome, told};
use crate::browser::{BrowserError, Whole};
use crate::media::document::{Part, Reading};
use crate::media::marks::{Canvas, PictureError};
use crate::types::action::Extent;
use crate::types::error::Result;
use crate::types::text::quote;

/// A page is cut here, since a larger picture is beyond what browsers draw.
const TALLEST: u64 = 16_000;
const LONGEST: Duration = Duration::from_secs(90);

impl From<PictureError> for Fault {
    fn from(error: PictureError) -> Self {
        Self::Told(error.to_string())
    }
}

impl Page {
    /// The viewport now, with its secrets blacked out and no marks.
    pub(super) async fn plain_picture(&mut self) -> Outcome<Canvas> {
        self.look(true).await.map_err(Fault::Fatal)?;
        self.view
            .canvas()
            .transpose()?
            .map_or_else(|| told("the page cannot be drawn now"), Ok)
    }

    /// Numbers on crowded controls can hide what is beside them, and a model misreads what is only a few pixels large.
    pub(super) async fn zoom(&mut self, corners: [f64; 4]) -> Outcome<String> {
        let [x, y, to_x, to_y] = corners.map(|length| length.clamp(0.0, 1e5) as i32);
        let left = x.min(to_x);
        let top = y.min(to_y);
        let right = x.max(to_x);
        let bottom = y.max(to_y);
        let picture = self.plain_picture().await?;
        let Some(part) = picture
            .part([left, top, right - left, bottom - top])
            .filter(|_| left < right && top < bottom)
        else {
            return told("give two opposite corners of an area that is in view");
        };
        let (enlarged, times) = part.enlarged();
        let place = format!("the area from {left},{top} to {right},{bottom}");
        let text = format!(
            "(this step's picture shows it {times} times as large, with no marks; actions still take the view's positions)"
        );
        let summary = format!("took a closer picture of {place}");
        let parts = vec![Part {
            source: self.url(),
            place,
            text,
        }];
        self.found = Some(ActionOutput::Reading(Reading {
            summary: summary.clone(),
            parts,
            picture: Some(enlarged.jpeg()?),
        }));
        Ok(summary)
    }

    /// A PNG, or a PDF.
    pub(super) async fn captured(
        &mut self,
        extent: Extent,
        target: Option<&Target>,
    ) -> Outcome<Vec<u8>> {
        let whole = match (extent, target) {
            (Extent::Viewport, None) => return Ok(self.plain_picture().await?.png()?),
            (
                Extent::Viewport | Extent::Mark,
                Some(Target {
                    spot: Some(spot), ..
                }),
            ) => {
                return self
                    .plain_picture()
                    .await?
                    .part(spot.bounds)
                    .map_or_else(|| told("it is not in view"), |part| Ok(part.png()?));
            }
            (Extent::Viewport | Extent::Mark, Some(target)) => {
                let (_, pinned) = self.pin(&target.place, target.element).await?;
                let picture = self.plain_picture().await?;
                let marked = self
                    .view
                    .targets
                    .iter()
                    .position(|known| known.element == target.element)
                    .map(|at| self.view.marks[at].bounds);
                let own = target
                    .place
                    .owners
                    .is_empty()
                    .then(|| pinned.bounds.map(|length| length.round() as i32));
                return marked
                    .or(own)
                    .and_then(|bounds| picture.part(bounds))
                    .map_or_else(|| told("it is not in view"), |part| Ok(part.png()?));
            }
            (Extent::Mark, None) => return told("name the mark to capture"),
            (Extent::Pdf, _) => Whole::Pdf,
            (Extent::Page, _) => {
                let PageSnapshot { size, extent, .. } = &*self.view;
                let height = u64::from(size.1) + extent.above + extent.below;
                self.notice_if(height > TALLEST, || {
                    format!("the picture ends at {TALLEST} of {height} pixels")
                });
                Whole::Picture(size.0, height.min(TALLEST) as u32)
            }
        };
        // Only the viewport's secrets have known places.
        if !self.policy.secrets.is_empty()
            && (!self.view.masks.is_empty()
                || !self
                    .policy
                    .secrets
                    .find(&self.content().await?.text)
                    .is_empty())
        {
            return told("the page shows a secret, so only the viewport or a mark can be captured");
        }
        Ok(
            timeout(LONGEST, self.browser.whole_page(&self.tabs.current, whole))
                .await
                .unwrap_or(Err(BrowserError::Refused("it took too long".into())))?,
        )
    }

    fn notice_if(&self, holds: bool, text: impl FnOnce() -> String) {
        holds
            .then(text)
            .into_iter()
            .for_each(|text| self.notice(text));
    }

    /// The viewport as a file among the downloads, if the page can be drawn.
    pub(crate) async fn save_picture(&mut self, name: &str) -> Option<PathBuf> {
        let png = self.captured(Extent::Viewport, None).await.ok()?;
        self.keep_file(&png, name).ok()
    }

    /// A capture of the page, or of a mark in a view. The inner error says why there is none.
    pub(crate) async fn capture_bytes(
        &mut self,
        extent: Extent,
        of: &PageSnapshot,
        mark: Option<u64>,
    ) -> Result<Result<Vec<u8>, String>> {
        self.observe(false).await?;
        let bytes = match mark.map(|mark| of.control(mark)) {
            Some(None) => told("there is no such mark in the last listing"),
            target => {
                self.captured(extent, target.flatten().map(|(_, target)| target))
                    .await
            }
        };
        self.for_the_model(bytes).await
    }

    pub(crate) fn keep_file(&mut self, bytes: &[u8], name: &str) -> std::io::Result<PathBuf> {
        let mut staged = tempfile::NamedTempFile::new()?;
        staged
            .write_all(bytes)
            .and_then(|()| self.files.keep(staged.path(), name))
    }

    pub(super) async fn capture(
        &mut self,
        extent: Extent,
        target: Option<&Target>,
    ) -> Outcome<String> {
        let bytes = self.captured(extent, target).await?;
        let stem = if self.view.title.is_empty() {
            "capture".into()
        } else {
            self.view.title.replace(['/', '\\'], " ")
        };
        let name = format!(
            "{stem}.{}",
            if extent == Extent::Pdf { "pdf" } else { "png" }
        );
        let path = self
            .keep_file(&bytes, &name)
            .map_err(|why| Fault::Told(format!("it could not be saved: {why}")))?;
        Ok(format!(
            "saved {} ({} bytes)",
            quote(&path.file_name().unwrap_or_default().to_string_lossy()),
            bytes.len()
        ))
    }
}
