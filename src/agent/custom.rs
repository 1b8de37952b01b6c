//! The actions that a program gives the web agent besides the built-in ones.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::Agent;
use crate::page::ActionResult;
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
pub(crate) struct Custom {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub handler: Arc<dyn Fn(Call) -> BoxFuture<'static, Result<String, String>> + Send + Sync>,
}

impl Custom {
    pub(crate) fn check(all: &[Self]) -> Result<()> {
        for (at, Self { name, schema, .. }) in all.iter().enumerate() {
            let plain = (1..=64).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !plain || all[..at].iter().any(|earlier| earlier.name == *name) {
                return Err(Error::Input(format!(
                    "{name:?} cannot name an action: use up to 64 letters, digits and _, and each name once"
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

impl Agent<'_> {
    pub(super) async fn call_custom(&self, name: &str, input: &Value) -> Result<ActionResult> {
        let Some(custom) = self.rules.actions.iter().find(|custom| custom.name == name) else {
            return Ok(ActionResult::of(false, "there is no such action".into()));
        };
        // A strict reply can hold free JSON only as text.
        let input = input
            .as_str()
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_else(|| input.clone());
        let result = match Schema::new(&custom.schema)?.faults(&input, "") {
            Some(faults) => Err(format!("the input does not fit the schema: {faults}")),
            None => {
                let call = (custom.handler)(Call {
                    input,
                    url: self.page.url(),
                });
                tokio::time::timeout(LONGEST_CALL, call)
                    .await
                    .unwrap_or(Err(
                        "it took more than 10 minutes, and may or may not have taken effect".into(),
                    ))
            }
        };
        Ok(ActionResult::of(
            result.is_ok(),
            cut(
                &self.page.redact(&result.unwrap_or_else(|why| why)),
                LONGEST_RESULT,
            )
            .into(),
        ))
    }
}
