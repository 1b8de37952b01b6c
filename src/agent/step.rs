//! One step: look, let the web agent decide, and carry its actions out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::human::Approval;
use super::schemas::Offer;
use super::{Agent, Ending, Turn, web};
use crate::page::{ActionOutput, ActionResult, PageSnapshot};
use crate::runtime::perform::{ActionRequest, Picture};
use crate::types::action::Action;
use crate::types::error::Result;
use crate::types::event::Event;
use crate::types::mark::MarkSource;
use crate::types::outcome::Status;

const MOST_READINGS: usize = 3;

/// The page and the run so far, as a model is shown them.
pub(super) struct Briefing {
    pub view: Arc<PageSnapshot>,
    pub image: Option<Vec<u8>>,
    drawing: Duration,
    values: Vec<(&'static str, String)>,
}

impl Briefing {
    /// The values of a prompt's variables, with those that only it has.
    pub(super) fn with<'a>(&'a self, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        self.values
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .chain(more.iter().copied())
            .collect()
    }
}

impl Agent<'_> {
    pub(super) async fn brief(&mut self) -> Result<Briefing> {
        let view = self.page.observe(self.settings.screenshots).await?;
        for notice in self.page.take_notices() {
            self.memory.record(self.progress.steps, &notice);
            self.reporter.notice(notice);
        }
        let began = Instant::now();
        let scan = self
            .memory
            .readings
            .iter()
            .rev()
            .find_map(|reading| reading.picture.clone())
            .filter(|_| self.settings.screenshots);
        let image = if scan.is_some() || !self.settings.screenshots {
            scan
        } else {
            view.jpeg().await?
        };
        self.saw(&view.url, &view.words());
        if view
            .marks
            .iter()
            .any(|mark| mark.source == MarkSource::Vision)
        {
            self.sources.saw_pictures_of(&view.url);
        }
        let values = self
            .memory
            .values()
            .into_iter()
            .chain([("page", view.listing() + self.memory.reading().as_str())])
            .collect();
        Ok(Briefing {
            view,
            image,
            drawing: began.elapsed(),
            values,
        })
    }

    pub(super) async fn step(&mut self) -> Result<Turn> {
        let mut briefing = self.brief().await?;
        let image = briefing.image.take();
        let step = format!("{} of {}", self.progress.steps + 1, self.settings.max_steps);
        let values = briefing.with(&[("step", &step)]);
        let dialog = briefing.view.has_dialog();
        let tabs = briefing.view.has_other_tabs();
        let upload = self.page.files.has_any();
        let custom = self
            .rules
            .actions
            .iter()
            .map(|action| action.name.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        let offer = Offer {
            dialog,
            tabs,
            upload,
            zoom: self.settings.screenshots,
            data: self.rules.schema.is_some(),
            custom,
        };
        let deciding =
            self.session
                .while_waiting_for(web::decide(&mut self.web, &values, image, offer));
        let Some((decision, cost)) = self.human.unless_paused(deciding).await.transpose()? else {
            return Ok(Turn::GoOn);
        };
        self.progress.steps += 1;
        self.memory.note(self.progress.steps, &decision.notes);
        self.memory.subgoal = decision.subgoal.unwrap_or(self.memory.subgoal);
        self.reporter.send(Event::Decided {
            step: self.progress.steps,
            notes: self.memory.notes.clone(),
            drawing: briefing.drawing,
            cost,
        });

        match decision.actions.first().cloned() {
            Some(Action::Replan { reason }) => Ok(Turn::AsksForPlan(reason)),
            Some(Action::GiveUp {
                reason,
                needs_login,
            }) => Ok(Turn::GivesUp {
                reason,
                needs_login: needs_login.unwrap_or_default(),
            }),
            Some(Action::Done {
                answer,
                citations,
                data,
            }) => Ok(Turn::Answers {
                answer,
                quotes: citations.unwrap_or_default(),
                data,
            }),
            Some(Action::AskUser { text }) => Ok(Turn::AsksUser(text)),
            _ => Ok(
                match self.carry_out(&decision.actions, &briefing.view).await? {
                    Some(ending) => Turn::Ends(ending),
                    None => self.stalls.end_step().map_or(Turn::GoOn, Turn::Stalled),
                },
            ),
        }
    }

    /// Stops at the first action that fails or leaves the page.
    async fn carry_out(
        &mut self,
        actions: &[Action],
        shown: &PageSnapshot,
    ) -> Result<Option<Ending>> {
        self.memory.readings.clear();
        let in_doubt = self.in_doubt.take();
        for (at, proposed) in actions.iter().enumerate() {
            let rest = &actions[at + 1..];
            if let Some(action) = in_doubt
                .as_ref()
                .filter(|doubted| alike(doubted, &proposed.describe(|mark| shown.name_of(mark))))
            {
                self.memory.record(
                    self.progress.steps,
                    &format!(
                        "{action} -> NOT DONE: it may have taken effect before the stop. Look first"
                    ),
                );
                break;
            }
            let action = match self.approval(proposed, shown).await {
                Approval::Given(action) => action,
                Approval::Withheld => break,
                Approval::NoOne(ending) => return Ok(Some(ending)),
            };
            let picture =
                if self.settings.screenshots && rest.first().is_none_or(Action::is_verdict) {
                    Picture::Taken
                } else {
                    Picture::None
                };
            let (description, effect) = self
                .act(ActionRequest {
                    action: &action,
                    shown,
                    step: self.progress.steps,
                    by_person: action != *proposed,
                    picture,
                })
                .await?;
            let why = match rest.first() {
                _ if matches!(effect.found, Some(ActionOutput::Unmet)) => {
                    return Ok(Some(Ending(
                        Status::CheckFailed,
                        format!("{description} is false: {}", effect.text),
                    )));
                }
                None => break,
                Some(_) if !effect.ok => "that action failed",
                Some(_) if effect.page_changed => "the page changed",
                Some(_) if self.human.is_paused() => "the user took over",
                Some(_) if self.memory.readings.len() >= MOST_READINGS => {
                    "one step shows only so much reading"
                }
                // An answer that was written before its evidence was seen would be a guess.
                Some(next) if next.is_verdict() => {
                    "done, give_up, replan and ask_user go in a reply of their own, after you have seen the effects"
                }
                Some(_) => continue,
            };
            self.memory.record(
                self.progress.steps,
                &format!(
                    "the remaining {} of your actions did not run: {why}",
                    rest.len()
                ),
            );
            break;
        }
        Ok(None)
    }

    /// Does one action, and takes in what it found. Returns it in words, with its effect.
    async fn act(&mut self, request: ActionRequest<'_>) -> Result<(String, ActionResult)> {
        self.save_state((!request.action.only_looks()).then(|| request.description()));
        let done_by_us = match request.action {
            Action::Extract(mapping) if mapping.rows.is_empty() => {
                self.session.record_intent(request).await?;
                Some(self.extract(&mapping.text, request.shown).await?)
            }
            Action::AskVideo { text } => {
                Some((request.action.clone(), self.ask_video(text).await?))
            }
            Action::Custom { name, input } => {
                self.session.record_intent(request).await?;
                Some((request.action.clone(), self.call_custom(name, input).await?))
            }
            _ => None,
        };
        let (description, mut effect) = match done_by_us {
            Some((action, effect)) => (
                self.session
                    .record_result(
                        self.page,
                        ActionRequest {
                            action: &action,
                            ..request
                        },
                        &effect,
                        Vec::new(),
                    )
                    .await?,
                effect,
            ),
            None => self.session.perform(self.page, request).await?,
        };
        if let Some(found) = effect
            .found
            .take_if(|found| !matches!(found, ActionOutput::Unmet))
        {
            self.take_in(
                found,
                if let Action::Read { query, .. } = request.action {
                    query.as_deref()
                } else {
                    None
                },
            );
        }
        self.sources
            .know_figures(if matches!(request.action, Action::Extract(_)) {
                ""
            } else {
                &effect.text
            });
        self.stalls
            .acted(&description, &effect.text, effect.ok, effect.state);
        self.memory.record(
            request.step,
            &format!(
                "{description} -> {}{}",
                if effect.ok { "" } else { "FAILED: " },
                effect.text
            ),
        );
        self.save_state(None);
        Ok((description, effect))
    }
}

/// Whether two actions in words may be the same one. A control with no name can look otherwise and be elsewhere once its page has loaded again.
fn alike(one: &str, other: &str) -> bool {
    let placeless = |word: &&str| !word.starts_with("at=") && !word.starts_with("hint=");
    one.split(' ')
        .filter(placeless)
        .eq(other.split(' ').filter(placeless))
}
