//! Giving a page files or a folder.
//!
//! Only what the policy allows is given. A field that shows its own list keeps the files that it was
//! given before, unless the page has sent them.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::pointer::click_guarded;
use crate::browser::{Button, Frame};
use crate::page::Page;
use crate::page::cursors::GivenFiles;
use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::refusal::Refusal;
use crate::page::target::Target;
use crate::page::wait::{FileInput, Requirement};
use crate::types::denial::Denial;

const LARGEST_SENT_MB: u64 = 256;
/// Each piece has to cross a slow connection within one call's deadline.
const PIECE: usize = 1 << 20;

pub(super) async fn upload(
    page: &mut Page,
    target: &Target,
    names: Vec<&String>,
) -> PageResult<Report> {
    let mut files = Vec::new();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        files.push(page.files().upload_or_folder(name)?);
    }
    if files.is_empty() {
        return Err(Denial::FileNotUploadable.into());
    }
    let ready = page.actionable(target, Requirement::Click).await?;
    let input = match ready.file_input {
        Some(input) => input,
        None => {
            let settled = click_guarded(page, target, &ready, Button::Left, 1).await?;
            settled.chooser.ok_or(Refusal::NoFileChooser)?
        }
    };
    check_fit(input, &files)?;
    let files = with_earlier(page.given_files.take(), input, files);

    let frame = target.frame();
    let by_path = page.driver.browser.set_files(frame, input.id, &files);
    if unless_interrupted(page.driver.watched(by_path).await)? == Some(false) {
        if input.folder {
            return refuse(Refusal::FolderNotSendable);
        }
        unless_interrupted(send_content(page, frame, input.id, &files).await)?;
    }
    if input.folder {
        // The browser lists the folder after it has answered.
        let listed = page
            .driver
            .probe::<Value>(frame, "awaitFiles", json!({ "id": input.id }));
        unless_interrupted(listed.await)?;
    }
    page.settle(Some(frame)).await?;
    let names = files.iter().map(|file| name_of(file)).collect();
    page.given_files = Some(GivenFiles {
        input: input.id,
        files,
    });
    Ok(Report::Uploaded { names })
}

fn name_of(file: &Path) -> String {
    file.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

fn check_fit(input: FileInput, files: &[PathBuf]) -> Result<(), Refusal> {
    let has_folder = files.iter().any(|file| file.is_dir());
    match (input.folder, files.len()) {
        (true, 1) if has_folder => Ok(()),
        (true, _) => Err(Refusal::TakesFolder),
        (false, _) if has_folder => Err(Refusal::TakesFiles),
        (false, 2..) if !input.multiple => Err(Refusal::TakesOneFile),
        (false, _) => Ok(()),
    }
}

fn with_earlier(
    earlier: Option<GivenFiles>,
    input: FileInput,
    files: Vec<PathBuf>,
) -> Vec<PathBuf> {
    let still_held = earlier.filter(|earlier| {
        let takes_more = input.multiple && !input.folder;
        takes_more && earlier.input == input.id && earlier.files.len() == input.listed_files
    });
    let mut all = still_held.map(|earlier| earlier.files).unwrap_or_default();
    all.retain(|file| !files.contains(file));
    all.extend(files);
    all
}

/// For a browser that cannot read our files.
async fn send_content(page: &Page, frame: &Frame, input: u64, files: &[PathBuf]) -> PageResult<()> {
    let sizes = files.iter().filter_map(|file| file.metadata().ok());
    if sizes.map(|file| file.len()).sum::<u64>() > LARGEST_SENT_MB << 20 {
        return refuse(Refusal::UploadTooLarge {
            megabytes: LARGEST_SENT_MB,
        });
    }
    let call = |method, request| page.driver.probe::<Value>(frame, method, request);
    call("beginUpload", Value::Null).await?;
    for file in files {
        let bytes = tokio::fs::read(file)
            .await
            .map_err(|why| Refusal::FileUnreadable(Refusal::foreign(why).into()))?;
        for piece in bytes.chunks(PIECE) {
            call(
                "appendUploadChunk",
                json!({ "base64": BASE64_STANDARD.encode(piece) }),
            )
            .await?;
        }
        let kind = mime_guess::from_path(file).first_raw().unwrap_or_default();
        call(
            "endUploadedFile",
            json!({ "name": name_of(file), "type": kind }),
        )
        .await?;
    }
    call("giveFiles", json!({ "id": input })).await?;
    Ok(())
}
