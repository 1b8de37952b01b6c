//! The occasions on which the planner is asked for a plan, each a bounded number of times.

use serde_json::json;

use super::planner::{self, ReplanDecision, Revision};
use super::web::Chosen;
use super::{Agent, Ending, Turn};
use crate::types::error::Result;
use crate::types::event::{Cost, Event};
use crate::types::journal::JournalEntry;
use crate::types::outcome::Status;
use crate::types::text::{cut, one_line};

const MOST_REPLANS: u32 = 5;

impl Agent<'_> {
    /// It leaves the run without a plan if a person takes the page meanwhile.
    pub(super) async fn plan(&mut self) -> Result<Turn> {
        let briefing = self.brief().await?;
        let shown = briefing.snapshot.clone();
        let planning = planner::plan(
            &mut self.callers.planner,
            briefing,
            !self.earlier_tables.is_empty(),
        );
        let Some((plan, cost)) = self.human.unless_paused(planning).await.transpose()? else {
            return Ok(Turn::GoOn);
        };
        self.memory.adopt_plan(plan.subgoals, None);
        // First, so that a journal with a plan and no state is known to have lost it.
        self.save_state(None);
        self.reporter.send(Event::Planned {
            subgoals: self.memory.plan.clone(),
            trouble: None,
            cost,
        });
        self.reporter.record(JournalEntry::Wishes(plan.wishes));
        self.settle_earlier_rows(plan.keeps_rows);
        // Most tasks begin with a click in a menu, which is not worth a call of its own.
        let click = plan
            .open
            .and_then(|mark| Chosen::read(json!({ "type": "click", "mark": mark })).ok());
        match click {
            Some(click) if self.budget_spent().is_none() => self.carry_out(&[click], &shown).await,
            _ => Ok(Turn::GoOn),
        }
    }

    pub(super) async fn replan_on_request(&mut self, reason: &str) -> Result<Option<Ending>> {
        let trouble = format!("the web agent asks for a new plan: {reason}");
        self.replan(&trouble, Status::Stalled).await
    }

    /// The first time, the planner may know another way.
    pub(super) async fn consider_giving_up(
        &mut self,
        reason: &str,
        needs_login: bool,
    ) -> Result<Option<Ending>> {
        if needs_login && Box::pin(self.hand_over(reason)).await? {
            return Ok(None);
        }
        let status = if needs_login {
            Status::NeedsLogin
        } else {
            Status::GaveUp
        };
        let place = if needs_login {
            " at a sign-in wall or CAPTCHA"
        } else {
            ""
        };
        let trouble = format!("the web agent gives up{place}: {reason}");
        if self.progress.gave_up_before {
            return Ok(Some(Ending::new(status, trouble)));
        }
        self.progress.gave_up_before = true;
        self.replan(&trouble, status).await
    }

    /// Asks for a new plan. When none is left to ask for, the run ends with `otherwise`.
    pub(super) async fn replan(
        &mut self,
        trouble: &str,
        otherwise: Status,
    ) -> Result<Option<Ending>> {
        let trouble = cut(&one_line(trouble), 1000).into_owned();
        if self.progress.replans >= MOST_REPLANS {
            let reason = format!("{trouble}, after {MOST_REPLANS} new plans");
            return Ok(Some(Ending::new(otherwise, reason)));
        }
        // A plan that no step is left to follow is not worth paying for.
        match self.budget_spent() {
            Some(spent) if otherwise == Status::Stalled => return Ok(Some(spent)),
            Some(_) => return Ok(Some(Ending::new(otherwise, trouble))),
            None => {}
        }
        self.page.observer().detect_everywhere();
        let briefing = self.brief().await?;
        let (revision, cost) =
            planner::revise(&mut self.callers.planner, briefing, &trouble).await?;
        let reason = if revision.reason.trim().is_empty() {
            &trouble
        } else {
            &revision.reason
        };
        Ok(match revision.verdict {
            ReplanDecision::Impossible => Some(Ending::new(Status::GaveUp, reason)),
            ReplanDecision::NeedsLogin if Box::pin(self.hand_over(reason)).await? => None,
            ReplanDecision::NeedsLogin => Some(Ending::new(Status::NeedsLogin, reason)),
            ReplanDecision::NeedsInput => self.ask_user(reason).await,
            ReplanDecision::Continue => {
                self.adopt_revision(revision, trouble, cost);
                None
            }
        })
    }

    fn adopt_revision(&mut self, revision: Revision, trouble: String, cost: Cost) {
        tracing::info!(replans = self.progress.replans + 1, "the plan is new");
        self.progress.replans += 1;
        self.stalls.reset();
        self.memory.adopt_plan(revision.subgoals, Some(&trouble));
        self.remember(&format!(
            "the plan is new, because {trouble}. The planner says: {}",
            revision.reason
        ));
        self.reporter.send(Event::Planned {
            subgoals: self.memory.plan.clone(),
            trouble: Some(trouble),
            cost,
        });
    }
}
