//! Carrying out the actions of one reply, as far as they still hold.
//!
//! They were all chosen from one snapshot. Once that no longer holds, only those go on that do not
//! rest on it.

use std::ops::ControlFlow;
use std::slice;
use std::time::Duration;

use super::answer::Proposal;
use super::human::Approval;
use super::resume::InDoubt;
use super::step::verdict;
use super::web::Chosen;
use super::{Agent, Ending, Turn};
use crate::page::effect::ActionResult;
use crate::page::refusal::Refusal;
use crate::page::{PageSnapshot, query};
use crate::runtime::perform::{ActionRequest, Actor, Performed, Picture};
use crate::types::action::ActionKind;
use crate::types::error::Result;
use crate::types::notice::Notice;
use crate::types::outcome::Status;
use crate::types::query::Query;

const MOST_READINGS: usize = 3;
/// How long a control that is named by its role and name may take to appear.
const NAMED_WAIT: Duration = Duration::from_secs(3);

/// How the page stands to the snapshot that a reply was chosen from.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    AsShown,
    /// It is another, and nothing is known of it.
    Unseen,
    /// It is another, and had a control that the reply named.
    AsForeseen,
}

impl Standing {
    fn after(self, chosen: &Chosen, result: &ActionResult) -> Self {
        match self {
            _ if result.page_changed => Self::Unseen,
            Self::Unseen if chosen.named.is_some() => Self::AsForeseen,
            same => same,
        }
    }

    fn allows(self, next: &Chosen) -> bool {
        use ActionKind::{Extract, Find, Navigate, Press, Read, RunCode, Scroll, Type, Wait};
        if self == Self::AsShown || next.named.is_some() {
            return true;
        }
        match next.action.kind() {
            _ if next.action.marks().next().is_some() => false,
            Navigate | Read | Find | Wait | Scroll | Extract | RunCode => true,
            Press | Type => self == Self::AsForeseen,
            _ => false,
        }
    }
}

/// Why the rest of a reply's actions are not carried out.
#[derive(derive_more::Display)]
enum Halt {
    #[display("that action failed")]
    Failed,
    #[display("the page changed")]
    PageChanged,
    #[display("the user took over")]
    Paused,
    #[display("one step shows only so much reading")]
    EnoughRead,
    /// An answer that was written before its evidence was seen would be a guess.
    #[display("look at the effects before you answer, give up or ask")]
    VerdictFollows,
}

