//! From marks to locators, and from a locator or a selector back to something that can be acted on.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::{join, join_all};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::Page;
use super::probe::FRAME_LIMIT;
use super::spots::Spot;
use super::survey::Or;
use super::view::{PageSnapshot, Place, Target};
use super::watch::{Fault, Outcome, told, unless_interrupted};
use crate::browser::{Browser, Frame};
use crate::media::marks::Canvas;
use crate::media::vision::find_patch;
use crate::types::error::Result;
use crate::types::locator::{Candidate, ElementAttributes, Locator};
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::{mend_surrogates, quote};

/// The surroundings that a vision mark's patch takes in, since one blank field looks like another: left and right, above, below.
const MARGINS: [i32; 3] = [140, 24, 4];
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// A way to name a control without a mark.
pub(crate) enum TargetQuery<'a> {
    Recorded {
        locator: &'a Locator,
        other_data: bool,
    },
    Selector(&'a str),
}

async fn tell<T: DeserializeOwned>(
    browser: &dyn Browser,
    frame: &Frame,
    method: &str,
    id: u64,
) -> Option<T> {
    let reply = timeout(
        FRAME_LIMIT,
        browser.call(frame, method, &json!({ "id": id }).to_string()),
    )
    .await
    .ok()?
    .ok()?;
    serde_json::from_str(&mend_surrogates(&reply)).ok()
}

fn patch_of(
    Spot {
        bounds: [x, y, width, height],
        picture,
    }: &Spot,
) -> Option<Locator> {
    let left = (x - MARGINS[0]).max(0);
    let top = (y - MARGINS[1]).max(0);
    let png = picture
        .part([
            left,
            top,
            x + width + MARGINS[0] - left,
            y + height + MARGINS[2] - top,
        ])?
        .png()
        .ok()?;
    Some(Locator {
        role: "control".into(),
        patch: BASE64_STANDARD.encode(png),
        patch_box: vec![x - left, y - top, *width, *height],
        ..Locator::default()
    })
}

impl PageSnapshot {
    /// What the listing alone says of a mark.
    pub(crate) fn bare_locator(&self, number: u64) -> Option<Locator> {
        let (mark, target) = self.control(number)?;
        let named = || Locator {
            role: mark.role.clone(),
            attributes: ElementAttributes {
                name: mark.name.clone(),
                ..ElementAttributes::default()
            },
            ..Locator::default()
        };
        target.spot.as_ref().map_or_else(|| Some(named()), patch_of)
    }
}

impl Page {
    /// It borrows nothing, so that it can go to the browser just ahead of the action and cost no round trip of its own.
    pub(crate) fn locator(
        &self,
        shown: &PageSnapshot,
        number: u64,
    ) -> impl Future<Output = Option<Locator>> + use<> {
        let browser = self.browser.clone();
        let bare = shown.bare_locator(number);
        let target = shown
            .control(number)
            .map(|(_, target)| target.clone())
            .filter(|target| target.spot.is_none());
        async move {
            let Some(Target { place, element, .. }) = target else {
                return bare;
            };
            let frames = join_all(place.owners.iter().map(|(owner, frame)| {
                tell::<(String, bool)>(&*browser, owner, "describeFrame", *frame)
            }));
            let (described, frames) = join(
                tell::<Locator>(&*browser, &place.frame, "describeControl", element),
                frames,
            )
            .await;
            let (frames, twinned): (_, Vec<_>) = frames.into_iter().flatten().unzip();
            described.or(bare).map(|locator| Locator {
                frames,
                frame_has_duplicates: twinned.contains(&true),
                ..locator
            })
        }
    }

