//! Sampling the tab's main video for a model: a sheet of frames, the captions, and the sound.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use super::probe::Point;
use super::survey::Or;
use super::view::Place;
use super::watch::{Fault, Outcome, told};
use crate::media::document::LARGEST_FILE;
use crate::media::marks::Canvas;
use crate::types::error::Result;

const FRAMES: usize = 12;
const FRAME_WIDTH: u32 = 520;
/// Transcription services take 25 MB, which is 13 minutes of this sound.
const SOUND_SECONDS: u32 = 720;
/// A stream's sound is recorded as it plays.
const STREAM_SECONDS: u32 = 60;

pub(crate) struct Footage {
    /// The start and the end, in seconds.
    pub span: (f64, f64),
    /// The time of each frame on the sheet.
    pub times: Vec<f64>,
    pub sheet: Vec<u8>,
    pub captions: Vec<(f64, String)>,
    /// A WAVE file, and how many seconds it holds.
    pub sound: Option<(Vec<u8>, f64)>,
}

#[derive(Deserialize)]
struct Video {
    id: u64,
    area: f64,
}

#[derive(Deserialize)]
struct Borrowed {
    from: f64,
    to: f64,
    captions: Vec<(f64, String)>,
}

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
pub(crate) fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

impl Page {
    /// Samples the whole video, or the `part` of it between two times. The inner error is told to the model.
    pub(crate) async fn footage(
        &mut self,
        part: Option<(f64, f64)>,
        with_sound: bool,
    ) -> Result<Result<Footage, String>> {
        let sampled = async {
            let videos = self
                .survey::<Option<Video>>("mainVideo", Value::Null)
                .await?
                .into_iter()
                .filter_map(|(place, video)| Some((place, video?)));
            let Some((place, video)) = videos.max_by(|(_, a), (_, b)| a.area.total_cmp(&b.area))
            else {
                return told(
                    "there is no video on this page; if it has a preview, click that first",
                );
            };
            let footage = self.sample(&place, video.id, part, with_sound).await;
            self.ask_patiently::<Value>(&place.frame, "returnVideo", Value::Null)
                .await
                .and(footage)
        };
        let sampled = sampled.await;
        self.for_the_model(sampled).await
    }

    async fn sample(
        &mut self,
        place: &Place,
        video: u64,
        part: Option<(f64, f64)>,
        with_sound: bool,
    ) -> Outcome<Footage> {
        let Borrowed { from, to, captions } = self
            .ask_patiently::<Or<_>>(&place.frame, "borrowVideo", json!({ "id": video }))
            .await?
            .given()?;
        let (start, end) = part.map_or((from, to), |(start, end)| {
            (start.max(from).min(to), end.min(to).max(from))
        });
        let mut times = Vec::new();
        let mut frames = Vec::new();
        for number in 0..FRAMES {
            // The very first and last frames are often black, so the ends are kept clear of.
            let time = start + (end - start) * (number as f64 + 0.25) / (FRAMES as f64 - 0.5);
            let still = self
                .ask_patiently::<Option<Still>>(
                    &place.frame,
                    "videoFrame",
                    json!({ "time": time, "width": FRAME_WIDTH }),
                )
                .await?;
            let Some(still) = still else { break };
            // A server that takes no ranges keeps the player where it is, and the frames' own times say so.
            if times.last() != Some(&still.time) {
                times.push(still.time);
                frames.push((clock(still.time), self.picture_of(place, still).await?));
            }
        }
        if frames.is_empty() {
            return told("the video shows no picture");
        }
        let request =
            json!({ "most": LARGEST_FILE, "seconds": SOUND_SECONDS, "live": STREAM_SECONDS });
        let sound = match if with_sound {
            self.ask_patiently(&place.frame, "videoSound", request)
                .await?
        } else {
            None
        } {
            Some(seconds) => Some((self.take_held(&place.frame).await?, seconds)),
            None => None,
        };
        let captions = captions
            .into_iter()
            .map(|(time, text)| (time, self.policy.secrets.redact(&text)))
            .collect();
        Ok(Footage {
            span: (from, to),
            times,
            sheet: Canvas::sheet(&frames, FRAME_WIDTH).jpeg()?,
            captions,
            sound,
        })
    }

    async fn picture_of(&mut self, place: &Place, still: Still) -> Outcome<Canvas> {
        if let Some(jpeg) = still.jpeg {
            return Ok(Canvas::decode(
                &BASE64_STANDARD
                    .decode(jpeg)
                    .map_err(|why| Fault::Told(why.to_string()))?,
                (0, 0),
            )?);
        }
        self.show_frames(place).await?;
        let carried = self.carry_out(place, still.corners, still.size).await?;
        let picture = self.plain_picture().await?;
        Ok(match carried.points[..] {
            [Some((left, top)), Some((right, bottom))] => picture
                .part([left, top, right - left, bottom - top].map(|length| length as i32))
                .unwrap_or(picture),
            _ => picture,
        })
    }
}
