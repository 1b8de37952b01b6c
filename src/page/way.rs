//! What a replay asks of a page besides its controls: where a point is now, what is in the way, and
//! whether the user is signed out.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::driver::{FRAME_LIMIT, call_probe};
use super::error::{PageResult, refuse, unless_interrupted};
use super::geometry::Point;
use super::locate::add_pinned;
use super::refusal::Refusal;
use super::text_search::POLL;
use super::{Page, PageSnapshot};
use crate::types::circumstances::{Anchor, Switch};
use crate::types::error::Result;

#[derive(Deserialize)]
#[serde(untagged)]
enum Located {
    At(Point),
    Matches(usize),
}

/// What lies under a point. Like a locator's, the future borrows nothing.
pub(crate) fn anchor(
    page: &Page,
    point: Option<Point>,
) -> impl Future<Output = Option<Anchor>> + use<> {
    let browser = page.driver.browser.clone();
    let frame = page.driver.top_frame();
    async move {
        let call = call_probe(&*browser, &frame, "anchorAt", json!({ "point": point? }));
        timeout(FRAME_LIMIT, call).await.ok()?.ok()?
    }
}

/// Waits for the anchor. Only with `scroll` is it brought into view, which moves any other point.
pub(crate) async fn point_of(
    page: &mut Page,
    anchor: &Anchor,
    scroll: bool,
    patience: Duration,
) -> Result<Result<Point, Refusal>> {
    let deadline = Instant::now() + patience;
    loop {
        let attempt = find_point(page, anchor, scroll).await;
        match page.recover(attempt).await? {
            Err(_) if Instant::now() < deadline => tokio::time::sleep(POLL).await,
            result => return Ok(result),
        }
    }
}

async fn find_point(page: &Page, anchor: &Anchor, scroll: bool) -> PageResult<Point> {
    let request = json!({ "anchor": anchor, "scroll": scroll });
    match page
        .driver
        .probe(&page.driver.top_frame(), "pointOfAnchor", request)
        .await?
    {
        Located::At(point) => Ok(point),
        Located::Matches(count) => refuse(Refusal::AnchorNotUnique {
            text: anchor.text.clone(),
            count,
        }),
    }
}

/// A snapshot whose mark 1 closes a banner or the like, if the page has one.
pub(crate) async fn obstacle(page: &mut Page) -> Result<Option<PageSnapshot>> {
    let finding = async {
        let frames = page
            .driver
            .probe_all_frames::<Option<u64>>("findObstacle", Value::Null)
            .await?;
        let Some((path, element)) = frames
            .into_iter()
            .find_map(|(path, found)| Some((path, found?)))
        else {
            return Ok(None);
        };
        let mut found = PageSnapshot::default();
        add_pinned(page, &path, element, &mut found).await?;
        Ok(Some(found))
    };
    let found = finding.await;
    Ok(page.recover(found).await?.ok().flatten())
}

pub(crate) async fn looks_signed_out(page: &mut Page) -> Result<bool> {
    let top = page.driver.top_frame();
    let looks = unless_interrupted(page.driver.probe(&top, "looksSignedOut", Value::Null).await);
    Ok(matches!(page.recover(looks).await?, Ok(Some(true))))
}

impl PageSnapshot {
    /// Whether its first mark is in this state already.
    pub(crate) fn is_switched(&self, switch: Switch) -> bool {
        self.control(1)
            .is_some_and(|(_, target)| target.state.is_switched(switch))
    }
}
