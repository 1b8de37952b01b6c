//! A session's commands, parsed from the JSON that a client sends.
//!
//! Only a missing `action` fails the parse. Any other fault is kept in the command as a
//! [`CommandRefusal`], since the client hears of it only after the browser has started, and
//! together with the page's notices. A field of the wrong type counts as left out.
//!
//! Page actions are not listed here: `Action` deserializes them, so a new one needs no change.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reply::CommandRefusal;
use crate::browser::SameSite;
use crate::types::action::{Action, ActionParseError, CaptureArea, Number, lenient_text};
use crate::types::error::{Error, Result};
use crate::types::text::cut;

const VIEWPORT_SIDES: RangeInclusive<u32> = 200..=4096;
/// The most characters of the deserializer's message that a client is shown.
const LONGEST_REASON: usize = 400;
/// Each field that takes a mark, with the field that takes a selector in its place.
const TARGET_FIELDS: [(&str, &str); 2] = [("mark", "selector"), ("to", "to_selector")];

/// Which set of commands an `action` belongs to. In MCP, each is a tool.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Browser,
    Capture,
    Storage,
}

/// A command as it is sent: `action` says what to do, and the other fields are its own.
pub type Arguments = Map<String, Value>;

pub(super) enum SessionCommand {
    Browser(BrowserCommand),
    Capture(CaptureCommand),
    Storage(StorageCommand),
}

pub(super) enum BrowserCommand {
    /// Starts the browser at `url`, or navigates if it has a page already.
    Open {
        url: Option<String>,
        navigate: PageAction,
    },
    Act(PageAction),
    Eval {
        script: String,
    },
    Resize {
        width: u32,
        height: u32,
    },
    Invalid(CommandRefusal),
}

pub(super) enum CaptureCommand {
    Listing,
    Console,
    Read(PageAction),
    MarkedScreenshot { file: Option<String> },
    Screenshot(Capture),
    Pdf(Capture),
    Invalid(CommandRefusal),
}

pub(super) enum StorageCommand {
    Save { file: String },
    Load { file: String },
    Cookies(ItemCommand, CookieAttributes),
    WebStorage(ItemCommand, WebStorage),
    Invalid(CommandRefusal),
}

pub(super) struct PageAction {
    pub targets: Targets,
    /// A fault in the action is reported after any in its targets.
    pub action: Result<Action, CommandRefusal>,
}

/// The controls that a command names. In its action, the selectors stand as marks 1 and 2.
#[derive(Default)]
pub(super) struct Targets {
    pub marks: Vec<u64>,
    pub selectors: Vec<String>,
}

/// A screenshot or a PDF.
pub(super) struct Capture {
    pub area: CaptureArea,
    pub targets: Targets,
    pub mark: Option<u64>,
    pub file: Option<String>,
}

/// What to do with a cookie or a storage item. A `name` or `value` that was left out is empty.
pub(super) struct ItemCommand {
    pub operation: Operation,
    pub name: String,
    pub value: String,
}

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Operation {
    Get,
    List,
    Set,
    Delete,
    Clear,
}

#[derive(Clone, Copy, strum::Display, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum WebStorage {
    Local,
    Session,
}

pub(super) struct CookieAttributes {
    pub domain: Option<String>,
    pub path: String,
    pub expires: Option<i64>,
    pub http_only: bool,
    pub secure: bool,
    pub same_site: Option<SameSite>,
}

impl SessionCommand {
    pub(super) fn parse(group: Group, arguments: &Arguments) -> Result<Self> {
        let Some(action) = text(arguments, "action") else {
            return Err(Error::Input("say in `action` what to do".into()));
        };
        Ok(match group {
            Group::Browser => Self::Browser(BrowserCommand::parse(action, arguments)),
            Group::Capture => Self::Capture(CaptureCommand::parse(action, arguments)),
            Group::Storage => Self::Storage(StorageCommand::parse(action, arguments)),
        })
    }

    /// The address at which it would start a browser.
    pub(super) fn url_to_open(&self) -> Option<&str> {
        match self {
            Self::Browser(BrowserCommand::Open { url, .. }) => url.as_deref(),
            Self::Browser(_) | Self::Capture(_) | Self::Storage(_) => None,
        }
    }
}

impl BrowserCommand {
    fn parse(action: &str, arguments: &Arguments) -> Self {
        match action {
            "open" | "navigate" => Self::Open {
                url: owned_text(arguments, "url"),
                navigate: PageAction::parse("navigate", arguments),
            },
            "eval" => Self::Eval {
                script: owned_text(arguments, "text").unwrap_or_default(),
            },
            "resize" => match (side(arguments, "width"), side(arguments, "height")) {
                (Some(width), Some(height)) => Self::Resize { width, height },
                _ => Self::Invalid(CommandRefusal::BadSize),
            },
            _ => Self::Act(PageAction::parse(action, arguments)),
        }
    }
}

impl CaptureCommand {
    fn parse(action: &str, arguments: &Arguments) -> Self {
        match action {
            "listing" => Self::Listing,
            "console" => Self::Console,
            "read" => Self::Read(PageAction::parse(action, arguments)),
            "screenshot" => Self::parse_screenshot(arguments),
            "pdf" => Self::Pdf(Capture::parse(CaptureArea::Pdf, arguments)),
            _ => Self::Invalid(CommandRefusal::UnknownCapture),
        }
    }

