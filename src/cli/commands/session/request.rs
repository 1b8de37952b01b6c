//! The request that each subcommand sends to the background process.

use std::path::{Path, PathBuf};

use browse_url::Error;
use browse_url::internal::{self, Group};
use serde_json::{Value, json};

use super::protocol::Request;
use crate::cli::args::fields::{absolute, merge, target_fields};
use crate::cli::args::flags::Flags;
use crate::cli::args::page_action::PageAction;
use crate::cli::args::session::{CaptureCommand, StorageCommand};

pub fn open(url: &str, flags: &Flags) -> Request {
    Request {
        flags: flags.without("json"),
        ..request(Group::Browser, [json!({ "action": "open", "url": url })])
    }
}

pub fn page_action(action: &PageAction) -> Result<Request, Error> {
    Ok(request(Group::Browser, [action.to_arguments()?.into()]))
}

pub fn eval(script: &str) -> Request {
    request(
        Group::Browser,
        [json!({ "action": "eval", "text": script })],
    )
}

pub fn resize((width, height): (u32, u32)) -> Request {
    let fields = json!({ "action": "resize", "width": width, "height": height });
    request(Group::Browser, [fields])
}

pub fn capture(command: &CaptureCommand) -> Result<Request, Error> {
    let parts = match command {
        CaptureCommand::Listing => vec![json!({ "action": "listing" })],
        CaptureCommand::Console => vec![json!({ "action": "console" })],
        CaptureCommand::Screenshot {
            target,
            marked,
            full,
            out,
        } => {
            let file = output_file(out.as_deref(), "screenshot", "png")?;
            vec![
                json!({ "action": "screenshot" }),
                target_fields(target.as_deref()),
                json!({ "marked": marked, "full": full, "file": file }),
            ]
        }
        CaptureCommand::Pdf { out } => {
            let file = output_file(out.as_deref(), "page", "pdf")?;
            vec![json!({ "action": "pdf", "file": file })]
        }
        CaptureCommand::Read { query, page, file } => {
            vec![json!({ "action": "read", "query": query, "page": page, "file": file })]
        }
    };
    Ok(request(Group::Capture, parts))
}

pub fn storage(command: &StorageCommand) -> Request {
    let parts = match command {
        StorageCommand::Cookies { item, cookie } => {
            vec![json!(item), json!({ "area": "cookies" }), json!(cookie)]
        }
        StorageCommand::LocalStorage(item) => vec![json!(item), json!({ "area": "local" })],
        StorageCommand::SessionStorage(item) => vec![json!(item), json!({ "area": "session" })],
        StorageCommand::SaveState { file } => {
            vec![json!({ "action": "save", "file": absolute(file) })]
        }
        StorageCommand::LoadState { file } => {
            vec![json!({ "action": "load", "file": absolute(file) })]
        }
    };
    request(Group::Storage, parts)
}

/// A request with the fields of all the parts.
fn request(group: Group, parts: impl IntoIterator<Item = Value>) -> Request {
    Request {
        group,
        command: merge(parts),
        flags: Flags::default(),
    }
}

fn output_file(
    given: Option<&Path>,
    stem: &str,
    extension: &'static str,
) -> Result<PathBuf, Error> {
    let file = match given {
        Some(file) => file.to_owned(),
        None => internal::free_name(stem.as_ref(), extension),
    };
    internal::output_kind("--out", &file, &[extension])?;
    Ok(absolute(&file))
}
