//! The occasions on which the planner is called, each a bounded number of times.

use super::planner::Verdict;
use super::{Agent, Ending, planner};
use crate::page::defuse;
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::outcome::Status;
use crate::types::text::{cut, one_line};

const MOST_REPLANS: u32 = 5;

impl Agent<'_> {
    /// It leaves the run without a plan if a person takes the page meanwhile.
    pub(super) async fn plan(&mut self) -> Result<()> {
        let mut briefing = self.brief().await?;
        let image = briefing.image.take();
        let values = briefing.with(&[]);
        let Some(planned) = self
            .human
            .unless_paused(planner::plan(&mut self.planner, &values, image))
            .await
        else {
            return Ok(());
        };
        let ((subgoals, wishes), cost) = planned?;
        self.memory.adopt(subgoals, None);
        self.reporter.send(Event::Planned {
            subgoals: self.memory.plan.clone(),
            trouble: None,
            cost,
        });
        self.reporter.keep(|| (wishes, None));
        self.save_state(None);
        Ok(())
    }

    /// Asks for a new plan. When none is left to ask for, the run ends with `otherwise`.
    pub(super) async fn replan(
        &mut self,
        trouble: &str,
        otherwise: Status,
    ) -> Result<Option<Ending>> {
        let trouble = cut(&one_line(trouble), 1000).into_owned();
        if self.progress.replans >= MOST_REPLANS {
            return Ok(Some(Ending(
                otherwise,
                format!("{trouble}, after {MOST_REPLANS} new plans"),
            )));
        }
        // A plan that no step is left to follow is not worth paying for.
        if let Some(spent) = self.budget_spent() {
            return Ok(Some(if otherwise == Status::Stalled {
                spent
            } else {
                Ending(otherwise, trouble)
            }));
        }
        self.page.look_harder();
        let mut briefing = self.brief().await?;
        let image = briefing.image.take();
        let (revision, cost) = planner::revise(
            &mut self.planner,
            &briefing.with(&[("trouble", &defuse(&trouble))]),
            image,
        )
        .await?;
        let status = match revision.verdict {
            Verdict::Impossible => Status::GaveUp,
            Verdict::NeedsLogin => Status::NeedsLogin,
            Verdict::NeedsInput => {
                return Ok(self
                    .ask_user(if revision.reason.trim().is_empty() {
                        &trouble
                    } else {
                        &revision.reason
                    })
                    .await);
            }
            Verdict::Continue => {
                self.progress.replans += 1;
                self.stalls.forgive();
                self.memory.adopt(revision.subgoals, Some(&trouble));
                self.memory.record(
                    self.progress.steps,
                    &format!(
                        "the plan is new, because {trouble}. The planner says: {}",
                        revision.reason
                    ),
                );
                self.reporter.send(Event::Planned {
                    subgoals: self.memory.plan.clone(),
                    trouble: Some(trouble),
                    cost,
                });
                return Ok(None);
            }
        };
        Ok(Some(Ending(
            status,
            if revision.reason.trim().is_empty() {
                trouble
            } else {
                revision.reason
            },
        )))
    }

    /// The first time, the planner may know another way.
    pub(super) async fn consider_giving_up(
        &mut self,
        reason: String,
        needs_login: bool,
    ) -> Result<Option<Ending>> {
        let (status, wall) = if needs_login {
            (Status::NeedsLogin, " at a sign-in wall or CAPTCHA")
        } else {
            (Status::GaveUp, "")
        };
        let trouble = format!("the web agent gives up{wall}: {reason}");
        if std::mem::replace(&mut self.progress.gave_up_before, true) {
            return Ok(Some(Ending(status, trouble)));
        }
        self.replan(&trouble, status).await
    }
}
