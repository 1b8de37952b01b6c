//! One action from its intent to its record. Agents, people, replays and sessions all act through it.

use futures_util::future::{join, join_all};
use serde_json::json;

use crate::page::{ActionOutput, ActionResult, Page, PageSnapshot};
use crate::runtime::browser_session::BrowserSession;
use crate::storage::recording::{PASSWORD, Step};
use crate::types::action::Action;
use crate::types::error::Result;
use crate::types::event::{Event, Record};
use crate::types::locator::Locator;

#[derive(Clone, Copy)]
pub(crate) struct ActionRequest<'a> {
    pub action: &'a Action,
    /// The view whose marks it names.
    pub shown: &'a PageSnapshot,
    pub step: u32,
    pub by_person: bool,
    pub picture: Picture,
}

/// What becomes of a screenshot after the action.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Picture {
    None,
    Taken,
    /// No request to a model will bring it into the record, so the action's entry does.
    Kept,
}

impl ActionRequest<'_> {
    pub(crate) fn description(&self) -> String {
        self.action.describe(|mark| self.shown.name_of(mark))
    }

    /// What it types, unless that is a declared secret.
    fn plain_text(&self) -> Option<&str> {
        match self.action {
            Action::Fill { text, .. } | Action::Type { text }
                if !text.is_empty() && !text.contains("${") =>
            {
                Some(text)
            }
            _ => None,
        }
    }

    fn typing(&self, secret: &str) -> Action {
        match self.action {
            Action::Fill { mark, .. } => Action::Fill {
                mark: *mark,
                text: format!("${{{secret}}}"),
            },
            _ => Action::Type {
                text: format!("${{{secret}}}"),
            },
        }
    }
}

impl BrowserSession {
    /// Returns the action in words, and its effect.
    pub(crate) async fn perform(
        &mut self,
        page: &mut Page,
        request: ActionRequest<'_>,
    ) -> Result<(String, ActionResult)> {
        self.record_intent(request).await?;
        let locators = request
            .action
            .marks()
            .filter(|_| self.journal.is_some())
            .map(|mark| page.locator(request.shown, mark));
        let (locators, effect) = join(
            join_all(locators),
            page.act(
                request.action,
                request.shown,
                request.picture != Picture::None,
            ),
        )
        .await;
        let effect = effect?;
        Ok((
            self.record_result(page, request, &effect, locators).await?,
            effect,
        ))
    }

    /// The name of a secret that stands for a password which was not declared as one.
    fn name_password(&mut self, key: &str) -> String {
        let known = self.passwords.iter().position(|known| known == key);
        self.passwords
            .extend(known.is_none().then(|| key.to_owned()));
        match known.unwrap_or(self.passwords.len() - 1) {
            0 => PASSWORD.into(),
            earlier => format!("{PASSWORD}_{}", earlier + 1),
        }
    }

    /// Commits what is about to be done, so that after a crash it is known to be in doubt.
    pub(crate) async fn record_intent(&self, request: ActionRequest<'_>) -> Result<()> {
        self.reporter.keep(|| {
            // Whether a text is a password is known only once it is typed.
            let kind = &request.action.to_json()["type"];
let typed = request.plain_text().is_some();
            let recorded = Step::new(request.action, request.action.marks().map(|mark| request.shown.bare_locator(mark)), Default::default());
            let recorded = (!typed && !request.action.only_looks()).then(|| recorded.to_json());
            (json!({ "event": "intent", "step": request.step, "type": kind, "description": (!typed).then(|| request.description()), "recorded": recorded }), None)
        });
        match &self.journal {
            Some(journal) => journal.flush().await,
            None => Ok(()),
        }
    }

    /// Saves the login and reports the effect. Returns the action in words.
    pub(crate) async fn record_result(
        &mut self,
        page: &mut Page,
        request: ActionRequest<'_>,
        effect: &ActionResult,
        locators: Vec<Option<Locator>>,
    ) -> Result<String> {
        self.save_login(page).await;
        let into_password_field = request.action.marks().any(|mark| {
            request
                .shown
                .mark(mark)
                .is_some_and(|mark| mark.state.starts_with("password"))
        });
        let typed_one = std::mem::take(&mut page.typed_a_password);
        let password = request
            .plain_text()
            .filter(|_| typed_one || into_password_field)
            .map(|text| {
                // A person's keys come one by one, so it is their field, which the effect names, that tells one password from another.
                let keyed = request.by_person && matches!(request.action, Action::Type { .. });
                let name = self.name_password(if keyed {
                    effect.text.split(';').next().unwrap_or_default()
                } else {
                    text
                });
                self.journal
                    .iter()
                    .filter(|_| !keyed)
                    .for_each(|journal| journal.hide(text.into(), name.clone()));
                name
            });
        let action = &match (request.action, &effect.found) {
            _ if let Some(name) = &password => request.typing(name),
            (Action::Select { mark, .. }, Some(ActionOutput::Chosen(label))) => Action::Select {
                mark: *mark,
                option: label.clone(),
            },
            (Action::Navigate { .. }, Some(ActionOutput::Address(url))) => {
                Action::Navigate { url: url.clone() }
            }
            (action, _) => action.clone(),
        };
        let told = if request.by_person {
            ActionRequest { action, ..request }
        } else {
            request
        };
        let description = told.description();
        let ActionRequest {
            step, by_person, ..
        } = request;
        let &ActionResult { ok, phases, .. } = effect;
        let event = Event::Acted {
            step,
            action: told.action.to_json(),
            description: description.clone(),
            ok,
            effect: effect.text.clone(),
            phases,
            by_person,
        };
        self.reporter.tell(&event);

        let Some(journal) = &self.journal else {
            return Ok(description);
        };
        let mut entry = event.to_json().unwrap_or_default();
        if ok || matches!(effect.found, Some(ActionOutput::Unmet)) {
            let one_time = matches!(action, Action::Fill { text, .. } | Action::Type { text } if self.policy.secrets.has_one_time_code(text));
            entry["recorded"] = Step {
                one_time,
                ..Step::new(action, locators, effect.signs.clone())
            }
            .to_json();
            self.policy.secrets.redact_json(&mut entry["recorded"]);
        }
        if password.is_some() {
            entry["action"] = action.to_json();
            entry["description"] = ActionRequest { action, ..request }.description().into();
        }
        journal.add(
            entry,
            if request.picture == Picture::Kept {
                page.last_view().jpeg().await?
            } else {
                None
            },
        );
        Ok(description)
    }
}
