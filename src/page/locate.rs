//! From marks to locators, and from a locator or a selector back to something that can be acted on.
//!
//! A query must fit exactly one control: no control is better than the wrong one.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::{join, join_all};
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::time::{Instant, timeout};

use super::Page;
use super::driver::{FRAME_LIMIT, ProbeReply, call_probe};
use super::error::{PageResult, refuse, unless_interrupted};
use super::geometry::rounded;
use super::observe::PageSnapshot;
use super::refusal::Refusal;
use super::target::{DrawnControl, FramePath, Target};
use super::text_search::POLL;
use crate::browser::{Browser, Frame};
use crate::media::marks::Canvas;
use crate::media::vision::find_patch;
use crate::types::error::Result;
use crate::types::locator::{Candidate, ElementAttributes, Leeway, Locator};
use crate::types::mark::{Mark, MarkSource};

/// The surroundings that a drawn control's patch takes in, since one blank field looks like
/// another.
const PATCH_SIDES: i32 = 140;
const PATCH_ABOVE: i32 = 24;
const PATCH_BELOW: i32 = 4;

/// A way to name a control without a mark.
pub(crate) enum TargetQuery<'a> {
    Recorded {
        locator: &'a Locator,
        leeway: Leeway,
    },
    Selector(&'a str),
}

/// What the listing alone says of a mark.
pub(crate) fn bare_locator(shown: &PageSnapshot, number: u64) -> Option<Locator> {
    let (mark, target) = shown.control(number)?;
    if let Some(drawn) = &target.drawn {
        return patch_locator(drawn);
    }
    Some(Locator {
        role: mark.role.clone(),
        attributes: ElementAttributes {
            name: mark.name.clone(),
            ..ElementAttributes::default()
        },
        ..Locator::default()
    })
}

fn patch_locator(drawn: &DrawnControl) -> Option<Locator> {
    let [x, y, width, height] = drawn.bounds;
    let left = (x - PATCH_SIDES).max(0);
    let top = (y - PATCH_ABOVE).max(0);
    let right = x + width + PATCH_SIDES;
    let bottom = y + height + PATCH_BELOW;
    let patch = drawn
        .picture
        .crop([left, top, right - left, bottom - top])?;
    Some(Locator {
        role: "control".into(),
        patch: BASE64_STANDARD.encode(patch.png().ok()?),
        patch_box: vec![x - left, y - top, width, height],
        ..Locator::default()
    })
}

/// All that the page can say of a mark, for a recording.
///
/// The future borrows nothing, so that it can go to the browser just ahead of the action and cost
/// no round trip of its own.
pub(crate) fn locator(
    page: &Page,
    shown: &PageSnapshot,
    number: u64,
) -> impl Future<Output = Option<Locator>> + use<> {
    let browser = page.driver.browser.clone();
    let bare = bare_locator(shown, number);
    let target = shown.control(number).map(|(_, target)| target.clone());
    async move {
        let Some(Target {
            path,
            element,
            drawn: None,
            ..
        }) = target
        else {
            return bare;
        };
        let frames = path.owners.iter().map(|(owner, frame)| {
            describe::<(String, bool)>(&*browser, owner, "describeFrame", *frame)
        });
        let control = describe::<Locator>(&*browser, &path.frame, "describeControl", element);
        let (control, frames) = join(control, join_all(frames)).await;
        let (frames, duplicated): (_, Vec<_>) = frames.into_iter().flatten().unzip();
        Some(Locator {
            frames,
            frame_has_duplicates: duplicated.contains(&true),
            ..control.or(bare)?
        })
    }
}

async fn describe<T: DeserializeOwned>(
    browser: &dyn Browser,
    frame: &Frame,
    method: &str,
    element: u64,
) -> Option<T> {
    let call = call_probe(browser, frame, method, json!({ "id": element }));
    timeout(FRAME_LIMIT, call).await.ok()?.ok()
}

