//! One step: show the web agent the page, let it decide, and take in what each of its actions found.

use super::answer::Proposal;
use super::delegate::AgentActions;
use super::resume::InDoubt;
use super::schemas::AvailableActions;
use super::stall::Observed;
use super::{Agent, Turn, web};
use crate::page::effect::{ActionResult, Report};
use crate::runtime::perform::{ActionRequest, Performed};
use crate::types::action::{Action, ActionKey, ActionKind};
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::scale::Scale;
use crate::types::text::{cut, quote};

const LONGEST_CODE_IN_HISTORY: usize = 70;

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
        let turn = self
            .carry_out(&decision.actions, &briefing.snapshot)
            .await?;
        Ok(match turn {
            Turn::GoOn => self.stalls.end_step().map_or(Turn::GoOn, Turn::Stalled),
            other => other,
        })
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

    /// Does one action, and takes in what it found.
    pub(super) async fn act(&mut self, request: ActionRequest<'_>) -> Result<Performed> {
        let mut done = match request.action {
            Action::RunCode { code } => self.run_code(request, code).await?,
            _ => self.perform_one(request).await?,
        };
        self.take_in(request.action, &mut done.result);
        // The page that told a control from its namesakes is gone by the time of the check.
        let first_mark = request.action.marks().next();
        let place = first_mark.and_then(|mark| request.shown.place_of(mark));
        self.take_note(request.key(), &done, place);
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
    pub(super) fn take_note(&mut self, key: ActionKey, done: &Performed, place: Option<&str>) {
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
        // An older line is cut short, and what code found matters more than how.
        let description = if is_code {
            cut(description, LONGEST_CODE_IN_HISTORY)
        } else {
            description.into()
        };
        let place = place.map_or(String::new(), |place| format!(" in={}", quote(place)));
        let line = format!("{description}{place} -> {verdict}{}", result.text);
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
pub(super) fn verdict(action: Action) -> Option<Turn> {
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
            is_ahead: false,
        }),
        _ => return None,
    })
}