    fn parse_screenshot(arguments: &Arguments) -> Self {
        let full = flag(arguments, "full");
        if !flag(arguments, "marked") {
            let area = if full {
                CaptureArea::Page
            } else {
                CaptureArea::Viewport
            };
            return Self::Screenshot(Capture::parse(area, arguments));
        }
        if full || is_given(arguments, "mark") || is_given(arguments, "selector") {
            return Self::Invalid(CommandRefusal::MarkedBeyondViewport);
        }
        Self::MarkedScreenshot {
            file: owned_text(arguments, "file"),
        }
    }
}

impl StorageCommand {
    fn parse(action: &str, arguments: &Arguments) -> Self {
        let file = owned_text(arguments, "file");
        match action {
            "save" => Self::Save {
                file: file.unwrap_or_else(|| "state.json".into()),
            },
            "load" => match file {
                Some(file) => Self::Load { file },
                None => Self::Invalid(CommandRefusal::FileMissing),
            },
            _ => Self::parse_item(action, arguments).unwrap_or_else(Self::Invalid),
        }
    }

    fn parse_item(action: &str, arguments: &Arguments) -> Result<Self, CommandRefusal> {
        let value = arguments
            .get("value")
            .and_then(|value| lenient_text(value).ok());
        let item = ItemCommand {
            operation: action.parse().map_err(|_| CommandRefusal::UnknownStorage)?,
            name: owned_text(arguments, "name").unwrap_or_default(),
            value: value.unwrap_or_default(),
        };
        if item.operation.needs_name() && item.name.is_empty() {
            return Err(CommandRefusal::NameMissing);
        }
        match text(arguments, "area") {
            None | Some("cookies") => Ok(Self::Cookies(item, CookieAttributes::parse(arguments))),
            Some(area) => {
                let area = area.parse().map_err(|_| CommandRefusal::UnknownStorage)?;
                Ok(Self::WebStorage(item, area))
            }
        }
    }
}

impl PageAction {
    fn parse(kind: &str, arguments: &Arguments) -> Self {
        let mut fields = arguments.clone();
        let targets = Targets::extract(&mut fields);
        fields.insert("type".into(), kind.into());
        let action = match Action::from_json(fields) {
            Ok(action) if action.is_verdict() => Err(CommandRefusal::NoPageAction(kind.into())),
            Ok(action) => Ok(action),
            Err(why) => {
                let reason = match why {
                    ActionParseError::MissingMark => "missing field `mark` (or `selector`)".into(),
                    ActionParseError::Malformed(why) => why.to_string(),
                };
                Err(CommandRefusal::MalformedAction {
                    action: kind.into(),
                    reason: cut(&reason, LONGEST_REASON).into_owned(),
                })
            }
        };
        Self { targets, action }
    }
}

impl Targets {
    /// Reads the targets, and gives each selector the mark that it will have once it is found.
    fn extract(fields: &mut Arguments) -> Self {
        let mut targets = Self::default();
        for (mark_field, selector_field) in TARGET_FIELDS {
            if let Some(mark) = mark(fields, mark_field) {
                targets.marks.push(mark);
            }
            if let Some(selector) = owned_text(fields, selector_field) {
                targets.selectors.push(selector);
                fields.insert(mark_field.into(), targets.selectors.len().into());
            }
        }
        targets
    }
}

impl Capture {
    fn parse(area: CaptureArea, arguments: &Arguments) -> Self {
        let mut fields = arguments.clone();
        let targets = Targets::extract(&mut fields);
        Self {
            area,
            targets,
            mark: mark(&fields, "mark"),
            file: owned_text(&fields, "file"),
        }
    }
}

impl Operation {
    fn needs_name(self) -> bool {
        match self {
            Self::Get | Self::Set | Self::Delete => true,
            Self::List | Self::Clear => false,
        }
    }
}

impl CookieAttributes {
    fn parse(arguments: &Arguments) -> Self {
        let secure = flag(arguments, "secure");
        Self {
            domain: owned_text(arguments, "domain"),
            path: text(arguments, "path").unwrap_or("/").into(),
            expires: arguments.get("expires").and_then(Value::as_i64),
            http_only: flag(arguments, "http_only"),
            secure,
            same_site: text(arguments, "same_site").and_then(|name| SameSite::named(name, secure)),
        }
    }
}

/// An empty text counts as left out.
fn text<'a>(arguments: &'a Arguments, field: &str) -> Option<&'a str> {
    let text = arguments.get(field)?.as_str()?;
    (!text.is_empty()).then_some(text)
}

fn owned_text(arguments: &Arguments, field: &str) -> Option<String> {
    text(arguments, field).map(String::from)
}

fn flag(arguments: &Arguments, field: &str) -> bool {
    arguments.get(field) == Some(&Value::Bool(true))
}

fn is_given(arguments: &Arguments, field: &str) -> bool {
    arguments.get(field).is_some_and(|value| !value.is_null())
}

/// Mark 0 counts as left out.
fn mark(arguments: &Arguments, field: &str) -> Option<u64> {
    let Number(mark) = Number::deserialize(arguments.get(field)?).ok()?;
    (mark > 0).then_some(mark)
}

fn side(arguments: &Arguments, field: &str) -> Option<u32> {
    let pixels = u32::try_from(arguments.get(field)?.as_u64()?).ok()?;
    VIEWPORT_SIDES.contains(&pixels).then_some(pixels)
}
