//! Which requests may change a site: `--read-only`, `--confirm-writes` and `--allow-write`.
//!
//! A page says which of its requests an action caused, and may lie. That decides only whether a
//! person is asked: no write leaves that the user has not allowed, or whose action no one approved.

mod exceptions;
mod fields;
mod kinds;

use std::collections::{HashSet, VecDeque};
use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

use self::exceptions::Exception;
use super::Secrets;
use crate::sys::lock;
use crate::types::address::without_login;
use crate::types::denial::{Denial, WriteRefusal};
use crate::types::error::Result;
use crate::types::intercept::{Outgoing, Purpose, Verdict};
use crate::types::reporter::Masks;
use crate::types::text::cut;
use crate::types::traffic::is_safe_method;
use crate::types::write::{Approver, HeldWrite, WriteDecision};

const LONGEST_QUESTION: Duration = Duration::from_secs(3600);
/// How much later than a request its page's word on its cause may come.
const CAUSE_DELAY: Duration = Duration::from_millis(300);
/// A shorter text is in any request by chance.
const SHORTEST_TELLING_TEXT: usize = 4;
const MOST_REMEMBERED: usize = 200;
/// The page's log cuts addresses, so only their starts are compared.
const COMPARED_URL_CHARS: usize = 400;

/// As the user gave them.
#[derive(Clone, Default)]
pub(crate) struct WriteLimits {
    pub read_only: bool,
    /// Who is asked about each write, unless the run is read-only.
    pub approver: Option<Approver>,
    pub exceptions: Vec<String>,
}

impl WriteLimits {
    pub(crate) fn are_set(&self) -> bool {
        self.read_only || self.approver.is_some()
    }
}

/// The action that is under way, or was last.
#[derive(Clone, Default)]
pub(crate) struct Cause {
    pub page: String,
    pub description: String,
    /// What it types. Empty if nothing.
    pub typed: String,
    /// A person has done it, and need not be asked about it.
    pub by_person: bool,
    pub masks: Masks,
}

#[derive(Default)]
struct State {
    cause: Cause,
    /// It grows with each action.
    action: u64,
    is_under_way: bool,
    /// What was said of this action's first write, which holds for its others.
    decision: Option<Result<(), WriteRefusal>>,
    /// Why a write of this action was not sent.
    refusal: Option<Denial>,
    /// What has been typed, and was in no write that a person has decided on.
    unsaved_texts: VecDeque<String>,
    /// A person is signing in.
    is_handed_over: bool,
    approved_kinds: HashSet<String>,
    /// The kinds of the page's own writes that have been told as not sent.
    told_kinds: HashSet<String>,
    unsent_urls: VecDeque<String>,
    advice: Vec<String>,
    unanswered: Option<String>,
}

/// Why a write is worth a question.
#[derive(Clone, Copy)]
enum Occasion {
    /// The action of this number caused it.
    Action(u64),
    /// The page sends it by itself, with something that was typed.
    Autosave,
}

/// How many questions there have been, and whether the last one is open.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Questions {
    count: u64,
    pub is_open: bool,
}

pub(crate) struct WriteGuard {
    limits: WriteLimits,
    exceptions: Vec<Exception>,
    state: Mutex<State>,
    /// What pages have said of their requests: each address, and whether an action caused it.
    causes: watch::Sender<VecDeque<(String, bool)>>,
    questions: watch::Sender<Questions>,
    /// A person is asked one thing at a time.
    turn: tokio::sync::Mutex<()>,
}

fn compared(url: &str) -> String {
    let (address, _fragment) = url.split_once('#').unwrap_or((url, ""));
    address.chars().take(COMPARED_URL_CHARS).collect()
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.push_back(item);
    if list.len() > MOST_REMEMBERED {
        list.pop_front();
    }
}

impl WriteGuard {
    pub(super) fn new(limits: &WriteLimits) -> Result<Self> {
        let exceptions = limits
            .exceptions
            .iter()
            .map(|typed| Exception::parse(typed));
        Ok(Self {
            limits: limits.clone(),
            exceptions: exceptions.collect::<Result<_>>()?,
            state: Mutex::default(),
            causes: watch::Sender::default(),
            questions: watch::Sender::default(),
            turn: tokio::sync::Mutex::default(),
        })
    }

    pub(crate) fn is_on(&self) -> bool {
        self.limits.are_set()
    }