/// Waits for each of the controls, and gives a snapshot whose marks 1, 2 and so on are they.
pub(crate) async fn resolve(
    page: &mut Page,
    queries: &[TargetQuery<'_>],
    patience: Duration,
) -> Result<Result<PageSnapshot, Refusal>> {
    let mut found = PageSnapshot::default();
    let deadline = Instant::now() + patience;
    for query in queries {
        loop {
            page.driver.follow_tabs().await?;
            let attempt = unless_interrupted(add_match(page, query, &mut found).await);
            let refusal = match page.recover(attempt).await? {
                Ok(Some(())) => break,
                Ok(None) => Refusal::KeepsChanging,
                Err(refusal) => refusal,
            };
            if page.driver.open_dialog().is_some() {
                return Ok(Err(Refusal::DialogHidesTarget));
            }
            if Instant::now() >= deadline {
                return Ok(Err(refusal));
            }
            tokio::time::sleep(POLL).await;
        }
    }
    // An effect is told against the view that the scrolling has led to.
    if found
        .marks
        .iter()
        .any(|mark| mark.source == MarkSource::Dom)
    {
        page.take_snapshot(false).await?;
    }
    Ok(Ok(found))
}

/// Adds the query's control to `found` as its next mark.
async fn add_match(
    page: &mut Page,
    query: &TargetQuery<'_>,
    found: &mut PageSnapshot,
) -> PageResult<()> {
    let (path, element) = match *query {
        TargetQuery::Recorded { locator, .. } if !locator.patch.is_empty() => {
            let drawn = match_patch(page, locator).await?;
            found.add_drawn_mark(drawn, page.driver.top_path());
            return Ok(());
        }
        TargetQuery::Recorded { locator, leeway } => match_locator(page, locator, leeway).await?,
        TargetQuery::Selector(selector) => match_selector(page, selector).await?,
    };
    add_pinned(page, &path, element, found).await?;
    if let (TargetQuery::Recorded { locator, .. }, Some(mark)) = (query, found.marks.last_mut()) {
        mark.role.clone_from(&locator.role);
    }
    Ok(())
}

/// Brings an element into view, and adds it to `found` as its next mark. True if that took
/// scrolling.
pub(super) async fn add_pinned(
    page: &Page,
    path: &FramePath,
    element: u64,
    found: &mut PageSnapshot,
) -> PageResult<bool> {
    let (target, pinned) = page.driver.pin(path, element).await?;
    let mark = Mark {
        id: found.next_number(),
        role: pinned.role,
        name: page.redact(&pinned.name),
        state: pinned.state.to_string(),
        bounds: rounded(pinned.bounds),
        source: MarkSource::Dom,
    };
    found.add_mark(mark, target);
    Ok(pinned.scrolls || path.depth() > 0)
}

async fn match_locator(
    page: &Page,
    locator: &Locator,
    leeway: Leeway,
) -> PageResult<(FramePath, u64)> {
    let steady_name = locator.attributes.steady_name();
    let words = steady_name.split(|c: char| !c.is_alphabetic());
    let request = json!({
        "word": words.max_by_key(|word| word.len()).filter(|_| leeway.by_meaning),
        "href": leeway.by_meaning.then_some(&locator.attributes.href),
        "holding": locator.holding,
        "role": locator.role,
        "name": locator.attributes.name,
        "tag": locator.tag,
        "test_id": locator.attributes.test_id,
        "id": locator.attributes.id,
    });
    let frames = page
        .driver
        .probe_all_frames::<Vec<Candidate>>("listCandidates", request)
        .await?;
    let (paths, candidates): (Vec<_>, Vec<_>) = frames
        .iter()
        .flat_map(|(path, list)| list.iter().map(move |candidate| (path, candidate)))
        .unzip();
    match locator.choose(&candidates, leeway) {
        Ok(at) => Ok((paths[at].clone(), candidates[at].element)),
        Err(why) => refuse(Refusal::NotLocated {
            control: locator.words(),
            why,
        }),
    }
}

async fn match_selector(page: &Page, selector: &str) -> PageResult<(FramePath, u64)> {
    let request = json!({ "selector": selector });
    let frames = page
        .driver
        .probe_all_frames::<ProbeReply<Vec<u64>>>("listMatches", request)
        .await?;
    let mut matches = Vec::new();
    for (path, reply) in frames {
        matches.extend(
            reply
                .answer()?
                .into_iter()
                .map(|element| (path.clone(), element)),
        );
    }
    match matches.len() {
        1 => Ok(matches.remove(0)),
        count => refuse(Refusal::SelectorNotUnique {
            selector: selector.into(),
            count,
        }),
    }
}

async fn match_patch(page: &mut Page, locator: &Locator) -> PageResult<DrawnControl> {
    let png = BASE64_STANDARD.decode(&locator.patch).ok();
    let Some(Canvas(patch)) = png.and_then(|png| Canvas::decode(&png, (0, 0)).ok()) else {
        return refuse(Refusal::BadPatch);
    };
    let [x, y, width, height] = locator.patch_box[..] else {
        return refuse(Refusal::BadPatch);
    };
    let picture = Arc::new(page.unmarked_picture().await?);
    let searched = picture.clone();
    let search = tokio::task::spawn_blocking(move || find_patch(&searched.0, &patch));
    let places = search.await.unwrap_or_default();
    let [(left, top)] = places[..] else {
        return refuse(Refusal::PatchNotUnique(places.len()));
    };
    // A recording may have been edited, so its box may be anything.
    let bounds = [
        (left as i32).saturating_add(x),
        (top as i32).saturating_add(y),
        width,
        height,
    ];
    Ok(DrawnControl {
        bounds: bounds.map(|length| length.clamp(0, 4096)),
        picture,
    })
}
