//! The subcommands of `session` that stand for page actions, and the JSON of each.
//!
//! This is the only file of the command line that a new action touches. A variant's name in
//! snake_case is its action's name.

use std::path::PathBuf;

use browse_url::Error;
use browse_url::internal::Arguments;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::fields::{absolute, destination_fields, merge, target_fields};
use super::values::position;

#[derive(Subcommand, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PageAction {
    /// Click a control
    Click(Target),
    /// Click it twice
    #[command(alias = "double_click")]
    DoubleClick(Target),
    /// Click it with the right button
    #[command(alias = "right_click")]
    RightClick(Target),
    /// Move the pointer onto it
    Hover(Target),
    /// Tick it, unless it is ticked
    Check(Target),
    /// Untick it, unless it is unticked
    Uncheck(Target),
    /// Click a position
    #[command(alias = "click_at")]
    ClickAt { x: f64, y: f64 },
    /// Move the pointer to a position
    #[command(alias = "hover_at")]
    HoverAt { x: f64, y: f64 },
    /// Press a control, and let go later
    Hold {
        target: String,
        /// The milliseconds to hold it for [default: 1000]
        #[arg(long)]
        ms: Option<u64>,
    },
    /// Replace one passage of a field or an editor
    Edit {
        target: String,
        #[arg(allow_hyphen_values = true)]
        old: String,
        #[arg(allow_hyphen_values = true)]
        new: String,
    },
    /// Replace a field's content; ${NAME} types a secret
    Fill {
        target: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Send keystrokes to the focus
    Type(Text),
    /// Press keys, such as Enter or Control+a
    Press { keys: String },
    /// Hold keys down
    #[command(alias = "key_down")]
    KeyDown { keys: String },
    /// Let them go
    #[command(alias = "key_up")]
    KeyUp { keys: String },
    /// Choose an option of a list
    Select {
        target: String,
        #[arg(allow_hyphen_values = true)]
        option: String,
    },
    /// Give the page files, or a folder, that `open --allow-file` allowed
    Upload {
        target: String,
        path: PathBuf,
        more: Vec<PathBuf>,
    },
    /// Drag from a TARGET or X,Y to another
    Drag {
        from: String,
        to: String,
        /// Pass through this position; repeats
        #[arg(long, value_name = "X,Y", value_parser = position)]
        via: Vec<(f64, f64)>,
    },
    /// Scroll the page, or the pane around a control
    Scroll {
        #[arg(value_parser = ["down", "up", "left", "right", "top", "bottom"])]
        direction: String,
        target: Option<String>,
    },
    /// Scroll to a text
    Find(Text),
    /// Go back
    Back,
    /// Go forward
    Forward,
    /// Load the page again
    Reload,
    /// Make a tab the current one
    #[command(alias = "switch_tab")]
    SwitchTab { tab: u64 },
    /// Close a tab
    #[command(alias = "close_tab")]
    CloseTab { tab: u64 },
    /// Answer a confirm or a prompt
    Dialog {
        #[arg(value_parser = ["accept", "dismiss"])]
        answer: String,
        text: Option<String>,
    },
    /// Wait for a text, or for a time
    Wait {
        text: Option<String>,
        /// The milliseconds to wait, at most
        #[arg(long)]
        ms: Option<u64>,
    },
    /// Assert something; a false claim gives exit code 1
    Expect {
        #[arg(value_parser = ["text", "no_text", "url", "value", "state"])]
        what: String,
        text: String,
        target: Option<String>,
    },
    /// List the page's repeated structures, or copy rows by a mapping in JSON
    Extract { mapping: Option<String> },
    /// Run JavaScript with Playwright's `page`, over the same checked actions
    #[command(alias = "run_code")]
    RunCode { code: String },
    /// Do any action, given in JSON
    Act { action: String },
}

#[derive(Args)]
pub struct Target {
    pub target: String,
}