    /// What the models are told of it.
    pub(crate) fn briefing(&self) -> Option<String> {
        if !self.limits.read_only {
            let rule = "The user is asked before anything is sent that would change a site.";
            return self.is_on().then(|| rule.into());
        }
        let exceptions = match self.limits.exceptions.join(", ") {
            none if none.is_empty() => none,
            places => format!(", except to {places}"),
        };
        Some(format!(
            "This run is read-only: nothing is sent that would change a site, such as a POST{exceptions}."
        ))
    }

    /// It waits for the answer to an open question, which is about the action before.
    pub(crate) async fn begin_action(&self, cause: Cause) {
        self.until_answered().await;
        let mut state = lock(&self.state);
        if cause.typed.trim().chars().count() >= SHORTEST_TELLING_TEXT {
            remember(&mut state.unsaved_texts, cause.typed.trim().into());
        }
        state.cause = cause;
        state.action += 1;
        state.is_under_way = true;
        state.decision = None;
        state.refusal = None;
        self.causes.send_modify(VecDeque::clear);
    }

    /// Returns why a write of the action was not sent, if one was not.
    pub(crate) fn end_action(&self) -> Option<Denial> {
        let mut state = lock(&self.state);
        state.is_under_way = false;
        state.refusal.take()
    }

    pub(crate) fn set_handed_over(&self, is_handed_over: bool) {
        lock(&self.state).is_handed_over = is_handed_over;
    }

    pub(crate) fn questions(&self) -> Questions {
        *self.questions.borrow()
    }

    /// Ends when a question is open.
    pub(crate) async fn until_asking(&self) {
        let _ = self
            .questions
            .subscribe()
            .wait_for(|asked| asked.is_open)
            .await;
    }

    /// A question has a deadline of its own.
    pub(crate) async fn until_answered(&self) {
        let _ = self
            .questions
            .subscribe()
            .wait_for(|asked| !asked.is_open)
            .await;
    }

    /// False once a write of this action was refused.
    pub(crate) fn was_approved(&self) -> bool {
        !matches!(lock(&self.state).decision, Some(Err(_)))
    }

    /// Whether the last write to this address was kept back.
    pub(crate) fn kept_back(&self, url: &str) -> bool {
        lock(&self.state).unsent_urls.contains(&compared(url))
    }

