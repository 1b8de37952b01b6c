//! One step: show the web agent the page, let it decide, and carry its actions out.
//!
//! The actions of one reply were all chosen from one snapshot. Once that no longer holds, only those
//! go on that do not rest on it.

use std::ops::ControlFlow;
use std::slice;
use std::time::Duration;

use super::answer::Proposal;
use super::delegate::AgentActions;
use super::human::Approval;
use super::resume::InDoubt;
use super::schemas::AvailableActions;
use super::stall::Observed;
use super::web::Chosen;
use super::{Agent, Ending, Turn, web};
use crate::page::effect::{ActionResult, Report};
use crate::page::refusal::Refusal;
use crate::page::{PageSnapshot, query};
use crate::runtime::perform::{ActionRequest, Actor, Performed, Picture};
use crate::types::action::{Action, ActionKey, ActionKind};
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::outcome::Status;
use crate::types::query::Query;
use crate::types::scale::Scale;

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
    #[display(
        "done, give_up, replan and ask_user go in a reply of their own, after you have seen the \
         effects"
    )]
    VerdictFollows,
}

impl Agent<'_> {
    pub(super) async fn step(&mut self) -> Result<Turn> {
        let briefing = self.brief().await?;
        let available = self.available_actions();
        let step = self.progress.steps + 1;
        let variables = briefing
            .variables
            .with("step", format!("{step} of {}", self.settings.max_steps));
        let deciding = web::decide(&mut self.callers.web, variables, briefing.image, available);
        let deciding = self.session.while_waiting_for(deciding);
        let Some((mut decision, cost)) = self.human.unless_paused(deciding).await.transpose()?
        else {
            return Ok(Turn::GoOn);
        };
        let scale = self.scale_of(&briefing.snapshot);
        for chosen in &mut decision.actions {
            chosen.action.points_to_pixels(scale);
        }
        self.progress.steps = step;
        self.memory.set_notes(step, &decision.notes);
        self.memory.subgoal = decision.subgoal.unwrap_or(self.memory.subgoal);
        self.reporter.send(Event::Decided {
            step,
            notes: self.memory.notes.clone(),
            drawing: briefing.drawing,
            cost,
        });

        if let Some(turn) = decision
            .actions
            .first()
            .and_then(|first| verdict(first.action.clone()))
        {
            return Ok(turn);
        }
        if let Some(ending) = self
            .carry_out(&decision.actions, &briefing.snapshot)
            .await?
        {
            return Ok(Turn::Ends(ending));
        }
        Ok(self.stalls.end_step().map_or(Turn::GoOn, Turn::Stalled))
    }

    fn available_actions(&self) -> AvailableActions {
        AvailableActions {
            screenshots: self.settings.screenshots,
            grid: self.callers.web.sight.uses_grid,
            data: self.rules.schema.is_some(),
            custom: self
                .rules
                .actions
                .iter()
                .map(|action| action.name.clone())
                .collect(),
        }
    }

    async fn carry_out(
        &mut self,
        reply: &[Chosen],
        shown: &PageSnapshot,
    ) -> Result<Option<Ending>> {
        self.memory.readings.clear();
        self.memory.code_shown = None;
        let in_doubt = self.in_doubt.take();
        let mut standing = Standing::AsShown;
        for (at, chosen) in reply.iter().enumerate() {
            let rest = &reply[at + 1..];
            // Only the picture after the last action is shown to a model.
            let is_last = rest.first().is_none_or(|next| next.action.is_verdict());
            let result = match self
                .try_one(chosen, shown, is_last, in_doubt.as_ref())
                .await?
            {
                ControlFlow::Continue(result) => result,
                ControlFlow::Break(ending) => return Ok(ending),
            };
            standing = standing.after(chosen, &result);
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
        Ok(None)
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
        self.take_note(chosen.action.key(|_| None), &done);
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

    /// Does one action, and takes in what it found.
    async fn act(&mut self, request: ActionRequest<'_>) -> Result<Performed> {
        let mut done = match request.action {
            Action::RunCode { code } => self.run_code(request, code).await?,
            _ => self.perform_one(request).await?,
        };
        self.take_in(request.action, &mut done.result);
        self.take_note(request.key(), &done);
        self.save_state(None);
        Ok(done)
    }

    /// An action of the web agent's, or of its code.
    pub(super) async fn perform_one(&mut self, request: ActionRequest<'_>) -> Result<Performed> {
        let may_change_site = !request.action.spec().only_looks;
        self.save_state(may_change_site.then(|| InDoubt::of(request)));
        let url = self.page.url();
        let mut delegate = AgentActions {
            web: &mut self.callers.web,
            rules: &self.rules,
            task: &self.memory.task,
            screenshots: self.settings.screenshots,
            video: None,
        };
        let done = self
            .session
            .perform(self.page, request, &mut delegate)
            .await?;
        if let Some(video) = delegate.video {
            self.take_in_video(&url, &video);
        }
        Ok(done)
    }

    /// Tells the history and the stall detector.
    fn take_note(&mut self, key: ActionKey, done: &Performed) {
        let Performed {
            description,
            result,
        } = done;
        let is_code = key.kind == ActionKind::RunCode;
        self.stalls.add(Observed {
            key,
            ok: result.is_ok(),
            fingerprint: result.fingerprint,
            description,
            effect: &result.text,
        });
        let verdict = if result.is_ok() { "" } else { "FAILED: " };
        let line = format!("{description} -> {verdict}{}", result.text);
        // What code prints is data, and code points in pixels.
        let scale = if is_code {
            Scale::PIXELS
        } else {
            self.scale_of(self.page.last_snapshot())
        };
        self.remember(&scale.reword(&line));
    }

    /// Takes the data out of the result, whose text stays.
    fn take_in(&mut self, action: &Action, result: &mut ActionResult) {
        let query = match action {
            Action::Read { query, .. } => query.as_deref(),
            _ => None,
        };
        match result.take_report() {
            Some(Report::Read(mut reading)) => {
                let scale = self.scale_of(self.page.last_snapshot());
                for part in &mut reading.parts {
                    part.place = scale.reword(&part.place).into();
                }
                self.take_in_reading(reading, query);
            }
            Some(Report::Extracted(table)) => self.take_in_table(*table),
            _ => {}
        }
        if effect_supports_figures(action.kind()) {
            self.sources.add_figures(&result.text);
        }
    }
}

/// An extraction's counts are our own figures, and what code prints may be its own literals.
pub(super) fn effect_supports_figures(kind: ActionKind) -> bool {
    !matches!(kind, ActionKind::Extract | ActionKind::RunCode)
}

/// The turn that an action asks for, if it is a verdict.
fn verdict(action: Action) -> Option<Turn> {
    Some(match action {
        Action::Replan { reason } => Turn::AsksForPlan(reason),
        Action::AskUser { text } => Turn::AsksUser(text),
        Action::GiveUp {
            reason,
            needs_login,
        } => Turn::GivesUp {
            reason,
            needs_login: needs_login.unwrap_or_default(),
        },
        Action::Done {
            answer,
            citations,
            data,
        } => Turn::Answers(Proposal {
            text: answer,
            quotes: citations.unwrap_or_default(),
            data,
        }),
        _ => return None,
    })
}
