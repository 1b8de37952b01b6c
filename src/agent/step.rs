//! One step: show the web agent the page, let it decide, and carry its actions out.
//!
//! The actions of one reply were all chosen from one snapshot, so they stop once that no longer
//! holds.

use super::answer::Proposal;
use super::delegate::AgentActions;
use super::human::Approval;
use super::resume::InDoubt;
use super::schemas::AvailableActions;
use super::stall::Observed;
use super::{Agent, Ending, Turn, web};
use crate::page::PageSnapshot;
use crate::page::effect::{ActionResult, Report};
use crate::runtime::perform::{ActionRequest, Performed, Picture};
use crate::types::action::{Action, ActionKind};
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::outcome::Status;

const MOST_READINGS: usize = 3;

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
        let available = self.available_actions(&briefing.snapshot);
        let step = self.progress.steps + 1;
        let variables = briefing
            .variables
            .with("step", format!("{step} of {}", self.settings.max_steps));
        let deciding = web::decide(&mut self.callers.web, variables, briefing.image, available);
        let deciding = self.session.while_waiting_for(deciding);
        let Some((decision, cost)) = self.human.unless_paused(deciding).await.transpose()? else {
            return Ok(Turn::GoOn);
        };
        self.progress.steps = step;
        self.memory.set_notes(step, &decision.notes);
        self.memory.subgoal = decision.subgoal.unwrap_or(self.memory.subgoal);
        self.reporter.send(Event::Decided {
            step,
            notes: self.memory.notes.clone(),
            drawing: briefing.drawing,
            cost,
        });

        if let Some(turn) = decision.actions.first().cloned().and_then(verdict) {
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

    fn available_actions(&self, snapshot: &PageSnapshot) -> AvailableActions {
        AvailableActions {
            dialog: snapshot.has_dialog(),
            tabs: snapshot.has_other_tabs(),
            files: self.page.files().has_any(),
            screenshots: self.settings.screenshots,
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
        actions: &[Action],
        shown: &PageSnapshot,
    ) -> Result<Option<Ending>> {
        self.memory.readings.clear();
        let in_doubt = self.in_doubt.take();
        for (at, proposed) in actions.iter().enumerate() {
            let rest = &actions[at + 1..];
            // Only the picture after the last action is shown to a model.
            let is_last = rest.first().is_none_or(Action::is_verdict);
            let picture = if self.settings.screenshots && is_last {
                Picture::Taken
            } else {
                Picture::None
            };
            let request = ActionRequest {
                action: proposed,
                shown,
                step: self.progress.steps,
                by_person: false,
                picture,
            };
            if let Some(doubted) = &in_doubt
                && doubted.may_be(request)
            {
                let warning = "NOT DONE: it may have taken effect before the stop. Look first";
                self.remember(&format!("{} -> {warning}", doubted.description));
                break;
            }
            let action = match self.approval(proposed, shown).await {
                Approval::Given(action) => action,
                Approval::Withheld => break,
                Approval::NoOne(ending) => return Ok(Some(ending)),
            };
            let request = ActionRequest {
                action: &action,
                by_person: action != *proposed,
                ..request
            };
            let Performed {
                description,
                result,
            } = self.act(request).await?;
            if result.is_unmet() {
                let reason = format!("{description} is false: {}", result.text);
                return Ok(Some(Ending::new(Status::CheckFailed, reason)));
            }
            if let Some(next) = rest.first()
                && let Some(halt) = self.halt(&result, next)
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

    fn halt(&self, last: &ActionResult, next: &Action) -> Option<Halt> {
        if !last.is_ok() {
            Some(Halt::Failed)
        } else if last.page_changed {
            Some(Halt::PageChanged)
        } else if self.human.is_paused() {
            Some(Halt::Paused)
        } else if self.memory.readings.len() >= MOST_READINGS {
            Some(Halt::EnoughRead)
        } else if next.is_verdict() {
            Some(Halt::VerdictFollows)
        } else {
            None
        }
    }

    /// Does one action, and takes in what it found.
    async fn act(&mut self, request: ActionRequest<'_>) -> Result<Performed> {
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
        let mut done = self
            .session
            .perform(self.page, request, &mut delegate)
            .await?;
        if let Some(video) = delegate.video {
            self.take_in_video(&url, &video);
        }
        self.take_in(request.action, &mut done.result);

        let Performed {
            description,
            result,
        } = &done;
        self.stalls.add(Observed {
            key: request.key(),
            ok: result.is_ok(),
            fingerprint: result.fingerprint,
            description,
            effect: &result.text,
        });
        let verdict = if result.is_ok() { "" } else { "FAILED: " };
        self.remember(&format!("{description} -> {verdict}{}", result.text));
        self.save_state(None);
        Ok(done)
    }

    /// Takes the data out of the result, whose text stays.
    fn take_in(&mut self, action: &Action, result: &mut ActionResult) {
        let query = match action {
            Action::Read { query, .. } => query.as_deref(),
            _ => None,
        };
        match result.take_report() {
            Some(Report::Read(reading)) => self.take_in_reading(reading, query),
            Some(Report::Extracted(table)) => self.take_in_table(*table),
            _ => {}
        }
        // An extraction's counts are our own figures, and no page's.
        if action.kind() != ActionKind::Extract {
            self.sources.add_figures(&result.text);
        }
    }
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
