//! Reports the error that ended a command.

use browse_url::{Error, Outcome, internal};
use serde_json::json;

use super::exit::Exit;
use super::print;
use crate::cli::args::parse::ErrorFormat;

pub fn report(error: Error, format: ErrorFormat) -> Exit {
    print::error(&error.to_string());
    let exit = Exit::of_error(&error);
    match format {
        ErrorFormat::Nothing => {}
        ErrorFormat::Outcome => print::json(&Outcome::from(error)),
        ErrorFormat::SessionReply => print::json(&json!({
            "ok": false,
            "effect": error.to_string(),
            "error": internal::problem(&error),
        })),
    }
    exit
}