    /// What the user has said on refusing a write.
    pub(crate) fn take_advice(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.state).advice)
    }

    /// Why the run cannot go on, once a write has found nobody to approve it.
    pub(crate) fn unanswered(&self) -> Option<String> {
        lock(&self.state).unanswered.clone()
    }

    pub(super) fn note_cause(&self, url: &str, by_action: bool) {
        self.causes
            .send_modify(|causes| remember(causes, (compared(url), by_action)));
    }

    pub(super) async fn judge(&self, request: &Outgoing, url: &Url, secrets: &Secrets) -> Verdict {
        if !self.is_on() || is_safe_method(&request.method) {
            return Verdict::Send;
        }
        let verdict = self.judge_write(request, url, secrets).await;
        let address = compared(&request.url);
        let unsent = &mut lock(&self.state).unsent_urls;
        unsent.retain(|known| *known != address);
        if verdict != Verdict::Send {
            remember(unsent, address);
        }
        verdict
    }

    async fn judge_write(&self, request: &Outgoing, url: &Url, secrets: &Secrets) -> Verdict {
        let is_excepted = self
            .exceptions
            .iter()
            .any(|exception| exception.covers(url));
        if is_excepted || kinds::is_graphql_query(request, url) || lock(&self.state).is_handed_over
        {
            return Verdict::Send;
        }
        if kinds::is_telemetry(request, url) {
            return Verdict::Drop(None);
        }
        let kind = kinds::kind_of(request, url);
        let denial = |why| Denial::Write {
            request: format!(
                "{} {}{}",
                request.method,
                url.authority(),
                cut(url.path(), 80)
            ),
            why,
        };
        let action = self.causing_action(request).await.map(Occasion::Action);
        let has_unsaved_text = || {
            lock(&self.state)
                .unsaved_texts
                .iter()
                .any(|text| fields::carries(request, text))
        };
        let Some(occasion) = action.or_else(|| has_unsaved_text().then_some(Occasion::Autosave))
        else {
            let why = if self.limits.read_only {
                WriteRefusal::ReadOnly
            } else {
                WriteRefusal::Unprompted
            };
            let mut state = lock(&self.state);
            if state.approved_kinds.contains(&kind) {
                return Verdict::Send;
            }
            let is_news = state.told_kinds.len() < MOST_REMEMBERED && state.told_kinds.insert(kind);
            return Verdict::Drop(is_news.then(|| denial(why)));
        };
        let Err(why) = self.decide(request, kind, occasion, secrets).await else {
            return Verdict::Send;
        };
        let denial = denial(why);
        let mut state = lock(&self.state);
        if action.is_some() && state.is_under_way && state.refusal.is_none() {
            state.refusal = Some(denial);
            return Verdict::Drop(None);
        }
        Verdict::Drop(Some(denial))
    }

    /// The number of the action that caused it. None for one that the page sends by itself.
    async fn causing_action(&self, request: &Outgoing) -> Option<u64> {
        let (action, is_under_way) = {
            let state = lock(&self.state);
            (state.action, state.is_under_way)
        };
        // A page that a click leads to may send a form on, as in a sign-in.
        if request.purpose == Purpose::Page && is_under_way {
            return Some(action);
        }
        let address = compared(&request.url);
        let is_its = |(url, _): &(String, bool)| *url == address;
        let mut causes = self.causes.subscribe();
        let _ = timeout(
            CAUSE_DELAY,
            causes.wait_for(|causes| causes.iter().any(is_its)),
        )
        .await
        .is_ok();
        let mut by_action = None;
        self.causes.send_modify(|causes| {
            let its = causes
                .iter()
                .position(is_its)
                .and_then(|at| causes.remove(at));
            by_action = its.map(|(_, by_action)| by_action);
        });
        // A worker says nothing of its requests.
        (action > 0 && by_action.unwrap_or(is_under_way)).then_some(action)
    }

    async fn decide(
        &self,
        request: &Outgoing,
        kind: String,
        occasion: Occasion,
        secrets: &Secrets,
    ) -> Result<(), WriteRefusal> {
        let Some(approver) = self
            .limits
            .approver
            .as_ref()
            .filter(|_| !self.limits.read_only)
        else {
            return Err(WriteRefusal::ReadOnly);
        };
        let _turn = self.turn.lock().await;
        if let Some(decision) = lock(&self.state).standing_decision(&kind, occasion) {
            return decision;
        }
        let mut cause = lock(&self.state).cause.clone();
        if let Occasion::Autosave = occasion {
            cause.description = "the page, to save what was typed,".into();
        }
        let mask = |text: &str| cause.masks.apply(&secrets.redact(text));
        let write = HeldWrite {
            page: mask(&cause.page),
            action: mask(&cause.description),
            method: request.method.clone(),
            url: cut(&mask(&without_login(&request.url)), 500).into(),
            fields: fields::fields_of(request, mask),
        };
        let summary = format!(
            "{} {}, which {} would send",
            write.method, write.url, write.action
        );

        self.questions.send_modify(|asked| {
            asked.count += 1;
            asked.is_open = true;
        });
        let answer = timeout(LONGEST_QUESTION, approver(write)).await;
        let mut state = lock(&self.state);
        let decision = state.take_in(answer.unwrap_or(WriteDecision::NoAnswer), kind, &summary);
        state
            .unsaved_texts
            .retain(|text| !fields::carries(request, text));
        if let Occasion::Action(_) = occasion {
            state.decision = Some(decision.clone());
        }
        self.questions.send_modify(|asked| asked.is_open = false);
        decision
    }
}

impl State {
    /// None if a person has to be asked.
    fn standing_decision(
        &self,
        kind: &str,
        occasion: Occasion,
    ) -> Option<Result<(), WriteRefusal>> {
        match occasion {
            // An approval of the next action is none of this write.
            Occasion::Action(action) if action != self.action => {
                Some(Err(WriteRefusal::Unprompted))
            }
            Occasion::Action(_) if self.decision.is_some() => self.decision.clone(),
            _ if self.cause.by_person || self.approved_kinds.contains(kind) => Some(Ok(())),
            _ => None,
        }
    }

    fn take_in(
        &mut self,
        answer: WriteDecision,
        kind: String,
        summary: &str,
    ) -> Result<(), WriteRefusal> {
        match answer {
            WriteDecision::Approve => Ok(()),
            WriteDecision::ApproveKind => {
                self.approved_kinds.insert(kind);
                Ok(())
            }
            WriteDecision::Refuse(words) => {
                let words = words.trim().to_owned();
                self.advice
                    .extend((!words.is_empty()).then(|| words.clone()));
                Err(WriteRefusal::Declined(words))
            }
            WriteDecision::NoAnswer => {
                self.unanswered = Some(format!("no one approved {summary}; it was not sent"));
                Err(WriteRefusal::NoOne)
            }
        }
    }
}
