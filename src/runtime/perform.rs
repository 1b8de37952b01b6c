//! One action from its intent to its record. Agents, people, replays and sessions all act through
//! it.
//!
//! The intent is committed before anything is done, so that after a crash the action is known to
//! be in doubt. A password that was typed is never written to the journal or told to a listener.
//! On a forbidden page the only actions are those that leave it.

use async_trait::async_trait;
use futures_util::future::{join_all, join4};

use super::browser_session::BrowserSession;
use super::passwords::PasswordIdentity;
use crate::page::effect::{ActionResult, Report};
use crate::page::refusal::Refusal;
use crate::page::{Page, PageSnapshot, actions, locate, way};
use crate::policy::{Cause, has_placeholder};
use crate::storage::recording::Step;
use crate::storage::recording::placeholders::names_in;
use crate::types::action::{Action, ActionKey, ActionKind};
use crate::types::circumstances::Circumstances;
use crate::types::denial::Denial;
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::expected_effect::ExpectedEffect;
use crate::types::journal::{Intent, JournalEntry, StoredKind};
use crate::types::locator::Locator;
use crate::types::record_key::RecordKey;
use crate::types::reporter::JournalSink;

#[derive(Clone, Copy)]
pub(crate) struct ActionRequest<'a> {
    pub action: &'a Action,
    /// The snapshot whose marks it names.
    pub shown: &'a PageSnapshot,
    pub step: u32,
    pub actor: Actor<'a>,
    pub picture: Picture,
}

/// Who chose an action.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Actor<'a> {
    /// A model, a recording or a session's client.
    Agent,
    Person,
    /// With a key if it must not be done twice. A recording keeps the code, and not its actions.
    Code(Option<&'a RecordKey>),
}

/// What becomes of a screenshot after the action.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Picture {
    None,
    Taken,
    /// No request to a model will bring it into the journal, so the action's entry does.
    Kept,
}

/// Carries out the actions that take more than a page: a model, or a handler of the user's.
#[async_trait]
pub(crate) trait Delegate: Send {
    /// The action as it was carried out in the end, with its result. None leaves it to the page.
    async fn perform(
        &mut self,
        page: &mut Page,
        request: ActionRequest<'_>,
    ) -> Result<Option<(Action, ActionResult)>>;
}

/// For a caller that has no model.
pub(crate) struct NoDelegate;

#[async_trait]
impl Delegate for NoDelegate {
    async fn perform(
        &mut self,
        _: &mut Page,
        _: ActionRequest<'_>,
    ) -> Result<Option<(Action, ActionResult)>> {
        Ok(None)
    }
}

pub(crate) struct Performed {
    /// The action in words, as the model is told it.
    pub description: String,
    pub result: ActionResult,
}

impl<'a> ActionRequest<'a> {
    /// With the action that a person has approved, which may be another.
    pub(crate) fn approved_as(self, action: &'a Action) -> Self {
        let actor = if action == self.action {
            self.actor
        } else {
            Actor::Person
        };
        Self {
            action,
            actor,
            ..self
        }
    }

    pub(crate) fn description(&self) -> String {
        self.action.describe(|mark| self.shown.name_of(mark))
    }

    /// Whether a text is a password is known only once it is typed.
    fn description_without_text(&self) -> String {
        match (self.plain_text(), self.action.marks().next()) {
            (Some(_), Some(mark)) => format!("typing into {}", self.shown.name_of(mark)),
            (Some(_), None) => "typing".into(),
            (None, _) => self.description(),
        }
    }

    pub(crate) fn key(&self) -> ActionKey {
        self.action.key(|mark| self.shown.key_of(mark))
    }

    fn is_by_person(&self) -> bool {
        self.actor == Actor::Person
    }

    fn is_in_code(&self) -> bool {
        matches!(self.actor, Actor::Code(_))
    }

    fn typed_text(&self) -> Option<&str> {
        match self.action {
            Action::Fill { text, .. } | Action::Type { text } => Some(text),
            _ => None,
        }
    }

    /// What it types, unless that is a declared secret.
    fn plain_text(&self) -> Option<&str> {
        self.typed_text()
            .filter(|text| !text.is_empty() && !has_placeholder(text))
    }

