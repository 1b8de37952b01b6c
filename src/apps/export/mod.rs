//! A recording as a test script for another framework.

mod cypress;
mod playwright;
mod selenium;

use std::str::FromStr;

use serde_json::json;

use crate::browser::Key;
use crate::storage::recording::{Recording, Step};
use crate::types::action::Action;
use crate::types::error::{Error, Result};
use crate::types::expected_effect::ExpectedEffect;
use crate::types::locator::Locator;
use crate::types::text::{cut, one_line, quote};

/// What a recording can be written as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Playwright,
    PlaywrightPython,
    Cypress,
    Selenium,
    Json,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "playwright" => Self::Playwright,
            "playwright-python" => Self::PlaywrightPython,
            "cypress" => Self::Cypress,
            "selenium" => Self::Selenium,
            "json" => Self::Json,
            _ => {
                return Err(Error::Input(
                    "choose playwright, playwright-python, cypress, selenium or json".into(),
                ));
            }
        })
    }
}

/// A step with what a script has to know of the next one.
struct Line<'a> {
    action: &'a Action,
    step: &'a Step,
    /// The answer to the dialog that it opens: whether to accept, and the text.
    answer: Option<(bool, Option<&'a str>)>,
}

/// The statements of a step, or why the framework cannot do it.
type Statements = Result<Vec<String>, &'static str>;

trait Framework {
    /// The script, with `summary`, `title`, `url` and `steps`. A helper is there only if the steps use it.
    fn template(&self) -> &'static str;
    fn is_python(&self) -> bool;
    fn statements(&self, line: &Line) -> Statements;
}

/// A string literal, in TypeScript and in Python alike.
fn literal(text: &str) -> String {
    let unseen = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
    };
    quote(text)
        .chars()
        .map(|c| {
            if unseen(c) {
                format!("\\u{:04x}", c as u32)
            } else {
                c.into()
            }
        })
        .collect()
}

/// An expression for a text to be typed, with its secrets taken from the environment.
fn typed(text: &str, step: &Step) -> String {
    let mut parts = Vec::new();
    let mut rest = text;
    for name in step.secrets() {
        let Some((before, after)) = rest.split_once(&format!("${{{name}}}")) else {
            continue;
        };
        parts.extend(
            (!before.is_empty())
                .then(|| literal(before))
                .into_iter()
                .chain([format!("secret({})", literal(name))]),
        );
        rest = after;
    }
    parts.extend((!rest.is_empty() || parts.is_empty()).then(|| literal(rest)));
    parts.join(" + ")
}

fn escaped(text: &str) -> String {
    text.chars()
        .map(|c| {
            if r"\^$.|?*+()[]{}".contains(c) {
                format!("\\{c}")
            } else {
                c.into()
            }
        })
        .collect()
}

/// A pattern for an address with this path, whatever ids it has.
fn path_pattern(path: &str) -> String {
    let varies =
        |part: &str| ExpectedEffect::varies(part) || part.contains(|c: char| !c.is_ascii_graphic());
    let parts: Vec<_> = path
        .trim_end_matches('/')
        .split('/')
        .map(|part| {
            if varies(part) {
                "[^/]+".into()
            } else {
                escaped(part)
            }
        })
        .collect();
    literal(&format!("//[^/]*{}/?([?#]|$)", parts.join("/")))
}

fn key_names(keys: &str) -> Result<Vec<String>, &'static str> {
    Ok(Key::chord(keys)
        .map_err(|_| "it names no key")?
        .into_iter()
        .map(|key| key.key)
        .collect())
}

/// How a tester would name a control, from the best way to the last resort.
enum Handle<'a> {
    /// By role and name: within a row, with its selector and text, or else the nth of its kind.
    Role {
        row: Option<(&'a str, &'a str)>,
        nth: Option<usize>,
    },
    Label,
    Css(String),
}

fn handle(locator: &Locator) -> Result<Handle<'_>, &'static str> {
    let Locator {
        attributes,
        duplicates,
        row,
        row_selector,
        test_selector,
        ..
    } = locator;
    let row = Some((row_selector.as_str(), row.as_str()))
        .filter(|_| !row_selector.is_empty() && *duplicates > 0);
    Ok(match () {
        () if !locator.patch.is_empty() => {
            return Err("its control is only drawn, and is found by its picture");
        }
        () if locator.closed => return Err("its control is in a closed shadow root"),
        () if locator.accessible
            && *duplicates == 0
            && locator.tag == "input"
            && (attributes.label == attributes.name || locator.role == "file") =>
        {
            Handle::Label
        }
        () if locator.accessible && (*duplicates == 0 || row.is_some()) => {
            Handle::Role { row, nth: None }
        }
        () if !test_selector.is_empty() => {
            Handle::Css(format!("[{test_selector}={}]", quote(&attributes.test_id)))
        }
        () if locator.accessible || locator.path.is_empty() => Handle::Role {
            row: None,
            nth: Some(locator.nth).filter(|_| *duplicates > 0),
        },
        () => Handle::Css(locator.path.last().cloned().unwrap_or_default()),
    })
}