    /// Waits for each of the controls, and gives a view whose marks 1, 2 and so on are they. The inner error says why one is not there.
    pub(crate) async fn seek(
        &mut self,
        all: &[TargetQuery<'_>],
        patience: Duration,
    ) -> Result<Result<PageSnapshot, String>> {
        let mut found = PageSnapshot::default();
        let deadline = Instant::now() + patience;
        for sought in all {
            loop {
                self.follow_tabs().await?;
                let attempt = unless_interrupted(self.seek_once(sought, &mut found).await);
                match self.for_the_model(attempt).await? {
                    Ok(Some(())) => break,
                    _ if self.open_dialog().is_some() => return Ok(Err("a dialog is open".into())),
                    missed if Instant::now() >= deadline => {
                        return Ok(Err(missed
                            .err()
                            .unwrap_or("the page keeps changing".into())));
                    }
                    _ => tokio::time::sleep(LOOK_EVERY).await,
                }
            }
        }
        // An effect is told against the view that the scrolling has led to.
        if found
            .marks
            .iter()
            .any(|mark| mark.source == MarkSource::Dom)
        {
            self.look(false).await?;
        }
        Ok(Ok(found))
    }

    async fn seek_once(
        &mut self,
        sought: &TargetQuery<'_>,
        found: &mut PageSnapshot,
    ) -> Outcome<()> {
        let (place, element, role) = match *sought {
            TargetQuery::Recorded { locator, .. } if !locator.patch.is_empty() => {
                return self.seek_patch(locator, found).await;
            }
            TargetQuery::Recorded {
                locator,
                other_data,
            } => {
                let Locator {
                    role,
                    tag,
                    attributes:
                        ElementAttributes {
                            name, test_id, id, ..
                        },
                    ..
                } = locator;
                let wanted =
                    json!({ "role": role, "name": name, "tag": tag, "test_id": test_id, "id": id });
                let lists = self
                    .survey::<Vec<Candidate>>("listCandidates", wanted)
                    .await?;
                let (places, candidates): (Vec<_>, Vec<_>) = lists
                    .iter()
                    .flat_map(|(place, list)| list.iter().map(move |one| (place, one)))
                    .unzip();
                let at = locator
                    .choose(&candidates, other_data)
                    .map_err(|why| Fault::Told(format!("{}: {why}", locator.words())))?;
                (
                    places[at].clone(),
                    candidates[at].element,
                    Some(role.clone()),
                )
            }
            TargetQuery::Selector(selector) => {
                let mut matches = Vec::new();
                for (place, list) in self
                    .survey::<Or<Vec<u64>>>("listMatches", json!({ "selector": selector }))
                    .await?
                {
                    matches.extend(
                        list.given()?
                            .into_iter()
                            .map(|element| (place.clone(), element, None)),
                    );
                }
                match matches.len() {
                    1 => matches.remove(0),
                    count => {
                        return told(format!(
                            "{} matches {count} elements, and must match one",
                            quote(selector)
                        ));
                    }
                }
            }
        };
        let (target, pinned) = self.pin(&place, element).await?;
        let id = found.marks.len() as u32 + 1;
        let bounds = pinned.bounds.map(|length| length.round() as i32);
        found.marks.push(Mark {
            id,
            role: role.unwrap_or(pinned.role),
            name: self.redact(&pinned.name),
            state: pinned.state,
            bounds,
            source: MarkSource::Dom,
        });
        found.targets.push(target);
        Ok(())
    }

    async fn seek_patch(&mut self, locator: &Locator, found: &mut PageSnapshot) -> Outcome<()> {
        let patch = BASE64_STANDARD
            .decode(&locator.patch)
            .ok()
            .and_then(|png| Canvas::decode(&png, (0, 0)).ok());
        let (Some(Canvas(patch)), &[x, y, width, height]) = (patch, &locator.patch_box[..]) else {
            return told("its patch is no picture with a box");
        };
        let picture = Arc::new(self.plain_picture().await?);
        let searched = picture.clone();
        let places = tokio::task::spawn_blocking(move || find_patch(&searched.0, &patch))
            .await
            .unwrap_or_default();
        let [(left, top)] = places[..] else {
            return told(format!(
                "the drawn control is in the picture {} times",
                places.len()
            ));
        };
        let bounds = [
            (left as i32).saturating_add(x),
            (top as i32).saturating_add(y),
            width,
            height,
        ]
        .map(|length| length.clamp(0, 4096));
        found.add_spot(Spot { bounds, picture }, Place::top(self.top()));
        Ok(())
    }

    /// Returns when the document has changed, or after a moment.
    pub(super) async fn next_change(&self) -> Outcome<()> {
        unless_interrupted(
            self.ask::<Value>(
                &self.top(),
                "nextChange",
                json!({ "capMs": LOOK_EVERY.as_millis() as u64 }),
            )
            .await,
        )
        .map(drop)
    }
}
