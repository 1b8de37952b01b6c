//! Answers the calls of running code, within its limits, and keeps its report.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::call::{ActCall, BadCall, Call, Request, parse_url};
use super::emitter::{EmitError, Emitter};
use super::engine::{COMPUTING_TIME, Engine, Fault, Message, line_in};
use super::host::{CodeHost, Withheld};
use super::ledger::{Ledger, Trail, label_of};
use crate::browser::DialogKind;
use crate::page::query::{self, Cardinality};
use crate::page::refusal::Refusal;
use crate::runtime::perform::{ActionRequest, Actor, Performed, Picture};
use crate::types::action::Action;
use crate::types::code_report::{CodeReport, CodeStop};
use crate::types::data::emitted;
use crate::types::error::{Error, Result};
use crate::types::query::{Property, Query};
use crate::types::text::{cut, mend_surrogates, texts_in};

const MOST_ACTIONS: usize = 2_000;
const MOST_CALLS: usize = 200_000;
/// Within the time that a session's client waits for a command.
const LONGEST: Duration = Duration::from_secs(25 * 60);
/// In characters: what it logs, and what it returns.
const LONGEST_OUTPUT: usize = 6_000;
const MOST_NOTICES: usize = 6;

/// Why a call gets no value.
enum Failure {
    /// Nothing was done, and the code may catch it.
    Thrown(String),
    Stop(Stop),
    Fatal(Error),
}

/// What ends code however it tries to go on.
#[derive(derive_more::Display)]
enum Stop {
    #[display("{description} failed: {effect}")]
    ActionFailed {
        description: String,
        effect: String,
    },
    Withheld(Withheld),
    Emit(EmitError),
    Fault(Fault),
    #[display("one piece of code may do {MOST_ACTIONS} actions and {MOST_CALLS} calls")]
    TooMany,
    #[display("one piece of code may run for {} minutes", LONGEST.as_secs() / 60)]
    TooLong,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Thrown(match refusal {
            Refusal::DialogHidesTarget => {
                "a dialog is open; answer it with page.on(\"dialog\", (dialog) => dialog.accept())"
                    .into()
            }
            Refusal::Ambiguous { .. } => format!("{refusal}. Use exact: true, filter or nth"),
            _ => refusal.to_string(),
        })
    }
}

impl From<BadCall> for Failure {
    fn from(bad: BadCall) -> Self {
        Self::Thrown(bad.to_string())
    }
}

