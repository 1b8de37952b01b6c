//! `browse-url session`
//!
//! A background process holds the session's browser. Each subcommand is a `client` that sends it
//! one request, apart from those that `manage` the processes themselves.

mod client;
mod daemon;
mod folder;
mod manage;
mod protocol;
mod relay;
mod request;

use browse_url::Error;
use browse_url::internal::Reply;
use serde_json::{Value, json};

use self::folder::SessionFolder;
use self::relay::Relay;
use super::interrupt::unless_interrupted;
use super::setup;
use crate::cli::args::flags::Flags;
use crate::cli::args::options::SetupArgs;
use crate::cli::args::session::{CaptureCommand, SessionArgs, SessionCommand, StorageCommand};
use crate::cli::output::exit::Exit;
use crate::cli::output::print;

pub async fn run(args: &SessionArgs, flags: &Flags) -> Result<Exit, Error> {
    let folder = SessionFolder::named(args.session.as_deref())?;
    let mut request = match &args.command {
        SessionCommand::Open(open) => request::open(&open.url, flags),
        SessionCommand::Action(action) => request::page_action(action)?,
        SessionCommand::Eval(script) => request::eval(&script.text),
        SessionCommand::Resize { size } => request::resize(*size),
        SessionCommand::Capture(command) => request::capture(command)?,
        SessionCommand::Storage(command) => request::storage(command),
        SessionCommand::Setup(needs) => return set_up(needs, args.json).await,
        SessionCommand::Manage(command) => return manage::run(*command, folder, args.json),
        SessionCommand::Serve => return daemon::serve(&folder).await,
    };
    let relay = match &args.command {
        SessionCommand::Capture(CaptureCommand::Screenshot { .. } | CaptureCommand::Pdf { .. })
        | SessionCommand::Storage(StorageCommand::SaveState { .. }) => Relay::divert(&mut request)?,
        _ => None,
    };
    let mut reply = client::send(&folder, &request).await?;
    if let Some(relay) = relay {
        relay.deliver(&mut reply)?;
    }
    if args.json {
        print::json(&reply);
    } else {
        print_reply(&reply);
    }
    Ok(Exit::done_if(reply.ok))
}

async fn set_up(needs: &SetupArgs, json: bool) -> Result<Exit, Error> {
    let exit = unless_interrupted(setup::run(needs)).await?;
    if json {
        print::json(&json!({ "ok": exit == Exit::Done }));
    }
    Ok(exit)
}

fn print_reply(reply: &Reply) {
    print_effect(reply);
    if let Some(file) = &reply.file {
        print::out(&file.to_string_lossy());
    }
    match &reply.data {
        Value::Null => {
            if let Some(listing) = &reply.listing {
                print::out(&format!("\n{listing}"));
            }
        }
        Value::String(text) => print::out(text),
        data => print::json(data),
    }
}

/// Data or a file's name has stdout to itself, so that it can be piped.
fn print_effect(reply: &Reply) {
    if reply.effect.is_empty() {
        return;
    }
    if !reply.ok {
        print::error(&reply.effect);
    } else if reply.data.is_null() && reply.file.is_none() {
        print::out(&reply.effect);
    } else {
        print::note(&reply.effect);
    }
}
