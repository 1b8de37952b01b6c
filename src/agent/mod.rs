//! The loop of the two agents: the planner plans and checks, and the web agent looks and acts.
//!
//! It knows neither a provider's protocol nor a browser's. Each occasion to call the planner is
//! bounded, and the state is saved after every turn, so that a run can be resumed.

mod answer;
mod briefing;
mod calculation;
mod caller;
mod code;
mod computed;
mod consult;
mod coverage;
mod custom;
mod delegate;
mod ending;
mod evidence;
mod extraction;
mod findings;
mod follow_up;
mod handover;
mod hindsight;
mod human;
mod memory;
mod planner;
mod prompts;
mod quotes;
mod reply;
mod restore;
mod resume;
mod schemas;
mod sources;
mod stall;
mod step;
mod video;
mod web;

use std::sync::Arc;

pub(crate) use answer::AnswerCheck;
pub(crate) use caller::{Callers, ModelCaller};
pub use custom::Call;
pub(crate) use custom::CustomAction;
pub(crate) use ending::Ending;
pub(crate) use prompts::{Prompts, Variables};
pub(crate) use resume::Resumption;
use serde::{Deserialize, Serialize};
pub use video::VideoAnswer;
pub(crate) use video::ask_video;
#[cfg(any(test, fuzzing))]
pub(crate) use web::actions_in;

use self::answer::Proposal;
use self::coverage::Coverage;
use self::hindsight::Hindsight;
use self::memory::Memory;
use self::resume::InDoubt;
use self::sources::Sources;
use self::stall::{Stall, StallDetector};
use crate::page::Page;
use crate::runtime::browser_session::BrowserSession;
use crate::runtime::code::Ledger;
use crate::runtime::human::HumanInTheLoop;
use crate::storage::profile::notes::SiteNotes;
use crate::types::data::{Schema, Table};
use crate::types::error::Result;
use crate::types::outcome::{Answer, Outcome, Status};
use crate::types::reporter::Reporter;
use crate::types::wall::Wall;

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
    /// The address of a web search, with `WORDS` for its words.
    pub search: Option<String>,
    pub checks: Vec<AnswerCheck>,
    pub actions: Vec<CustomAction>,
    /// The names that stand for a password or a secret in a stored run, and that this part of it
    /// cannot fill in. Text with one of them as `${NAME}` is not typed.
    pub unfilled: Vec<String>,
    /// None for a run that neither reads nor leaves any.
    pub site_notes: Option<Arc<SiteNotes>>,
}

/// What has been used of each thing that a run may do only so often. It is stored.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    steps: u32,
    replans: u32,
    gave_up_before: bool,
    rejections: u32,
    /// An answer has been rejected once for a quote that no source has.
    quotes_sent_back: bool,
}

pub(crate) struct Agent<'a> {
    pub session: &'a mut BrowserSession,
    pub page: &'a mut Page,
    pub human: HumanInTheLoop,
    pub callers: Callers,
    settings: Settings,
    rules: Rules,
    reporter: Reporter,
    memory: Memory,
    stalls: StallDetector,
    sources: Sources,
    pub tables: Vec<Table>,
    progress: Progress,
    /// The last answer that was offered, accepted or not.
    offered: Option<Answer>,
    /// The action that was under way when the run was cut short, until a step has passed.
    in_doubt: Option<InDoubt>,
    /// What code had done when the run was cut short.
    ledger: Ledger,
    /// How the run ends, if an action of the code that is running has decided that.
    ending_in_code: Option<Ending>,
    coverage: Coverage,
    /// The rows of the run that this one follows up, until there is a plan.
    earlier_tables: Vec<Table>,
    hindsight: Hindsight,
    /// On the page that a model was last shown.
    wall_shown: Option<Wall>,
    /// How often a person was given the page.
    handovers: u32,
}