#[derive(Args)]
pub struct Text {
    #[arg(allow_hyphen_values = true)]
    pub text: String,
}

impl PageAction {
    /// The command to send to the session.
    pub fn to_arguments(&self) -> Result<Arguments, Error> {
        let name: &str = self.into();
        Ok(merge([json!({ "action": name }), self.fields()?]))
    }

    fn fields(&self) -> Result<Value, Error> {
        Ok(match self {
            Self::Click(Target { target })
            | Self::DoubleClick(Target { target })
            | Self::RightClick(Target { target })
            | Self::Hover(Target { target })
            | Self::Check(Target { target })
            | Self::Uncheck(Target { target }) => target_fields(Some(target)),
            Self::ClickAt { x, y } | Self::HoverAt { x, y } => json!({ "x": x, "y": y }),
            Self::Hold { target, ms } => on(Some(target), json!({ "ms": ms })),
            Self::Edit { target, old, new } => on(Some(target), json!({ "old": old, "new": new })),
            Self::Fill { target, text } => on(Some(target), json!({ "text": text })),
            Self::Type(Text { text }) | Self::Find(Text { text }) => json!({ "text": text }),
            Self::Press { keys } | Self::KeyDown { keys } | Self::KeyUp { keys } => {
                json!({ "keys": keys })
            }
            Self::Select { target, option } => on(Some(target), json!({ "option": option })),
            Self::Upload { target, path, more } => {
                // What is no file here may be the name of one that the session has.
                let named = |path: &PathBuf| {
                    if path.exists() {
                        absolute(path)
                    } else {
                        path.clone()
                    }
                };
                let more: Vec<_> = more.iter().map(named).collect();
                on(Some(target), json!({ "path": named(path), "more": more }))
            }
            Self::Drag { from, to, via } => {
                let from = target_fields(Some(from));
                merge([from, destination_fields(to), json!({ "via": via })]).into()
            }
            Self::Scroll { direction, target } => {
                on(target.as_deref(), json!({ "direction": direction }))
            }
            Self::Back | Self::Forward | Self::Reload => json!({}),
            Self::SwitchTab { tab } | Self::CloseTab { tab } => json!({ "tab": tab }),
            Self::Dialog { answer, text } => json!({ "accept": answer == "accept", "text": text }),
            Self::Wait { text, ms } => json!({ "text": text, "ms": ms }),
            Self::Expect { what, text, target } => {
                on(target.as_deref(), json!({ "what": what, "text": text }))
            }
            Self::Extract { mapping: None } => json!({}),
            Self::Extract {
                mapping: Some(mapping),
            } => parse_object(mapping)?,
            Self::RunCode { code } => json!({ "code": code }),
            Self::Act { action } => {
                let action = parse_object(action)?;
                merge([json!({ "action": action["type"] }), action]).into()
            }
        })
    }
}

/// The fields that name the target, and then the others.
fn on(target: Option<&str>, fields: Value) -> Value {
    merge([target_fields(target), fields]).into()
}

fn parse_object(json: &str) -> Result<Value, Error> {
    match serde_json::from_str(json) {
        Ok(object @ Value::Object(_)) => Ok(object),
        _ => Err(Error::Input(
            "that is no JSON object: put it in single quotes".into(),
        )),
    }
}

#[cfg(test)]
mod tests {
    use browse_url::internal::page_action_names;

    use super::*;

    /// `open`, `read`, `screenshot` and `pdf` stand for the first three. `zoom` is for a model's
    /// eyes.
    const OFFERED_OTHERWISE: [&str; 4] = ["navigate", "read", "capture", "zoom"];

    #[test]
    fn every_page_action_has_a_subcommand() {
        for name in page_action_names().filter(|name| !OFFERED_OTHERWISE.contains(name)) {
            assert!(
                PageAction::has_subcommand(&name.replace('_', "-")),
                "add a variant for `{name}` to PageAction in src/cli/args/page_action.rs"
            );
        }
    }
}