    fn intent(&self) -> Intent {
        // Whether a text is a password is known only once it is typed.
        let may_be_password = self.plain_text().is_some();
        let is_code = self.is_in_code() || self.action.kind() == ActionKind::RunCode;
        let is_step = !may_be_password && !self.action.spec().only_looks && !is_code;
        let bare_step = || {
            let locators = self
                .action
                .marks()
                .map(|mark| locate::bare_locator(self.shown, mark));
            Step::new(self.action, locators, ExpectedEffect::default()).to_json()
        };
        Intent {
            step: self.step,
            kind: StoredKind::Known(self.action.kind()),
            description: (!may_be_password).then(|| self.description()),
            recorded: is_step.then(bare_step),
            key: is_step.then(|| self.key()),
            record: match self.actor {
                Actor::Code(record) => record.cloned(),
                Actor::Agent | Actor::Person => None,
            },
        }
    }

    fn event(&self, result: &ActionResult) -> Event {
        Event::Acted {
            step: self.step,
            action: self.action.to_json(),
            description: self.description(),
            ok: result.is_ok(),
            effect: result.text.clone(),
            phases: result.phases,
            by_person: self.is_by_person(),
            in_code: self.is_in_code(),
        }
    }
}

impl BrowserSession {
    pub(crate) async fn perform(
        &mut self,
        page: &mut Page,
        request: ActionRequest<'_>,
        delegate: &mut dyn Delegate,
    ) -> Result<Performed> {
        self.check_login().await;
        self.record_intent(request).await?;
        let cause = Cause {
            page: page.url(),
            description: request.description_without_text(),
            typed: match request.action {
                Action::Edit { new, .. } => new.clone(),
                _ => request.plain_text().unwrap_or_default().into(),
            },
            by_person: request.is_by_person(),
            masks: self.reporter.masks.clone(),
        };
        self.policy.writes.begin_action(cause).await;
        if !can_leave_page(request.action)
            && let Err(denial) = page.check_allowed().await
        {
            return self
                .record_result(page, request, denied(denial), Vec::new())
                .await;
        }
        if let Some((action, result)) = delegate.perform(page, request).await? {
            let request = ActionRequest {
                action: &action,
                ..request
            };
            return self.record_result(page, request, result, Vec::new()).await;
        }
        // Locators are asked for beside the action, and only if there is a journal to keep them.
        let mut locators = Vec::new();
        let mut points = [None, None];
        if self.journal.is_some() && !request.is_in_code() {
            points = request.action.points();
            locators.extend(
                request
                    .action
                    .marks()
                    .map(|mark| locate::locator(page, request.shown, mark)),
            );
        }
        let [at, to_at] = points.map(|point| way::anchor(page, point));
        // Boxed, since an unoptimised build has copies of it on the stack in every caller.
        let acting = Box::pin(actions::act(
            page,
            request.action,
            request.shown,
            request.picture != Picture::None,
        ));
        let acting = self.storage_state.following_cookies(&*self.browser, acting);
        let (locators, at, to_at, result) = join4(join_all(locators), at, to_at, acting).await;
        let mut result = result?;
        result.circumstances.at = at;
        result.circumstances.to_at = to_at;
        self.record_result(page, request, result, locators).await
    }

    pub(super) async fn record_intent(&self, request: ActionRequest<'_>) -> Result<()> {
        let Some(journal) = &self.journal else {
            return Ok(());
        };
        journal.add(JournalEntry::Intent(request.intent()), None);
        journal.flush().await
    }

    /// Saves the login, tells the listeners, and writes the journal.
    pub(super) async fn record_result(
        &mut self,
        page: &Page,
        request: ActionRequest<'_>,
        result: ActionResult,
        locators: Vec<Option<Locator>>,
    ) -> Result<Performed> {
        let mut result = unless_forbidden(page, request.action, result).await;
        let password = self.name_password(request, &result);
        if let Some(text) = request.typed_text() {
            let declared = names_in(text).filter(|name| self.policy.secrets.declares(name));
            let names = declared.map(String::from).chain(password.clone());
            result.trace.typed_secrets = names.collect();
        }
        log(request, &result);
        if result.trace.typed_password {
            self.note_sign_in(page);
        }
        self.guard_what_was_read(page, &result);
        self.save_login(page).await;

        let action = repeatable_form(request.action, &result, password.as_deref());
        let repeatable = ActionRequest {
            action: &action,
            ..request
        };
        // A model knows its own words best. A person's go to the model, which must not get their
        // password.
        let told = if request.is_by_person() {
            repeatable
        } else {
            request
        };
        let public = if password.is_some() { repeatable } else { told };
        let event = public.event(&result);
        self.reporter.broadcast(&event);

        if let Some(journal) = &self.journal {
            let mut entry = JournalEntry::of(&event).unwrap_or_default();
            if let JournalEntry::Acted(acted) = &mut entry {
                let did_its_part = result.is_ok() || result.expected.stops_at > 0;
                if request.is_in_code() {
                    acted.wrote = result.wrote;
                } else if did_its_part || result.is_unmet() {
                    acted.recorded = Some(self.recorded_step(repeatable, &result, locators));
                    acted.circumstances = self.masked_circumstances(&result);
                }
            }
            let picture = match request.picture {
                Picture::Kept => page.last_snapshot().jpeg().await?,
                Picture::None | Picture::Taken => None,
            };
            journal.add(entry, picture);
        }
        Ok(Performed {
            description: told.description(),
            result,
        })
    }

