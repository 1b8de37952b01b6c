//! A session's listing, screenshots, PDFs, readings and console.

use std::path::PathBuf;

use super::command::{Capture, CaptureCommand};
use super::live::LiveSession;
use super::reply::{CommandRefusal, CommandResult, Reply};
use crate::media::marks::Canvas;
use crate::page::actions::capture::{capture_bytes, save_file};
use crate::sys::{blocking, os};

impl LiveSession {
    pub(super) async fn run_capture_command(&mut self, command: CaptureCommand) -> CommandResult {
        match command {
            CaptureCommand::Listing => self.listing().await,
            CaptureCommand::Console => self.console(),
            CaptureCommand::Read(action) => self.perform(action).await,
            CaptureCommand::MarkedScreenshot { file } => {
                self.marked_screenshot(file.as_deref()).await
            }
            CaptureCommand::Screenshot(capture) => {
                let png = self.capture(&capture).await?;
                self.image_reply(png, capture.file.as_deref()).await
            }
            CaptureCommand::Pdf(capture) => {
                let pdf = self.capture(&capture).await?;
                let name = capture.file.as_deref().unwrap_or("page.pdf");
                Ok(Reply {
                    file: Some(self.save_file(pdf, name).await?),
                    ..Reply::success()
                })
            }
            CaptureCommand::Invalid(refusal) => Err(refusal.into()),
        }
    }

    /// A client that may not name any file gets a safe name in the download folder, which no other
    /// file has.
    pub(super) async fn save_file(
        &mut self,
        bytes: Vec<u8>,
        name: &str,
    ) -> Result<PathBuf, CommandRefusal> {
        if !self.trust.files {
            return save_file(&mut self.page, &bytes, name).map_err(CommandRefusal::NotSaved);
        }
        let file = PathBuf::from(name);
        blocking(move || os::write_atomically(&file, &bytes))
            .await
            .map_err(|why| CommandRefusal::Other(why.to_string()))?;
        Ok(name.into())
    }

    async fn listing(&mut self) -> CommandResult {
        self.page.observer().invalidate();
        self.refresh_snapshot().await?;
        let mut reply = Reply::success();
        self.add_listing(&mut reply);
        Ok(reply)
    }

    fn console(&self) -> CommandResult {
        let shared = self.session.browser.shared_state();
        let messages = shared.take_console().ok_or(CommandRefusal::NoConsole)?;
        let redacted = messages.iter().map(|message| self.page.redact(message));
        Ok(Reply::with_data(redacted.collect()))
    }

    async fn marked_screenshot(&mut self, file: Option<&str>) -> CommandResult {
        // The snapshot that an action has just taken serves once.
        if self.wants_screenshots {
            self.page.observer().invalidate();
        }
        self.wants_screenshots = true;
        self.refresh_snapshot_with_screenshot().await?;

        let png = self.shown.picture(Canvas::png).await?;
        let mut reply = self
            .image_reply(png.ok_or(CommandRefusal::DialogOpen)?, file)
            .await?;
        self.add_listing(&mut reply);
        Ok(reply)
    }

    async fn capture(&mut self, capture: &Capture) -> CommandResult<Vec<u8>> {
        let shown = self.locate(&capture.targets).await?;
        let bytes = capture_bytes(&mut self.page, capture.area, &shown, capture.mark).await?;
        Ok(bytes?)
    }

    async fn image_reply(&mut self, png: Vec<u8>, file: Option<&str>) -> CommandResult {
        let mut reply = Reply::success();
        if let Some(name) = file {
            reply.file = Some(self.save_file(png.clone(), name).await?);
        }
        reply.image = Some(png);
        Ok(reply)
    }
}
