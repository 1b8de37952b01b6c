//! The actions that a program gives the web agent besides the built-in ones.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::page::Page;
use crate::page::effect::{ActionResult, Report};
use crate::page::refusal::Refusal;
use crate::types::data::Schema;
use crate::types::error::{Error, Result};
use crate::types::text::{cut, one_line};

const LONGEST_CALL: Duration = Duration::from_secs(600);
const LONGEST_RESULT: usize = 2_500;

/// What the web agent asks of an [action of your own](crate::Job::action).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// It fits the action's schema. A model wrote it, so a page may have had a say in it.
    pub input: Value,
    /// The address of the page that the agent is on.
    pub url: String,
}

#[derive(Clone)]
pub(crate) struct CustomAction {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub handler: Arc<dyn Fn(Call) -> BoxFuture<'static, Result<String, String>> + Send + Sync>,
}

impl CustomAction {
    pub(crate) fn check(all: &[Self]) -> Result<()> {
        for (at, Self { name, schema, .. }) in all.iter().enumerate() {
            let plain = (1..=64).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !plain || all[..at].iter().any(|earlier| earlier.name == *name) {
                return Err(Error::Input(format!(
                    "{name:?} cannot name an action: use up to 64 letters, digits and _, and \
                     each name once"
                )));
            }
            Schema::new(schema)?;
        }
        Ok(())
    }

    /// A line to follow the task.
    pub(super) fn briefing(&self) -> String {
        format!(
            "\nThe action `custom` with the name {}: {} Its `input` is JSON text that fits {}",
            self.name,
            one_line(&self.description),
            self.schema
        )
    }
}

/// Calls the action of this name. What its handler returns is bounded, and has its secrets masked.
pub(super) async fn perform(
    actions: &[CustomAction],
    name: &str,
    input: &Value,
    page: &Page,
) -> Result<ActionResult> {
    let Some(action) = actions.iter().find(|action| action.name == name) else {
        return Ok(ActionResult::off_page(Err(Refusal::NoSuchCustomAction)));
    };
    // A strict reply can hold free JSON only as text.
    let parsed = input
        .as_str()
        .and_then(|json| serde_json::from_str(json).ok());
    let input = parsed.unwrap_or_else(|| input.clone());
    let returned = match Schema::new(&action.schema)?.violations(&input, "") {
        Some(faults) => Err(format!("the input does not fit the schema: {faults}")),
        None => {
            let call = (action.handler)(Call {
                input,
                url: page.url(),
            });
            let too_slow = "it took more than 10 minutes, and may or may not have taken effect";
            tokio::time::timeout(LONGEST_CALL, call)
                .await
                .unwrap_or(Err(too_slow.into()))
        }
    };
    let shown = |text: String| cut(&page.redact(&text), LONGEST_RESULT).into_owned();
    Ok(ActionResult::off_page(match returned {
        Ok(text) => Ok(Report::Foreign(shown(text))),
        Err(text) => Err(Refusal::Foreign(shown(text))),
    }))
}
