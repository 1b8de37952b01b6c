//! `browse-url session`

mod args;
mod daemon;
mod place;
mod request;

use std::process::{Command, Stdio};
use std::time::Duration;

pub use args::SessionArgs;
use browse_url::Error;
use browse_url::internal::{self, Connection, Reply, SavedSession};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use self::args::SessionCommand;
use self::daemon::{Answer, Request};
use self::place::{Place, build, wait_until};
use super::flags::Flags;
use super::print::{self, DIM, line};
use super::{DONE, NOT_DONE, setup, unless_interrupted};

const START_LIMIT: Duration = Duration::from_secs(40);
/// An extraction is the longest command.
const LONGEST_COMMAND: Duration = Duration::from_secs(1800);

/// Starts the background process if there is none, or if another build runs it.
fn reach(place: &Place) -> Result<Connection, Error> {
    let connect = || {
        place
            .owner()
            .filter(|owner| owner.build == build())
            .and_then(|_| internal::connect(&place.folder).ok())
    };
    if let Some(stream) = connect() {
        return Ok(stream);
    }
    let _starting = place.lock("starting")?;
    let mut stream = connect();
    if stream.is_none() {
        internal::idle_limit()?;
        place.stop(true);
        let mut command = Command::new(std::env::current_exe().map_err(place.failed())?);
        command
            .args(["session", "--session", &place.name, "serve"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        internal::set_apart(&mut command);
        let mut child = command.spawn().map_err(place.failed())?;
        wait_until(START_LIMIT, || {
            (
                stream = connect(),
                stream.is_some() || !matches!(child.try_wait(), Ok(None)),
            )
                .1
        });
    }
    stream.ok_or_else(|| place.failed()(std::io::Error::other("its process did not start")))
}

async fn ask(place: &Place, request: &Request) -> Result<Reply, Error> {
    let mut stream = reach(place)?;
    let mut answer = String::new();
    let exchange = async {
        stream
            .write_all(format!("{}\n", json!(request)).as_bytes())
            .await?;
        stream.read_to_string(&mut answer).await?;
        serde_json::from_str::<Answer>(&answer).map_err(|_| {
            std::io::Error::other(
                "it ended without an answer, so look whether the command took effect",
            )
        })
    };
    tokio::time::timeout(LONGEST_COMMAND, exchange)
        .await
        .unwrap_or_else(|late| Err(late.into()))
        .map_err(place.failed())?
        .map_err(|problem| {
            if problem.kind == "browser" {
                Error::Browser(problem.message)
            } else {
                Error::Input(problem.message)
            }
        })
}

fn show(reply: &Reply) {
    match (&*reply.effect, reply.ok) {
        ("", _) => {}
        (why, false) => print::problem(why),
        (effect, true) if reply.data.is_null() && reply.file.is_none() => print::out(effect),
        (effect, true) => line(&[(DIM, effect)]),
    }
    reply
        .file
        .iter()
        .for_each(|file| print::out(&file.to_string_lossy()));
    match &reply.data {
        Value::Null => reply
            .listing
            .iter()
            .for_each(|listing| print::out(&format!("\n{listing}"))),
        Value::String(text) => print::out(text),
        data => print::json(data),
    }
}

fn status(place: &Place) -> Value {
    let saved = SavedSession::read(&place.folder, &place.name).unwrap_or_default();
    let owner = place.owner();
    json!({ "name": place.name, "running": owner.is_some(), "pid": owner.map(|owner| owner.process), "url": saved.start_url.and(Some(saved.url)), "flags": saved.flags })
}

fn status_line(status: &Value) -> String {
    let state = if status["running"] == true {
        "running"
    } else {
        "stopped"
    };
    format!(
        "{}\t{state}\t{}",
        status["name"].as_str().unwrap_or_default(),
        status["url"].as_str().unwrap_or_default()
    )
}

/// Returns the result as JSON and in words.
fn manage(command: &SessionCommand, place: Place) -> Result<(Value, String), Error> {
    let exists = |place: &Place| place.owner().is_some() || !status(place)["url"].is_null();
    let places = match command {
        SessionCommand::Status => return Ok((status(&place), status_line(&status(&place)))),
        SessionCommand::List => {
            let all: Vec<_> = Place::all()?
                .into_iter()
                .filter(exists)
                .map(|place| status(&place))
                .collect();
            return Ok((
                json!(all),
                all.iter().map(status_line).collect::<Vec<_>>().join("\n"),
            ));
        }
        SessionCommand::CloseAll | SessionCommand::KillAll => Place::all()?,
        _ => vec![place],
    };
    let kill = matches!(command, SessionCommand::KillAll);
    let mut ended = Vec::new();
    for place in places {
        let existed = exists(&place);
        ended.extend((place.stop(!kill) || (existed && !kill)).then(|| place.name.clone()));
        if let Some(saved) = (!kill)
            .then(|| SavedSession::forget(&place.folder))
            .filter(|_| matches!(command, SessionCommand::DeleteData))
        {
            internal::delete_session_runs(&saved)?;
        }
    }
    Ok((
        json!({ "closed": ended }),
        if ended.is_empty() {
            "no session was open".into()
        } else {
            format!("closed {}", ended.join(", "))
        },
    ))
}

/// `name` is that of the subcommand.
pub async fn run(args: SessionArgs, name: &str, flags: Flags) -> Result<u8, Error> {
    let place = Place::named(args.session.as_deref())?;
    match (args.command.command(name)?, &args.command) {
        (Some((group, Value::Object(command))), own) => {
            let flags = if matches!(own, SessionCommand::Open(_)) {
                flags.without("json")
            } else {
                Flags::default()
            };
            let reply = ask(
                &place,
                &Request {
                    group,
                    command,
                    flags,
                },
            )
            .await?;
            if args.json {
                print::json(&reply)
            } else {
                show(&reply)
            }
            Ok(if reply.ok { DONE } else { NOT_DONE })
        }
        (_, SessionCommand::Serve) => daemon::serve(&place).await,
        (_, SessionCommand::Setup(needs)) => {
            unless_interrupted(setup::run(needs)).await.inspect(|code| {
                _ = args
                    .json
                    .then(|| print::json(&json!({ "ok": *code == DONE })))
            })
        }
        (_, command) => {
            let (json, words) = manage(command, place)?;
            if args.json {
                print::json(&json)
            } else if !words.is_empty() {
                print::out(&words)
            }
            Ok(DONE)
        }
    }
}
