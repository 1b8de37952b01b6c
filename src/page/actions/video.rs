//! Sampling the tab's main video for a model: a sheet of frames, the captions, and the sound.
//!
//! The player is left as it was found, however the sampling ends.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::fetch::{fetchable, take_bytes};
use crate::media::document::LARGEST_FILE;
use crate::media::marks::Canvas;
use crate::page::Page;
use crate::page::driver::ProbeReply;
use crate::page::error::{PageResult, refuse};
use crate::page::geometry::Point;
use crate::page::refusal::Refusal;
use crate::page::target::FramePath;
use crate::types::error::Result;

const FRAMES: usize = 12;
const FRAME_WIDTH: u32 = 520;
/// Transcription services take 25 MB, which is 13 minutes of this sound.
const SOUND_SECONDS: u32 = 720;
/// A stream's sound is recorded as it plays.
const STREAM_SECONDS: u32 = 60;

/// A part of a video, in seconds.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Span {
    pub from: f64,
    pub to: f64,
}

pub(crate) struct Footage {
    /// Of the whole video.
    pub span: Span,
    /// The time of each frame on the sheet.
    pub times: Vec<f64>,
    pub sheet: Vec<u8>,
    /// Each with its time.
    pub captions: Vec<(f64, String)>,
    pub sound: Option<Sound>,
}

pub(crate) struct Sound {
    pub wave: Vec<u8>,
    pub seconds: f64,
}

#[derive(Deserialize)]
struct Video {
    id: u64,
    area: f64,
}

/// A video that the probe has paused for us.
#[derive(Deserialize)]
struct PausedVideo {
    #[serde(flatten)]
    span: Span,
    captions: Vec<(f64, String)>,
    /// The address of its file, if it has one.
    source: String,
}

/// One frame: its picture, or, if the page may not read that, where a screenshot shows it.
#[derive(Deserialize)]
struct Still {
    time: f64,
    jpeg: Option<String>,
    #[serde(default)]
    corners: Vec<Option<Point>>,
    #[serde(default)]
    size: Point,
}

/// Minutes and seconds, with tenths.
pub(crate) fn timestamp(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

/// Samples the whole video, or a `part` of it.
pub(crate) async fn footage(
    page: &mut Page,
    part: Option<Span>,
    with_sound: bool,
) -> Result<Result<Footage, Refusal>> {
    let sampled = sample_main_video(page, part, with_sound).await;
    page.recover(sampled).await
}

async fn sample_main_video(
    page: &mut Page,
    part: Option<Span>,
    with_sound: bool,
) -> PageResult<Footage> {
    let frames = page
        .driver
        .probe_all_frames::<Option<Video>>("mainVideo", Value::Null)
        .await?;
    let videos = frames
        .into_iter()
        .filter_map(|(path, video)| Some((path, video?)));
    let largest = videos.max_by(|(_, a), (_, b)| a.area.total_cmp(&b.area));
    let (path, video) = largest.ok_or(Refusal::NoVideo)?;
    let footage = sample(page, &path, video.id, part, with_sound).await;
    page.driver
        .probe_patiently::<Value>(&path.frame, "returnVideo", Value::Null)
        .await?;
    footage
}

async fn sample(
    page: &mut Page,
    path: &FramePath,
    video: u64,
    part: Option<Span>,
    with_sound: bool,
) -> PageResult<Footage> {
    let reply: ProbeReply<PausedVideo> = page
        .driver
        .probe_patiently(&path.frame, "borrowVideo", json!({ "id": video }))
        .await?;
    let PausedVideo {
        span,
        mut captions,
        source,
    } = reply.answer()?;
    let part = part.map_or(span, |part| Span {
        from: part.from.max(span.from).min(span.to),
        to: part.to.min(span.to).max(span.from),
    });
    let mut times = Vec::new();
    let mut frames = Vec::new();
    for number in 0..FRAMES {
        // The very first and last frames are often black, so the ends are kept clear of.
        let time =
            part.from + (part.to - part.from) * (number as f64 + 0.25) / (FRAMES as f64 - 0.5);
        let request = json!({ "time": time, "width": FRAME_WIDTH });
        let still: Option<Still> = page
            .driver
            .probe_patiently(&path.frame, "videoFrame", request)
            .await?;
        let Some(still) = still else { break };
        // A server that takes no ranges keeps the player where it is, and the frames' own times say
        // so.
        if times.last() != Some(&still.time) {
            times.push(still.time);
            frames.push((timestamp(still.time), picture_of(page, path, still).await?));
        }
    }
    if frames.is_empty() {
        return refuse(Refusal::BlankVideo);
    }
    let sound = if with_sound {
        record_sound(page, path, &source).await?
    } else {
        None
    };
    for (_, text) in &mut captions {
        *text = page.redact(text);
    }
    Ok(Footage {
        span,
        times,
        sheet: Canvas::sheet(&frames, FRAME_WIDTH).jpeg()?,
        captions,
        sound,
    })
}

async fn record_sound(page: &Page, path: &FramePath, source: &str) -> PageResult<Option<Sound>> {
    let request = json!({
        "url": fetchable(page, source).await.ok(),
        "anyRedirect": !page.driver.policy.limits_sites(),
        "most": LARGEST_FILE,
        "seconds": SOUND_SECONDS,
        "live": STREAM_SECONDS,
    });
    let Some(seconds) = page
        .driver
        .probe_patiently(&path.frame, "videoSound", request)
        .await?
    else {
        return Ok(None);
    };
    let wave = take_bytes(&page.driver, &path.frame).await?;
    Ok(Some(Sound { wave, seconds }))
}

async fn picture_of(page: &mut Page, path: &FramePath, still: Still) -> PageResult<Canvas> {
    if let Some(jpeg) = still.jpeg {
        let jpeg = BASE64_STANDARD.decode(jpeg).map_err(Refusal::foreign)?;
        return Ok(Canvas::decode(&jpeg, (0, 0))?);
    }
    page.driver.scroll_to_frame(path).await?;
    let corners = page
        .driver
        .project(path, still.corners, still.size)
        .await?
        .points;
    let picture = page.unmarked_picture().await?;
    let [Some((left, top)), Some((right, bottom))] = corners[..] else {
        return Ok(picture);
    };
    let bounds = [left, top, right - left, bottom - top].map(|length| length as i32);
    Ok(picture.crop(bounds).unwrap_or(picture))
}
