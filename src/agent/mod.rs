//! The loop of the two agents. It knows neither a wire protocol nor a browser's.

mod answer;
mod caller;
mod consult;
mod custom;
mod evidence;
mod extraction;
mod findings;
mod human;
mod memory;
mod planner;
mod prompts;
mod resume;
mod schemas;
mod sources;
mod stall;
mod step;
mod video;
mod web;

use std::sync::Arc;

pub(crate) use answer::Guard;
pub(crate) use caller::ModelCaller;
pub use custom::Call;
pub(crate) use custom::Custom;
pub(crate) use prompts::Prompts;
pub(crate) use resume::Resumption;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use video::VideoAnswer;
pub(crate) use video::ask_video;
#[cfg(any(test, fuzzing))]
pub(crate) use web::actions_in;

use self::memory::Memory;
use crate::page::Page;
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::human::HumanInTheLoop;
use crate::types::action::Quote;
use crate::types::data;
use crate::types::data::{Schema, Table};
use crate::types::error::Result;
use crate::types::event::Reporter;
use crate::types::outcome::{Answer, Outcome, Problem, Status};
use crate::types::usage::Usage;

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub max_steps: u32,
    pub token_budget: Option<u64>,
    pub screenshots: bool,
}

/// What the user asks of the answer, and the actions that they add.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub schema: Option<Arc<Schema>>,
    pub requirements: Vec<String>,
    pub guards: Vec<Guard>,
    pub actions: Vec<Custom>,
}

/// What has been used of each thing that a run may do only so often.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    steps: u32,
    replans: u32,
    gave_up_before: bool,
    rejections: u32,
    quotes_sent_back: bool,
}

pub(crate) struct Agent<'a> {
    session: &'a mut BrowserSession,
    pub page: &'a mut Page,
    pub human: HumanInTheLoop,
    planner: ModelCaller,
    web: ModelCaller,
    settings: Settings,
    reporter: Reporter,
    memory: Memory,
    stalls: stall::Stalls,
    sources: sources::Sources,
    tables: Vec<Table>,
    rules: Rules,
    progress: Progress,
    /// The last answer that was offered, accepted or not.
    offered: Option<Answer>,
    /// The action that was under way when the run was cut short, until a step has passed.
    in_doubt: Option<String>,
}

/// A status, and for any but `Done` the reason.
pub(crate) struct Ending(pub Status, pub String);

/// What a step leads to.
enum Turn {
    GoOn,
    Stalled(String),
    AsksForPlan(String),
    AsksUser(String),
    Ends(Ending),
    GivesUp {
        reason: String,
        needs_login: bool,
    },
    Answers {
        answer: String,
        quotes: Vec<Quote>,
        data: Option<Value>,
    },
}

impl<'a> Agent<'a> {
    pub(crate) fn new(
        session: &'a mut BrowserSession,
        page: &'a mut Page,
        (planner, web): (ModelCaller, ModelCaller),
        task: &str,
        settings: Settings,
        rules: Rules,
    ) -> Self {
        let required = rules
            .requirements
            .iter()
            .map(|requirement| format!("\nThe answer is not accepted unless: {requirement}"));
        let task = page.redact(&required.fold(task.to_owned(), |task, line| task + line.as_str()));
        let shape = rules
            .schema
            .as_ref()
            .map(|schema| format!("\nThe data must fit this JSON Schema: {}", schema.json));
        let means = shape
            .into_iter()
            .chain([page.means()])
            .chain(rules.actions.iter().map(Custom::briefing))
            .collect();
        let reporter = web.client.reporter.clone();
        let memory = Memory::new(task, means);
        let (stalls, mut sources, tables, progress, human): (_, sources::Sources, _, _, _) =
            Default::default();
        sources.know_figures(&memory.task);
        Self {
            session,
            page,
            human,
            planner,
            web,
            settings,
            reporter,
            memory,
            stalls,
            sources,
            tables,
            rules,
            progress,
            offered: None,
            in_doubt: None,
        }
    }