pub(super) struct Runner<'a> {
    host: &'a mut dyn CodeHost,
    code: &'a str,
    step: u32,
    ledger: Ledger,
    trail: Trail,
    emitter: Emitter,
    report: CodeReport,
    log: String,
    /// The errors that it was given, of which the last may be the one that ended it.
    thrown: Vec<String>,
    typed_secrets: Vec<String>,
    /// The line of its last call.
    line: Option<usize>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        host: &'a mut dyn CodeHost,
        code: &'a str,
        step: u32,
        ledger: Ledger,
    ) -> Self {
        Self {
            host,
            code,
            step,
            ledger,
            trail: Trail::default(),
            emitter: Emitter::default(),
            report: CodeReport::default(),
            log: String::new(),
            thrown: Vec::new(),
            typed_secrets: Vec::new(),
            line: None,
        }
    }

    /// Returns its report, and the names of the secrets that it typed.
    pub(super) async fn run(mut self) -> Result<(CodeReport, Vec<String>)> {
        let ending = self.answer_calls().await?;
        self.finish(ending);
        Ok((self.report, self.typed_secrets))
    }

    /// Returns what the code returned, in JSON.
    async fn answer_calls(&mut self) -> Result<Result<String, Stop>> {
        let began = Instant::now();
        let mut engine = Engine::start(self.code, COMPUTING_TIME);
        for _ in 0..MOST_CALLS {
            let request = match engine.next().await {
                Message::Call(request) => request,
                Message::Ended(ending) => return Ok(ending.map_err(Stop::Fault)),
            };
            if began.elapsed() > LONGEST {
                return Ok(Err(Stop::TooLong));
            }
            let answer = match self.answer(&request).await {
                Ok(value) => json!({ "value": value }),
                Err(Failure::Thrown(error)) => {
                    let error = self.host.parts().page.redact(&error);
                    self.thrown.push(cut(&error, 300).into());
                    json!({ "error": error })
                }
                Err(Failure::Stop(stop)) => return Ok(Err(stop)),
                Err(Failure::Fatal(error)) => return Err(error),
            };
            engine.answer(answer.to_string());
        }
        Ok(Err(Stop::TooMany))
    }

    async fn answer(&mut self, json: &str) -> Result<Value, Failure> {
        let request = Request::parse(json)?;
        self.line = line_in(&request.stack).or(self.line);
        let patience = request.patience();
        let mut parts = self.host.parts();
        Ok(match request.call {
            Call::Act(call) => self.act(&call, patience).await?,
            Call::Read {
                query,
                property,
                name,
                of,
            } => self.read(&query, (property, &name), of, patience).await?,
            Call::Count { query } => {
                self.report.has_read = true;
                query::count(parts.page, &query).await??.into()
            }
            Call::WaitFor { query, state } => {
                query::wait_for(parts.page, &query, state, patience).await??;
                Value::Null
            }
            Call::Focus { query } => {
                self.focus(&query, patience).await?;
                Value::Null
            }
            Call::Show { query } => {
                query::locate(parts.page, &[query], patience).await??;
                Value::Null
            }
            Call::Url => parts.page.url().into(),
            Call::Title => parts.page.snapshot(false).await?.title.clone().into(),
            Call::Responses => {
                let responses = Value::from(query::responses(parts.page).await??);
                self.add_reading(&format!("{responses:#}"));
                self.guard(&responses);
                responses
            }
            Call::Tables => {
                self.report.has_read = true;
                let copied = parts.tables.iter().filter(|table| !table.emitted);
                copied
                    .map(|table| Value::from(table.rows.clone()))
                    .collect()
            }
            Call::Emit { row } => {
                let emitted = self.emitter.emit(&mut parts, row);
                emitted.map_err(|why| Failure::Stop(Stop::Emit(why)))?;
                Value::Null
            }
            Call::ClearEmitted => {
                self.emitter.clear(&mut parts);
                Value::Null
            }
            Call::Log { text } => {
                if self.log.len() <= LONGEST_OUTPUT * 4 {
                    self.log.extend([&*cut(&text, LONGEST_OUTPUT), "\n"]);
                }
                Value::Null
            }
            Call::ParseUrl { url, base } => parse_url(&url, base.as_deref())
                .map_err(|why| Failure::Thrown(format!("it is no URL: {why}")))?,
        })
    }

    fn add_reading(&mut self, text: &str) {
        self.report.has_read = true;
        let url = self.host.parts().page.url();
        self.host.add_reading(&url, text);
    }

    /// What code has read is private as what is shown is, hidden text and attributes too.
    fn guard(&mut self, read: &Value) {
        let parts = self.host.parts();
        parts
            .session
            .policy
            .privacy
            .read(&parts.page.url(), || texts_in([read]));
    }

    async fn read(
        &mut self,
        query: &Query,
        property: (Property, &str),
        cardinality: Cardinality,
        patience: Duration,
    ) -> Result<Value, Failure> {
        let page = self.host.parts().page;
        let values = query::read(page, query, property, cardinality, patience).await??;
        let shown = values.iter().filter(|read| read.shown);
        let texts: Vec<_> = shown.filter_map(|read| read.value.as_str()).collect();
        self.add_reading(&texts.join("\n"));
        let values = values.into_iter().map(|read| read.value).collect();
        self.guard(&values);
        Ok(values)
    }

    async fn focus(&mut self, query: &Query, patience: Duration) -> Result<(), Failure> {
        let page = self.host.parts().page;
        let focus = (Property::Focus, "");
        let focused = query::read(page, query, focus, Cardinality::One, patience).await??;
        if focused.iter().any(|focused| focused.value == true) {
            return Ok(());
        }
        Err(Refusal::NotFocusable(query.words.clone()).into())
    }

    async fn act(&mut self, call: &ActCall, patience: Duration) -> Result<Value, Failure> {
        let mut action = call.action()?;
        if self.report.actions >= MOST_ACTIONS {
            return Err(Failure::Stop(Stop::TooMany));
        }
        let queries = match &call.focus {
            Some(focus) => std::slice::from_ref(focus),
            None => &call.targets,
        };
        let page = self.host.parts().page;
        let located = query::locate(page, queries, patience).await??;
        let url = page.url();
        if let Some(focus) = &call.focus {
            self.focus(focus, patience).await?;
        }

        let target = queries
            .first()
            .map(|query| (query.words.as_str(), &located));
        let mut key = self.trail.key_of(url, &action, target);
        if let Some(done) = key.take_if(|key| self.ledger.take(key)) {
            self.report.skipped.push(label_of(&done));
            self.trail.follow(&action, true, false);
            // A question has to get some answer.
            let Action::Dialog { accept, .. } = &mut action else {
                return Ok(self.page_state());
            };
            *accept = false;
        }
        let request = ActionRequest {
            action: &action,
            shown: &located.snapshot,
            step: self.step,
            actor: Actor::Code(key.as_ref()),
            picture: Picture::None,
        };
        let done = self.host.perform(request).await?;
        let done = done.map_err(|withheld| Failure::Stop(Stop::Withheld(withheld)))?;
        self.trail
            .follow(&action, done.result.wrote, done.result.trace.typed_password);
        if done.result.wrote {
            let label = key
                .as_ref()
                .map_or_else(|| done.description.clone(), label_of);
            self.report.writes.push(label);
        }
        self.take_in(done)?;
        Ok(self.page_state())
    }

    fn take_in(
        &mut self,
        Performed {
            description,
            result,
        }: Performed,
    ) -> Result<(), Failure> {
        self.report.actions += 1;
        for name in &result.trace.typed_secrets {
            if !self.typed_secrets.contains(name) {
                self.typed_secrets.push(name.clone());
            }
        }
        if !result.is_ok() || result.has_failed_write() {
            let effect = result.text;
            return Err(Failure::Stop(Stop::ActionFailed {
                description,
                effect,
            }));
        }
        for notice in result.notices() {
            let words = self.host.parts().page.redact(&notice.to_string());
            if self.report.notices.len() < MOST_NOTICES && !self.report.notices.contains(&words) {
                self.report.notices.push(words);
            }
        }
        self.report.last_action = Some(format!("{description} -> {}", result.text));
        Ok(())
    }

    /// What an action returns to the prelude.
    fn page_state(&mut self) -> Value {
        let page = self.host.parts().page;
        let snapshot = page.last_snapshot();
        let dialog = snapshot.dialog.as_ref().map(|dialog| {
            let kind = if dialog.kind == DialogKind::Prompt {
                "prompt"
            } else {
                "confirm"
            };
            json!({ "kind": kind, "message": dialog.message })
        });
        json!({ "status": snapshot.status, "dialog": dialog })
    }

    fn finish(&mut self, ending: Result<String, Stop>) {
        let parts = self.host.parts();
        let report = &mut self.report;
        match ending {
            Ok(json) => {
                // JSON that is nested too deeply to be read is told as it is written.
                report.returned =
                    serde_json::from_str(&mend_surrogates(&json)).unwrap_or(json.into());
                if !self.emitter.rows.is_empty() {
                    emitted::finish(parts.tables);
                }
            }
            Err(stop) => {
                let line = match &stop {
                    Stop::Fault(Fault::Threw { line, .. }) => {
                        self.thrown.pop();
                        line.or(self.line)
                    }
                    Stop::Fault(_) => None,
                    _ => self.line,
                };
                let with_text = |number: usize| {
                    let text = self.code.lines().nth(number.checked_sub(1)?)?;
                    Some((number, cut(text.trim(), 200).into()))
                };
                report.stop = Some(CodeStop {
                    line: line.and_then(with_text),
                    cause: parts.page.redact(&stop.to_string()),
                });
            }
        }
        let returned = match &report.returned {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let output = [&self.log, &returned].map(|text| cut(text.trim(), LONGEST_OUTPUT));
        report.output = parts.page.redact(output.join("\n").trim());
        report.caught = self
            .thrown
            .first()
            .map(|first| (self.thrown.len(), first.clone()));
        report.emitted = std::mem::take(&mut self.emitter.rows);
        report.emitted_in_all = emitted::rows(parts.tables).len();
    }
}
