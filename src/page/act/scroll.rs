//! Scrolling, finding text, and waiting for it.

use std::collections::VecDeque;
use std::time::Duration;

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::browser::Input;
use crate::page::Page;
use crate::page::probe::{DEEPEST_FRAME, FRAME_LIMIT};
use crate::page::view::{Place, Target};
use crate::page::watch::{Outcome, told, unless_interrupted};
use crate::types::action::Direction;
use crate::types::text::quote;

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const WAIT_FOR_TEXT: Duration = Duration::from_secs(15);
/// A wait looks up this often to see whether a tab or a dialog has opened.
const SLICE: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
enum Scrolled {
    Gone,
    Nothing,
    /// The page moves this pane itself.
    Wheel,
    Frame {
        id: u64,
    },
    #[serde(rename = "scrolled")]
    By {
        moved: u64,
        page: bool,
    },
}

#[derive(Default, Deserialize)]
struct Matches {
    count: usize,
    hidden: usize,
    frames: Vec<u64>,
}

impl Page {
    pub(super) async fn scroll(
        &mut self,
        direction: Direction,
        around: Option<&Target>,
    ) -> Outcome<String> {
        self.begin().await?;
        if around.is_some_and(|target| target.spot.is_some()) {
            return self.turn_wheel(direction, around).await;
        }
        let mut place =
            around.map_or_else(|| Place::top(self.top()), |target| (*target.place).clone());
        let mut from = around.map(|target| target.element);
        for _ in 0..=DEEPEST_FRAME {
            match self
                .ask(
                    &place.frame,
                    "scrollPane",
                    json!({ "direction": direction, "id": from }),
                )
                .await?
            {
                Scrolled::Gone => {
                    return told(
                        "the control is no longer on the page; choose from the new listing",
                    );
                }
                Scrolled::By { moved, page } => {
                    self.settle(None).await?;
                    let what = if page { "the page" } else { "the pane" };
                    return Ok(if moved == 0 {
                        format!("{what} is already at that end")
                    } else {
                        format!("{what} moved by {moved}px")
                    });
                }
                Scrolled::Wheel => break,
                Scrolled::Frame { id } => place = self.watched(self.enter(&place, id)).await?,
                Scrolled::Nothing => match place.owners.pop().filter(|_| from.is_some()) {
                    Some((owner, element)) => (place.frame, from) = (owner, Some(element)),
                    None => break,
                },
            }
        }
        self.turn_wheel(direction, around).await
    }

    /// For maps, slide shows and panes that move themselves.
    async fn turn_wheel(
        &mut self,
        direction: Direction,
        around: Option<&Target>,
    ) -> Outcome<String> {
        let width = f64::from(self.view.size.0);
        let height = f64::from(self.view.size.1);
        let (x, y) = match around {
            Some(target) => {
                self.aim(target, crate::page::aim::Need::Presence, false)
                    .await?
                    .point
            }
            None => (width / 2.0, height / 2.0),
        };
        let (across, down) = match direction {
            Direction::Up => (0.0, -0.6),
            Direction::Down => (0.0, 0.6),
            Direction::Left => (-0.6, 0.0),
            Direction::Right => (0.6, 0.0),
            Direction::Top => (0.0, -100.0),
            Direction::Bottom => (0.0, 100.0),
        };
        self.send(&[
            Input::Move(x, y),
            Input::Wheel(across * width, down * height),
        ])
        .await?;
        unless_interrupted(
            self.ask::<Value>(&self.top(), "nextFrame", Value::Null)
                .await,
        )?;
        self.settle(None).await?;
        Ok("nothing here has a scroll bar that way, so the mouse wheel was turned".into())
    }

    /// Counts the matches in all frames, and scrolls to the one numbered `show`.
    async fn search(&self, text: &str, show: Option<usize>) -> Outcome<Matches> {
        let mut all = Matches::default();
        let mut places = VecDeque::from([Place::top(self.top())]);
        while let Some(place) = places.pop_front() {
            let request =
                json!({ "text": text, "show": show.and_then(|show| show.checked_sub(all.count)) });
            let here: Matches = match place.owners.len() {
                0 => self.ask(&place.frame, "findText", request).await?,
                _ => timeout(FRAME_LIMIT, self.call(&place.frame, "findText", request))
                    .await
                    .ok()
                    .and_then(Result::ok)
                    .unwrap_or_default(),
            };
            let shown_here =
                show.is_some_and(|show| (all.count..all.count + here.count).contains(&show));
            if shown_here {
                self.show_frames(&place).await?;
            }
            all.count = all.count + here.count;
            all.hidden = all.hidden + here.hidden;
            for element in here
                .frames
                .into_iter()
                .filter(|_| place.owners.len() < DEEPEST_FRAME)
            {
                places.extend(
                    timeout(FRAME_LIMIT, self.enter(&place, element))
                        .await
                        .ok()
                        .and_then(Result::ok),
                );
            }
        }
        Ok(all)
    }

    pub(in crate::page) async fn count(&self, text: &str) -> Outcome<usize> {
        Ok(self.search(text, None).await?.count)
    }

    pub(super) async fn find(&mut self, text: &str) -> Outcome<String> {
        self.begin().await?;
        let key = format!("{} {}", self.view.document, text.to_lowercase());
        let mut show = if self.last_find.0 == key {
            self.last_find.1 + 1
        } else {
            0
        };
        let matches = self.search(text, Some(show)).await?;
        if matches.count == 0 {
            let hidden = if matches.hidden > 0 {
                ", except in a part that is hidden or folded away"
            } else {
                ""
            };
            return told(format!("{} is not on this page{hidden}", quote(text)));
        }
        if show >= matches.count {
            show = 0;
            self.search(text, Some(show)).await?;
        }
        self.last_find = (key, show);
        self.settle(None).await?;
        let next = if matches.count > 1 {
            "; the same find goes to the next"
        } else {
            ""
        };
        Ok(format!(
            "match {} of {} is in view{next}",
            show + 1,
            matches.count
        ))
    }

    pub(super) async fn wait(
        &mut self,
        time: Option<Duration>,
        text: Option<&str>,
    ) -> Outcome<String> {
        let text = text.filter(|text| !text.trim().is_empty());
        let usual = if text.is_some() {
            WAIT_FOR_TEXT
        } else {
            Duration::from_secs(1)
        };
        let asked = time.filter(|time| !time.is_zero()).unwrap_or(usual);
        let time = asked.min(LONGEST_WAIT);
        let deadline = Instant::now() + time;
        let mut appeared = false;
        while !appeared && self.open_dialog().is_none() && Instant::now() < deadline {
            self.follow_tabs()
                .await
                .map_err(crate::page::watch::Fault::Fatal)?;
            let slice = SLICE.min(deadline.saturating_duration_since(Instant::now()));
            let Some(text) = text else {
                unless_interrupted(self.watched(sleep(slice).map(Ok)).await)?;
                continue;
            };
            appeared = unless_interrupted(self.count(text).await)?.is_some_and(|count| count > 0);
            if !appeared {
                self.next_change().await?;
            }
        }
        self.settle(None).await?;
        match text {
            Some(text) if appeared => Ok(format!("{} is on the page", quote(text))),
            Some(text) if self.open_dialog().is_none() => told(format!(
                "{} did not appear in {:.0} s",
                quote(text),
                time.as_secs_f64()
            )),
            _ if asked > time => Ok(format!("one wait lasts at most {} s", time.as_secs())),
            _ => Ok(String::new()),
        }
    }
}
