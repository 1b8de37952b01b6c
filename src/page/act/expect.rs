//! Assertions, which code checks.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use crate::page::view::Target;
use crate::page::watch::{Outcome, told, unless_interrupted};
use crate::page::{ActionOutput, Page};
use crate::types::action::Claim;
use crate::types::text::{cut, one_line, quote};

/// How long an assertion may take to become true.
const PATIENCE: Duration = Duration::from_secs(5);
const STATES: [&str; 8] = [
    "checked",
    "unchecked",
    "enabled",
    "disabled",
    "expanded",
    "collapsed",
    "selected",
    "invalid",
];

#[derive(Deserialize)]
struct Inspected {
    value: Option<String>,
    states: Vec<String>,
}

impl Page {
    /// A claim that is malformed fails as any action does. One that is false is also [`ActionOutput::Unmet`].
    pub(super) async fn expect(
        &mut self,
        claim: Claim,
        text: &str,
        target: Option<&Target>,
    ) -> Outcome<String> {
        match (claim, target) {
            (Claim::Text | Claim::NoText | Claim::Url, _) if text.trim().is_empty() => {
                return told("say in `text` what to expect");
            }
            (Claim::State, _) if !STATES.contains(&text) => {
                return told(format!("the state must be one of {}", STATES.join(", ")));
            }
            (Claim::Value | Claim::State, None | Some(Target { spot: Some(_), .. })) => {
                return told("name the mark of an element");
            }
            _ => {}
        }
        let deadline = Instant::now() + PATIENCE;
        loop {
            match unless_interrupted(self.objection(claim, text, target).await)? {
                Some(None) => return Ok("it holds".into()),
                objection if Instant::now() >= deadline => {
                    self.found = Some(ActionOutput::Unmet);
                    return told(
                        objection
                            .flatten()
                            .unwrap_or("the page keeps changing".into()),
                    );
                }
                _ => self.next_change().await?,
            }
        }
    }

    async fn objection(
        &self,
        claim: Claim,
        text: &str,
        target: Option<&Target>,
    ) -> Outcome<Option<String>> {
        let control = match target.filter(|_| matches!(claim, Claim::Value | Claim::State)) {
            Some(target) => {
                self.ask::<Option<Inspected>>(
                    &target.place.frame,
                    "inspect",
                    json!({ "id": target.element }),
                )
                .await?
            }
            None => None,
        };
        Ok(match (claim, control) {
            (Claim::Text, _) => (self.count(text).await? == 0)
                .then(|| format!("{} is not on the page", quote(text))),
            (Claim::NoText, _) => {
                (self.count(text).await? > 0).then(|| format!("{} is on the page", quote(text)))
            }
            (Claim::Url, _) => Some(self.url())
                .filter(|url| !url.contains(text))
                .map(|url| format!("the address is {url}")),
            (_, None) => Some("the control is no longer on the page".into()),
            (Claim::Value, Some(Inspected { value: None, .. })) => {
                return told("a password cannot be read");
            }
            (
                Claim::Value,
                Some(Inspected {
                    value: Some(value), ..
                }),
            ) => (one_line(&value) != one_line(text))
                .then(|| format!("it reads {}", quote(&cut(&value, 200)))),
            (Claim::State, Some(Inspected { states, .. })) => {
                (!states.iter().any(|state| state == text))
                    .then(|| format!("it is {}", states.join(", ")))
            }
        })
    }
}
