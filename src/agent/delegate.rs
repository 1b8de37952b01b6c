//! The actions that the agent carries out itself, because they take a model or a handler of the
//! user's.

use async_trait::async_trait;
use url::Url;

use super::caller::ModelCaller;
use super::extraction::Mapper;
use super::video::{VideoAnswer, ask_video};
use super::{Rules, custom};
use crate::page::Page;
use crate::page::effect::{ActionResult, Report};
use crate::page::refusal::Refusal;
use crate::runtime::perform::{ActionRequest, Delegate};
use crate::storage::recording::placeholders::placeholder;
use crate::types::action::Action;
use crate::types::denial::Denial;
use crate::types::error::Result;
use crate::types::journal::JournalEntry;

pub(super) struct AgentActions<'a> {
    pub web: &'a mut ModelCaller,
    pub rules: &'a Rules,
    pub task: &'a str,
    pub screenshots: bool,
    /// What `ask_video` found, for the agent to take in.
    pub video: Option<VideoAnswer>,
}

#[async_trait]
impl Delegate for AgentActions<'_> {
    async fn perform(
        &mut self,
        page: &mut Page,
        request: ActionRequest<'_>,
    ) -> Result<Option<(Action, ActionResult)>> {
        let result = match request.action {
            Action::Extract(mapping) if mapping.rows.is_empty() => {
                let mut mapper = Mapper {
                    web: self.web,
                    page,
                    shown: request.shown,
                    schema: self.rules.schema.as_deref(),
                    task: self.task,
                    wanted: mapping,
                    screenshots: self.screenshots,
                };
                return mapper.extract().await.map(Some);
            }
            Action::AskVideo { text } => {
                let answer = ask_video(page, self.web, text).await?;
                self.video = answer.as_ref().ok().cloned();
                ActionResult::off_page(answer.map(|answer| Report::Foreign(answer.summary())))
            }
            Action::Custom { name, input } => {
                custom::perform(&self.rules.actions, name, input, page).await?
            }
            Action::Fill { text, .. } | Action::Type { text } => {
                let Some(name) = self.unfilled_name_in(text) else {
                    self.record_typing(request);
                    return Ok(None);
                };
                ActionResult::off_page(Err(Refusal::Denied(Denial::NoSuchSecret { name })))
            }
            _ => return Ok(None),
        };
        Ok(Some((request.action.clone(), result)))
    }
}

impl AgentActions<'_> {
    fn unfilled_name_in(&self, text: &str) -> Option<String> {
        let mut names = self.rules.unfilled.iter();
        names
            .find(|name| text.contains(&placeholder(name)))
            .cloned()
    }

    /// A password that is given again for a resume may go where the first part typed it.
    fn record_typing(&self, request: ActionRequest<'_>) {
        let mut marks = request.action.marks();
        if marks.all(|mark| request.shown.is_password_field(mark))
            && let Ok(url) = Url::parse(&request.shown.url)
            && let Some(host) = url.host_str()
        {
            let typing = JournalEntry::Typing { host: host.into() };
            self.web.client.reporter.record(typing);
        }
    }
}
