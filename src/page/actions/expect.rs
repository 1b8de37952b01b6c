//! `expect`: assertions, which code checks.
//!
//! A claim that is false is [`Refusal::Unmet`]. One that is malformed fails as any action does.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use crate::page::effect::Report;
use crate::page::error::{PageResult, refuse, unless_interrupted};
use crate::page::refusal::{Objection, Refusal};
use crate::page::target::Target;
use crate::page::{Page, text_search};
use crate::types::action::Claim;
use crate::types::circumstances::GoalCheck;
use crate::types::control_state::{AssertedState, ControlState};
use crate::types::text::one_line;

/// How long an assertion may take to become true.
const PATIENCE: Duration = Duration::from_secs(5);

/// A claim with all that it needs.
#[derive(Clone, Copy)]
enum Assertion<'a> {
    Text(&'a str),
    NoText(&'a str),
    Url(&'a str),
    Value(&'a Target, &'a str),
    State(&'a Target, AssertedState),
}

#[derive(Deserialize)]
struct Inspected {
    /// None for a password.
    value: Option<String>,
    state: ControlState,
}

pub(super) async fn expect(
    page: &Page,
    claim: Claim,
    text: &str,
    target: Option<&Target>,
) -> PageResult<Report> {
    let assertion = Assertion::new(claim, text, target)?;
    let deadline = Instant::now() + PATIENCE;
    loop {
        let objection = match unless_interrupted(assertion.objection(page).await)? {
            Some(None) => return Ok(Report::AssertionHolds),
            Some(Some(objection)) => objection,
            None => Objection::KeepsChanging,
        };
        if Instant::now() >= deadline {
            return refuse(Refusal::Unmet(objection));
        }
        text_search::await_change(&page.driver).await?;
    }
}

/// Whether a check holds just now.
pub(crate) async fn holds(page: &Page, check: &GoalCheck) -> bool {
    match Assertion::new(check.what, &check.text, None) {
        Ok(assertion) => matches!(assertion.objection(page).await, Ok(None)),
        Err(_) => false,
    }
}

impl<'a> Assertion<'a> {
    fn new(claim: Claim, text: &'a str, target: Option<&'a Target>) -> Result<Self, Refusal> {
        let element = || {
            target
                .filter(|target| target.drawn.is_none())
                .ok_or(Refusal::ElementNeeded)
        };
        Ok(match claim {
            Claim::Text | Claim::NoText | Claim::Url if text.trim().is_empty() => {
                return Err(Refusal::NothingExpected);
            }
            Claim::Text => Self::Text(text),
            Claim::NoText => Self::NoText(text),
            Claim::Url => Self::Url(text),
            Claim::Value => Self::Value(element()?, text),
            Claim::State => {
                let state = text.parse().map_err(|_| Refusal::UnknownState)?;
                Self::State(element()?, state)
            }
        })
    }

    /// None if it holds now.
    async fn objection(self, page: &Page) -> PageResult<Option<Objection>> {
        Ok(match self {
            Self::Text(text) => {
                let count = text_search::count(&page.driver, text).await?;
                (count == 0).then(|| Objection::TextAbsent(text.into()))
            }
            Self::NoText(text) => {
                let count = text_search::count(&page.driver, text).await?;
                (count > 0).then(|| Objection::TextPresent(text.into()))
            }
            Self::Url(part) => {
                let url = page.url();
                (!url.contains(part)).then_some(Objection::OtherAddress(url))
            }
            Self::Value(target, wanted) => match inspect(page, target).await? {
                None => Some(Objection::ControlGone),
                Some(Inspected { value, .. }) => {
                    let value = value.ok_or(Refusal::PasswordUnreadable)?;
                    (one_line(&value) != one_line(wanted)).then_some(Objection::OtherValue(value))
                }
            },
            Self::State(target, wanted) => match inspect(page, target).await? {
                None => Some(Objection::ControlGone),
                Some(Inspected { state, .. }) => {
                    (!state.is(wanted)).then(|| Objection::OtherState(state.summary()))
                }
            },
        })
    }
}

async fn inspect(page: &Page, target: &Target) -> PageResult<Option<Inspected>> {
    page.driver
        .probe(target.frame(), "inspect", json!({ "id": target.element }))
        .await
}
