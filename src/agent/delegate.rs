//! The actions that the agent carries out itself, because they take a model or a handler of the
//! user's.

use async_trait::async_trait;

use super::caller::ModelCaller;
use super::extraction::Mapper;
use super::video::{VideoAnswer, ask_video};
use super::{Rules, custom};
use crate::page::Page;
use crate::page::effect::{ActionResult, Report};
use crate::runtime::perform::{ActionRequest, Delegate};
use crate::types::action::Action;
use crate::types::error::Result;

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
                    wanted: &mapping.text,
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
            _ => return Ok(None),
        };
        Ok(Some((request.action.clone(), result)))
    }
}