    /// If the action typed a password that was not declared, the name that stands for it from now
    /// on.
    fn name_password(
        &mut self,
        request: ActionRequest<'_>,
        result: &ActionResult,
    ) -> Option<String> {
        let text = request.plain_text()?;
        let into_password_field = request
            .action
            .marks()
            .any(|mark| request.shown.is_password_field(mark));
        if !result.trace.typed_password && !into_password_field {
            return None;
        }
        // A person's keys come one by one, so it is their field that tells one password from
        // another.
        if request.is_by_person() && matches!(request.action, Action::Type { .. }) {
            let field = result.report().and_then(Report::typed_field);
            let identity = PasswordIdentity::Field(field.cloned());
            return Some(self.passwords.add(identity, text, &self.reporter));
        }
        let identity = PasswordIdentity::Text(text.into());
        let name = self.passwords.add(identity, text, &self.reporter);
        if let Some(journal) = &self.journal {
            journal.hide(text.into(), name.clone());
        }
        Some(name)
    }

    fn masked_circumstances(&self, result: &ActionResult) -> Option<Box<Circumstances>> {
        let mut json = serde_json::json!(result.circumstances);
        json["typed_password"] = result.trace.typed_password.into();
        self.policy.secrets.redact_json(&mut json);
        serde_json::from_value(json).ok()
    }

    fn recorded_step(
        &self,
        request: ActionRequest<'_>,
        result: &ActionResult,
        locators: Vec<Option<Locator>>,
    ) -> serde_json::Value {
        let secrets = &self.policy.secrets;
        let mut step = Step::new(request.action, locators, result.expected.clone());
        step.one_time = request
            .typed_text()
            .is_some_and(|text| secrets.has_one_time_code(text));
        if let Action::RunCode { code } = request.action {
            // A password that the code typed has its name by now.
            step.action["code"] = self.reporter.masked(code).into();
            step.typed_secrets.clone_from(&result.trace.typed_secrets);
        }
        let mut json = step.to_json();
        secrets.redact_json(&mut json);
        json
    }
}

fn can_leave_page(action: &Action) -> bool {
    matches!(
        action,
        Action::Navigate { .. }
            | Action::Back
            | Action::Forward
            | Action::SwitchTab { .. }
            | Action::CloseTab { .. }
            | Action::Dialog { .. }
    )
}

fn denied(denial: Denial) -> ActionResult {
    ActionResult::off_page(Err(Refusal::Denied(denial)))
}

/// Withholds what an action has read if the tab came to a forbidden page meanwhile.
async fn unless_forbidden(page: &Page, action: &Action, result: ActionResult) -> ActionResult {
    let reads = action.spec().only_looks || matches!(action, Action::Extract(_));
    if reads
        && !can_leave_page(action)
        && let Err(denial) = page.check_allowed().await
    {
        return result.overruled(Refusal::Denied(denial));
    }
    result
}

/// The action as a replay should do it: with a password's name, an option's whole label, or a whole
/// address.
fn repeatable_form(action: &Action, result: &ActionResult, password: Option<&str>) -> Action {
    let mut action = action.clone();
    match &mut action {
        Action::Fill { text, .. } | Action::Type { text } if let Some(name) = password => {
            *text = format!("${{{name}}}")
        }
        Action::Select { option, .. }
            if let Some(label) = result.report().and_then(Report::chosen_option) =>
        {
            *option = label.into()
        }
        Action::Navigate { url } if let Some(address) = &result.trace.address => {
            url.clone_from(address)
        }
        _ => {}
    }
    action
}

/// Neither the arguments nor the effect: either may hold a password that no one has declared.
fn log(request: ActionRequest<'_>, result: &ActionResult) {
    tracing::info!(
        step = request.step,
        action = request.action.kind().name(),
        marks = ?request.action.marks().collect::<Vec<_>>(),
        ok = result.is_ok(),
        act_ms = result.phases.act.as_millis(),
        wait_ms = result.phases.wait.as_millis(),
        snapshot_ms = result.phases.look.as_millis(),
        "acted"
    );
}