/// What a step leads to.
enum Turn {
    GoOn,
    Stalled(Stall),
    AsksForPlan(String),
    AsksUser(String),
    GivesUp { reason: String, needs_login: bool },
    Answers(Proposal),
    Ends(Ending),
}

impl<'a> Agent<'a> {
    pub(crate) fn new(
        session: &'a mut BrowserSession,
        page: &'a mut Page,
        callers: Callers,
        task: &str,
        settings: Settings,
        rules: Rules,
    ) -> Self {
        let task = page.redact(&briefing::task_with_requirements(task, &rules));
        let resources = briefing::resources(&rules, &session.policy, page.files());
        let mut sources = Sources::default();
        sources.add_figures(&task);
        Self {
            session,
            page,
            human: HumanInTheLoop::default(),
            reporter: callers.web.client.reporter.clone(),
            callers,
            settings,
            rules,
            memory: Memory::new(task, resources),
            stalls: StallDetector::default(),
            sources,
            tables: Vec::new(),
            progress: Progress::default(),
            offered: None,
            in_doubt: None,
            ledger: Ledger::default(),
            ending_in_code: None,
            coverage: Coverage::default(),
            earlier_tables: Vec::new(),
            hindsight: Hindsight::default(),
            wall_shown: None,
            handovers: 0,
        }
    }

    pub(crate) async fn run(&mut self) -> Result<Ending> {
        loop {
            if let Some(ending) = self.follow_live_view().await? {
                return Ok(ending);
            }
            if self.memory.plan.is_empty() {
                if let Turn::Ends(ending) = self.plan().await? {
                    return Ok(ending);
                }
                continue;
            }
            if let Some(ending) =
                Ending::for_want_of_approval(self.session).or_else(|| self.budget_spent())
            {
                return Ok(ending);
            }
            let ending = match self.step().await? {
                Turn::GoOn => None,
                Turn::Stalled(stall) => self.replan(&stall.to_string(), Status::Stalled).await?,
                Turn::AsksForPlan(reason) => self.replan_on_request(&reason).await?,
                Turn::AsksUser(question) => self.ask_user(&question).await,
                Turn::GivesUp {
                    reason,
                    needs_login,
                } => self.consider_giving_up(&reason, needs_login).await?,
                Turn::Answers(proposal) => self.check(proposal).await?,
                Turn::Ends(ending) => Some(ending),
            };
            self.save_state(None);
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    fn budget_spent(&self) -> Option<Ending> {
        let max_steps = self.settings.max_steps;
        let used = self.callers.usage().total.total();
        let quota = self.callers.web.client.quota.as_ref();
        let reason = if self.progress.steps >= max_steps {
            format!("all {max_steps} steps were used; raise --max-steps to go further")
        } else if let Some(budget) = self.settings.token_budget
            && used >= budget
        {
            format!("{used} tokens were used of {budget}; raise --token-budget to go further")
        } else {
            quota?.why_spent()?
        };
        Some(Ending::new(Status::OutOfBudget, reason))
    }

    /// Adds a line to the history, under the current step.
    fn remember(&mut self, line: &str) {
        self.memory.record(self.progress.steps, line);
    }

    /// The outcome of the run as it stands, however it ended.
    pub(crate) fn outcome(&mut self, ending: Result<Ending>) -> Outcome {
        let schema = self.rules.schema.as_deref();
        let mut outcome = Outcome::at_the_end(ending, self.page, &self.tables, schema);
        outcome.steps = self.progress.steps;
        outcome.replans = self.progress.replans;
        outcome.usage = self.callers.usage();
        match self.offered.take() {
            Some(answer) if matches!(outcome.status, Status::Done | Status::CheckFailed) => {
                outcome.answer = Some(answer.text);
                outcome.data = answer.data;
                outcome.citations = answer.citations;
                outcome.unsupported_figures = answer.unsupported_figures;
            }
            _ if self.memory.notes.is_empty() => {}
            _ => outcome.answer = Some(self.memory.notes.clone()),
        }
        outcome
    }
}