    pub(crate) async fn run(&mut self) -> Result<Ending> {
        loop {
            if let Some(ending) = self.attend().await? {
                return Ok(ending);
            }
            if self.memory.plan.is_empty() {
                self.plan().await?;
                continue;
            }
            if let Some(ending) = self.budget_spent() {
                return Ok(ending);
            }
            let ending = match self.step().await? {
                Turn::GoOn => None,
                Turn::Stalled(how) => self.replan(&how, Status::Stalled).await?,
                Turn::AsksForPlan(why) => {
                    self.replan(
                        &format!("the web agent asks for a new plan: {why}"),
                        Status::Stalled,
                    )
                    .await?
                }
                Turn::AsksUser(question) => self.ask_user(&question).await,
                Turn::Ends(ending) => Some(ending),
                Turn::GivesUp {
                    reason,
                    needs_login,
                } => self.consider_giving_up(reason, needs_login).await?,
                Turn::Answers {
                    answer,
                    quotes,
                    data,
                } => self.check(answer, quotes, data).await?,
            };
            self.save_state(None);
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    fn usage(&self) -> Usage {
        Usage::of(self.planner.tokens, self.web.tokens)
    }

    fn budget_spent(&self) -> Option<Ending> {
        let Settings {
            max_steps,
            token_budget,
            ..
        } = self.settings;
        let used = self.usage().total.total();
        let why = match token_budget {
            _ if self.progress.steps >= max_steps => {
                format!("all {max_steps} steps were used; raise --max-steps to go further")
            }
            Some(budget) if used >= budget => {
                format!("{used} tokens were used of {budget}; raise --token-budget to go further")
            }
            _ if self
                .web
                .client
                .quota
                .as_ref()
                .is_some_and(|quota| quota.is_spent()) =>
            {
                "the batch's tokens are used up".into()
            }
            _ => return None,
        };
        Some(Ending(Status::OutOfBudget, why))
    }

    /// The outcome of the run as it stands, however it ended.
    pub(crate) fn outcome(&mut self, ending: Result<Ending>) -> Outcome {
        let outcome = Outcome::at_the_end(
            ending,
            self.page,
            &self.tables,
            self.rules.schema.as_deref(),
        );
        let outcome = Outcome {
            steps: self.progress.steps,
            replans: self.progress.replans,
            usage: self.usage(),
            ..outcome
        };
        match self
            .offered
            .take()
            .filter(|_| matches!(outcome.status, Status::Done | Status::CheckFailed))
        {
            Some(Answer {
                text,
                data,
                citations,
                unsupported_figures,
            }) => Outcome {
                answer: Some(text),
                data,
                citations,
                unsupported_figures,
                ..outcome
            },
            None => Outcome {
                answer: Some(self.memory.notes.clone()).filter(|notes| !notes.is_empty()),
                ..outcome
            },
        }
    }

    pub(crate) fn into_parts(self) -> ((ModelCaller, ModelCaller), Vec<Table>) {
        ((self.planner, self.web), self.tables)
    }
}

impl Outcome {
    /// What is known without a model: the ending, the page, the downloads and the copied rows.
    pub(crate) fn at_the_end(
        ending: Result<Ending>,
        page: &Page,
        tables: &[Table],
        schema: Option<&Schema>,
    ) -> Self {
        let outcome = ending.map_or_else(Self::from, |Ending(status, why)| {
            Self::unstarted(status, &status.name(), why)
        });
        let error = outcome
            .error
            .clone()
            .filter(|_| outcome.status != Status::Done);
        Self {
            error: error.map(|problem| Problem {
                message: page.redact(&problem.message),
                ..problem
            }),
            data: data::assemble(None, tables, schema)
                .filter(|data| schema.is_none_or(|schema| schema.faults(data, "").is_none())),
            extractions: tables.iter().map(|table| table.report.clone()).collect(),
            final_url: Some(page.url()),
            downloads: page.files.downloads.clone(),
            ..outcome
        }
    }
}
