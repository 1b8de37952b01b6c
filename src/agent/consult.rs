//! The occasions on which the planner is called, each a bounded number of times.

use serde_json::Value;

use super::planner::{self, Verdict};
use super::{Agent, Ending};
use crate::action::Quote;
use crate::error::Result;
use crate::event::Event;
use crate::outcome::{Citation, Status};
use crate::page::defuse;
use crate::text::{cut, one_line, quote};

const MOST_REPLANS: u32 = 5;
/// How often an answer may be sent back.
const MOST_REJECTIONS: u32 = 2;

impl Agent<'_> {
    pub(super) async fn plan(&mut self) -> Result<()> {
        let mut briefing = self.brief().await?;
        let image = briefing.image.take();
        let (subgoals, cost) = planner::plan(&mut self.planner, &briefing.with(&[]), image).await?;
        self.memory.adopt(subgoals, None);
        self.reporter.send(Event::Planned { subgoals: self.memory.plan.clone(), trouble: None, cost });
        Ok(())
    }

    /// Asks for a new plan. When none is left to ask for, the run ends with `otherwise`.
    pub(super) async fn replan(&mut self, trouble: &str, otherwise: Status) -> Result<Option<Ending>> {
        let trouble = cut(&one_line(trouble), 1000).into_owned();
        if self.replans >= MOST_REPLANS {
            return Ok(Some(Ending(otherwise, format!("{trouble}, after {MOST_REPLANS} new plans"))));
        }
        // A plan that no step is left to follow is not worth paying for.
        if let Some(spent) = self.budget_spent() {
            return Ok(Some(if otherwise == Status::Stalled { spent } else { Ending(otherwise, trouble) }));
        }
        let mut briefing = self.brief().await?;
        let image = briefing.image.take();
        let (revision, cost) = planner::revise(&mut self.planner, &briefing.with(&[("trouble", &defuse(&trouble))]), image).await?;
        let status = match revision.verdict {
            Verdict::Impossible => Status::GaveUp,
            Verdict::NeedsLogin => Status::NeedsLogin,
            Verdict::NeedsInput => Status::NeedsInput,
            Verdict::Continue => {
                self.replans += 1;
                self.stalls.forgive();
                self.memory.adopt(revision.subgoals, Some(&trouble));
                self.memory.record(self.steps, &format!("the plan is new, because {trouble}. The planner says: {}", revision.reason));
                self.reporter.send(Event::Planned { subgoals: self.memory.plan.clone(), trouble: Some(trouble), cost });
                return Ok(None);
            }
        };
        Ok(Some(Ending(status, if revision.reason.trim().is_empty() { trouble } else { revision.reason })))
    }

    /// The first time, the planner may know another way.
    pub(super) async fn consider_giving_up(&mut self, reason: String, needs_login: bool) -> Result<Option<Ending>> {
        let (status, wall) = if needs_login { (Status::NeedsLogin, " at a sign-in wall or CAPTCHA") } else { (Status::GaveUp, "") };
        let trouble = format!("the web agent gives up{wall}: {reason}");
        if std::mem::replace(&mut self.gave_up_before, true) {
            return Ok(Some(Ending(status, trouble)));
        }
        self.replan(&trouble, status).await
    }

    pub(super) async fn check(&mut self, answer: String, quotes: Vec<Quote>, data: Option<Value>) -> Result<Option<Ending>> {
        self.page.finish_downloads().await;
        let mut briefing = self.brief().await?;
        let (image, citations) = (briefing.image.take(), self.sources.verify(quotes));
        let (shown, cited) = (defuse(&cut(&answer, 20_000)), defuse(&citations.iter().map(tell).collect::<Vec<_>>().join("\n")));
        let values = briefing.with(&[("answer", &shown), ("citations", if cited.is_empty() { "(none)" } else { &cited })]);
        let (check, cost) = planner::check(&mut self.planner, &values, image).await?;
        self.reporter.send(Event::Checked { accepted: check.accept, reason: check.reason.clone(), cost });
        self.memory.record(self.steps, &format!("done {} -> SENT BACK by the planner: {}", quote(&cut(&answer, 300)), check.reason));
        self.offered = Some((answer, citations, data));
        self.rejections += u32::from(!check.accept);
        Ok(match check.accept {
            true => Some(Ending(Status::Done, String::new())),
            false if self.rejections > MOST_REJECTIONS => {
                Some(Ending(Status::CheckFailed, format!("the answer was not accepted: {}", check.reason)))
            }
            false => None,
        })
    }
}

fn tell(citation: &Citation) -> String {
    let verdict = if citation.verified { "FOUND on" } else { "NOT FOUND in the text seen on" };
    format!("- {} {verdict} {}", quote(&cut(&citation.quote, 500)), cut(&one_line(&citation.url), 200))
}
