//! Asking every frame of the tab the same question, in view or not, and acting on an element that one of them names.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::Page;
use super::probe::{Bounds, DEEPEST_FRAME, FRAME_LIMIT};
use super::view::{Place, Target};
use super::watch::{Outcome, told};

const MOST_FRAMES: usize = 50;

#[derive(Deserialize)]
struct Surveyed<T> {
    found: T,
    frames: Vec<u64>,
}

/// An answer of the probe, or its reason for giving none, in words for the model.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Or<T> {
    Refused { refusal: String },
    Given(T),
}

impl<T> Or<T> {
    pub(super) fn given(self) -> Outcome<T> {
        match self {
            Self::Refused { refusal } => told(refusal),
            Self::Given(answer) => Ok(answer),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Pinned {
    pub role: String,
    pub name: String,
    pub state: String,
    #[serde(rename = "box")]
    pub bounds: Bounds,
}

impl Page {
    /// The tab's own answer comes first. A frame that gives none in time is left out.
    pub(super) async fn survey<T: DeserializeOwned>(
        &self,
        method: &str,
        request: Value,
    ) -> Outcome<Vec<(Place, T)>> {
        let mut answers = Vec::new();
        let mut places = VecDeque::from([Place::top(self.top())]);
        let request = json!({ "method": method, "request": request });
        while let Some(place) = places.pop_front().filter(|_| answers.len() < MOST_FRAMES) {
            let answer = match place.owners.len() {
                0 => Some(
                    self.ask_patiently(&place.frame, "survey", request.clone())
                        .await?,
                ),
                _ => timeout(
                    FRAME_LIMIT * 3,
                    self.call(&place.frame, "survey", request.clone()),
                )
                .await
                .ok()
                .and_then(Result::ok),
            };
            let Some(Surveyed { found, frames }) = answer else {
                continue;
            };
            for element in frames
                .into_iter()
                .take(MOST_FRAMES)
                .filter(|_| place.owners.len() < DEEPEST_FRAME)
            {
                places.extend(
                    timeout(FRAME_LIMIT, self.enter(&place, element))
                        .await
                        .ok()
                        .and_then(Result::ok),
                );
            }
            answers.push((place, found));
        }
        Ok(answers)
    }

    /// Scrolls the documents around a frame so that it is in view.
    pub(super) async fn show_frames(&self, place: &Place) -> Outcome<()> {
        for (owner, element) in place.owners.iter().rev() {
            self.ask::<Value>(owner, "showFrame", json!({ "id": element }))
                .await?;
        }
        Ok(())
    }

    /// Brings an element into view, as a target for any action.
    pub(super) async fn pin(&self, place: &Place, element: u64) -> Outcome<(Target, Pinned)> {
        self.show_frames(place).await?;
        let Some(pinned) = self
            .ask::<Option<Pinned>>(&place.frame, "pin", json!({ "id": element }))
            .await?
        else {
            return told("the control left the page");
        };
        Ok((
            Target {
                place: Arc::new(place.clone()),
                element,
                name: pinned.name.clone(),
                spot: None,
            },
            pinned,
        ))
    }
}