/// The selectors of the shadow roots' hosts around a control.
fn hosts(locator: &Locator) -> &[String] {
    locator.path.split_last().map_or(&[], |(_, hosts)| hosts)
}

fn statements(framework: &dyn Framework, line: &Line) -> Statements {
    match line.action {
        _ if line.step.one_time => {
            Err("it types a one-time code, which has to be worked out from its seed")
        }
        Action::Extract(_) => Err("browse-url itself copies the rows; use `browse-url replay`"),
        Action::Dialog { .. } if line.step.effect.dialog => Err("it leads to a second dialog"),
        Action::AskVideo { .. } => Err("it needs a model"),
        // A reading leaves the page alone, and a dialog is answered by the step that opens it.
        Action::Read { .. } | Action::Zoom { .. } | Action::Dialog { .. } => Ok(Vec::new()),
        Action::Wait { text, .. } if text.as_ref().is_none_or(|text| text.trim().is_empty()) => {
            Ok(Vec::new())
        }
        _ => framework.statements(line),
    }
}

impl Format {
    /// The name of a run's file, as the framework's runner looks for it.
    pub fn file_name(self, run: &str) -> (String, &'static str) {
        match self {
            Self::Playwright => (run.into(), "spec.ts"),
            Self::Cypress => (run.into(), "cy.ts"),
            Self::PlaywrightPython | Self::Selenium => {
                (format!("test_{}", run.replace('-', "_")), "py")
            }
            Self::Json => (run.into(), "json"),
        }
    }

    pub fn write(self, recording: &Recording) -> Result<String> {
        let framework: &dyn Framework = match self {
            Self::Json => return Ok(recording.to_text()),
            Self::Playwright => &playwright::Playwright { python: false },
            Self::PlaywrightPython => &playwright::Playwright { python: true },
            Self::Cypress => &cypress::Cypress,
            Self::Selenium => &selenium::Selenium,
        };
        let (comment, indent) = if framework.is_python() {
            ("#", "    ")
        } else {
            ("//", "  ")
        };
        let remark = |words: &str| {
            format!(
                "{comment} {}",
                cut(&one_line(words), 300).replace(|c| ('\u{202a}'..='\u{202e}').contains(&c), "")
            )
        };
        let steps = recording.resolved()?;
        let mut summary = vec![remark(&format!("Task: {}", recording.task)), comment.into()];
        let mut body = String::new();
        for (at, (action, step)) in steps.iter().enumerate() {
            let answer = match steps.get(at + 1) {
                Some((Action::Dialog { accept, text }, _)) => Some((*accept, text.as_deref())),
                _ => None,
            };
            summary.push(remark(&format!("{}. {}", at + 1, step.words(action))));
            let written = statements(
                framework,
                &Line {
                    action,
                    step,
                    answer,
                },
            )
            .unwrap_or_else(|why| {
                let why = literal(&format!(
                    "Step {} cannot be done by this script: {why}",
                    at + 1
                ));
                vec![if framework.is_python() {
                    format!("raise NotImplementedError({why})")
                } else {
                    format!("unsupported({why});")
                }]
            });
            body.extend(
                written
                    .iter()
                    .map(|statement| format!("\n{indent}{statement}")),
            );
        }
        let title = literal(&cut(&one_line(&recording.task), 100));
        let url = literal(&recording.start_url);
        let values = json!({ "summary": summary.join("\n"), "title": title, "url": url, "steps": body.trim_start_matches('\n') });
        // A tag's line leaves nothing behind. The values are code already, so the template's name asks for no escaping.
        let template = framework.template().replace("%}\n", "%}");
        let script = minijinja::Environment::new().render_named_str(
            "script",
            &template,
            minijinja::value::Serde(values),
        );
        script
            .map(|script| script.trim_end().to_owned() + "\n")
            .map_err(|why| Error::Input(format!("the script cannot be written: {why}")))
    }
}