impl Agent<'_> {
    pub(super) async fn carry_out(
        &mut self,
        reply: &[Chosen],
        shown: &PageSnapshot,
    ) -> Result<Turn> {
        self.memory.readings.clear();
        self.memory.code_shown = None;
        let in_doubt = self.in_doubt.take();
        let mut standing = Standing::AsShown;
        let mut went_smoothly = true;
        for (at, chosen) in reply.iter().enumerate() {
            let rest = &reply[at + 1..];
            // Only the picture after the last action is shown to a model.
            let is_last = rest.first().is_none_or(|next| next.action.is_verdict());
            let result = match self
                .try_one(chosen, shown, is_last, in_doubt.as_ref())
                .await?
            {
                ControlFlow::Continue(result) => result,
                ControlFlow::Break(ending) => return Ok(ending.map_or(Turn::GoOn, Turn::Ends)),
            };
            standing = standing.after(chosen, &result);
            went_smoothly &= is_smooth(&result);
            if let Some(next) = rest.first().filter(|next| next.is_ahead && went_smoothly)
                && let Some(Turn::Answers(proposal)) = verdict(next.action.clone())
                && self.can_answer_ahead(&result)
            {
                return Ok(Turn::Answers(Proposal {
                    is_ahead: true,
                    ..proposal
                }));
            }
            if let Some(next) = rest.first()
                && let Some(halt) = self.halt(&result, standing, next)
            {
                self.remember(&format!(
                    "the remaining {} of your actions did not run: {halt}",
                    rest.len()
                ));
                break;
            }
        }
        Ok(Turn::GoOn)
    }

    /// An answer may foresee that actions work, and never what a page has yet to tell.
    fn can_answer_ahead(&self, last: &ActionResult) -> bool {
        let snapshot = self.page.last_snapshot();
        let is_held_up =
            snapshot.has_dialog() || snapshot.is_http_error() || self.human.is_paused();
        let has_news = !self.memory.readings.is_empty() || last.circumstances.opened_dialog;
        !is_held_up && !has_news && !last.circumstances.idle
    }

    /// Finds an action's control if it is named, has the action approved, and does it. It breaks if
    /// the reply ends here, and perhaps the run.
    async fn try_one(
        &mut self,
        chosen: &Chosen,
        shown: &PageSnapshot,
        is_last: bool,
        in_doubt: Option<&InDoubt>,
    ) -> Result<ControlFlow<Option<Ending>, ActionResult>> {
        let located = match &chosen.named {
            None => None,
            Some(query) => {
                match query::locate(self.page, slice::from_ref(query), NAMED_WAIT).await? {
                    Ok(located) => Some(located.snapshot),
                    Err(refusal) => {
                        return Ok(ControlFlow::Continue(
                            self.not_found(chosen, query, refusal),
                        ));
                    }
                }
            }
        };
        let request = ActionRequest {
            action: &chosen.action,
            shown: located.as_ref().unwrap_or(shown),
            step: self.progress.steps,
            actor: Actor::Agent,
            picture: if self.settings.screenshots && is_last {
                Picture::Taken
            } else {
                Picture::None
            },
        };
        if let Some(doubted) = in_doubt.filter(|doubted| doubted.may_be(request)) {
            let warning = "NOT DONE: it may have taken effect before the stop. Look first";
            self.remember(&format!("{} -> {warning}", doubted.description));
            return Ok(ControlFlow::Break(None));
        }
        let action = match self.approval(request.action, request.shown).await {
            Approval::Given(action) => action,
            Approval::Withheld => return Ok(ControlFlow::Break(None)),
            Approval::NoOne(ending) => return Ok(ControlFlow::Break(Some(ending))),
        };
        let Performed {
            description,
            result,
        } = self.act(request.approved_as(&action)).await?;
        if result.is_unmet() {
            let reason = format!("{description} is false: {}", result.text);
            return Ok(ControlFlow::Break(Some(Ending::new(
                Status::CheckFailed,
                reason,
            ))));
        }
        let ending = self.ending_in_code.take();
        Ok(
            match ending.or_else(|| Ending::for_want_of_approval(self.session)) {
                Some(ending) => ControlFlow::Break(Some(ending)),
                None => ControlFlow::Continue(result),
            },
        )
    }

    fn not_found(&mut self, chosen: &Chosen, query: &Query, refusal: Refusal) -> ActionResult {
        let refusal = Refusal::Foreign(self.page.redact(&refusal.to_string()));
        let done = Performed {
            description: chosen.action.describe(|_| query.words.clone()),
            result: ActionResult::off_page(Err(refusal)),
        };
        self.reporter
            .notice(format!("{}: {}", done.description, done.result.text));
        self.take_note(chosen.action.key(|_| None), &done, None);
        done.result
    }

    fn halt(&self, last: &ActionResult, standing: Standing, next: &Chosen) -> Option<Halt> {
        let snapshot = self.page.last_snapshot();
        let went_wrong = snapshot.has_dialog() || snapshot.is_http_error();
        if !last.is_ok() {
            Some(Halt::Failed)
        } else if !standing.allows(next) || (last.page_changed && went_wrong) {
            Some(Halt::PageChanged)
        } else if self.human.is_paused() {
            Some(Halt::Paused)
        } else if self.memory.readings.len() >= MOST_READINGS {
            Some(Halt::EnoughRead)
        } else if next.action.is_verdict() {
            Some(Halt::VerdictFollows)
        } else {
            None
        }
    }
}

/// A message in the page may as well be one of success, so it is left to the planner's check.
fn is_smooth(result: &ActionResult) -> bool {
    let was_held_back = result
        .notices()
        .iter()
        .any(|notice| matches!(notice, Notice::NotSent(_)));
    result.is_ok() && !result.has_failed_write() && !was_held_back
}
