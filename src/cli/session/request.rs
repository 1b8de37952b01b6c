//! The command that each subcommand of `browse-url session` sends to its background process.

use std::path::PathBuf;

use browse_url::Error;
use browse_url::internal::{self, Group};
use serde_json::{Value, json};

use super::args::{Item, SessionCommand};

fn merged(parts: impl IntoIterator<Item = Value>) -> Value {
    parts
        .into_iter()
        .filter_map(|part| part.as_object().cloned())
        .flatten()
        .collect()
}

pub fn position(text: &str) -> Result<(f64, f64), &'static str> {
    text.split_once(',')
        .and_then(|(x, y)| x.trim().parse().ok().zip(y.trim().parse().ok()))
        .ok_or("write two numbers, such as 40,120")
}

/// The fields that name a control, with their names for a mark, a selector and a position.
fn place(target: Option<&String>, [mark, selector, x, y]: [&str; 4]) -> Value {
    let Some(target) = target else {
        return Value::Null;
    };

    match (
        target.trim_matches(['[', ']']).parse::<u64>(),
        position(target),
    ) {
        (Ok(number), _) => json!({ mark: number }),
        (_, Ok((across, down))) => json!({ x: across, y: down }),
        _ => json!({ selector: target }),
    }
}

/// The background process has another working folder.
fn whole(path: &PathBuf) -> PathBuf {
    std::path::absolute(path).unwrap_or(path.clone())
}

fn output(given: &Option<PathBuf>, stem: &str, extension: &'static str) -> Result<PathBuf, Error> {
    let file = given
        .clone()
        .unwrap_or_else(|| internal::free_name(stem.as_ref(), extension));
    internal::output_kind("--out", &file, &[extension]).map(|_| whole(&file))
}

fn object(json: &str) -> Result<Value, Error> {
    serde_json::from_str(json)
        .ok()
        .filter(Value::is_object)
        .ok_or(Error::Input(
            "that is no JSON object: put it in single quotes".into(),
        ))
}

impl SessionCommand {
    /// What to send to the session. `name` is that of the subcommand. None for one that manages sessions.
    pub fn command(&self, name: &str) -> Result<Option<(Group, Value)>, Error> {
        use SessionCommand::*;
        let on = |target: Option<&String>, more| {
            merged([place(target, ["mark", "selector", "x", "y"]), more])
        };
        let storage = |area, item: &Item, more| {
            (
                Group::Storage,
                merged([json!({ "area": area }), json!(item), more]),
            )
        };
        let (group, fields) = match self {
            Open(open) => (Group::Browser, json!({ "url": open.url })),
            Click(it) | DoubleClick(it) | RightClick(it) | Hover(it) | Check(it) | Uncheck(it) => {
                (Group::Browser, on(Some(&it.target), Value::Null))
            }
            ClickAt { x, y } => (Group::Browser, json!({ "x": x, "y": y })),
            Fill { target, text } => (Group::Browser, on(Some(target), json!({ "text": text }))),
            Type(words) | Find(words) | Eval(words) => {
                (Group::Browser, json!({ "text": words.text }))
            }
            Press { keys } | KeyDown { keys } | KeyUp { keys } => {
                (Group::Browser, json!({ "keys": keys }))
            }
            Select { target, option } => (
                Group::Browser,
                on(Some(target), json!({ "option": option })),
            ),
            Upload { target, path } => (
                Group::Browser,
                on(
                    Some(target),
                    json!({ "path": if path.exists() { whole(path) } else { path.clone() } }),
                ),
            ),
            Drag { from, to, via } => (
                Group::Browser,
                on(
                    Some(from),
                    merged([
                        place(Some(to), ["to", "to_selector", "to_x", "to_y"]),
                        json!({ "via": via }),
                    ]),
                ),
            ),
            Scroll { direction, target } => (
                Group::Browser,
                on(target.as_ref(), json!({ "direction": direction })),
            ),
            Back | Forward | Reload => (Group::Browser, Value::Null),
            SwitchTab { tab } | CloseTab { tab } => (Group::Browser, json!({ "tab": tab })),
            Dialog { answer, text } => (
                Group::Browser,
                json!({ "accept": answer == "accept", "text": text }),
            ),
            Wait { text, ms } => (Group::Browser, json!({ "text": text, "ms": ms })),
            Expect { what, text, target } => (
                Group::Browser,
                on(target.as_ref(), json!({ "what": what, "text": text })),
            ),
            Extract { mapping } => (
                Group::Browser,
                mapping.as_deref().map(object).transpose()?.into(),
            ),
            Act { action } => (
                Group::Browser,
                object(action)
                    .map(|action| merged([json!({ "action": action["type"] }), action]))?,
            ),
            Resize { size } => (Group::Browser, json!({ "width": size.0, "height": size.1 })),
            Listing | Console => (Group::Capture, Value::Null),
            Screenshot {
                target,
                marked,
                full,
                out,
            } => (
                Group::Capture,
                on(
                    target.as_ref(),
                    json!({ "marked": marked, "full": full, "file": output(out, "screenshot", "png")? }),
                ),
            ),
            Pdf { out } => (
                Group::Capture,
                json!({ "file": output(out, "page", "pdf")? }),
            ),
            Read { query, page, file } => (
                Group::Capture,
                json!({ "query": query, "page": page, "file": file }),
            ),
            Cookies { item, cookie } => storage("cookies", item, json!(cookie)),
            LocalStorage(item) => storage("local", item, Value::Null),
            SessionStorage(item) => storage("session", item, Value::Null),
            SaveState { file } => (
                Group::Storage,
                json!({ "action": "save", "file": whole(file) }),
            ),
            LoadState { file } => (
                Group::Storage,
                json!({ "action": "load", "file": whole(file) }),
            ),
            Setup(_) | Status | List | Close | CloseAll | KillAll | DeleteData | Serve => {
                return Ok(None);
            }
        };
        Ok(Some((
            group,
            merged([json!({ "action": name.replace('-', "_") }), fields]),
        )))
    }
}
