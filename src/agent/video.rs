//! Answering a question about a video from its frames, captions and sound.

use serde::{Deserialize, Serialize};

use super::caller::{ModelCaller, Question};
use super::schemas;
use crate::page::{Page, clock, defuse};
use crate::types::error::Result;
use crate::types::text::cut;

const LONGEST_SPEECH: usize = 30_000;
/// How often the model may ask for the frames of a part.
const CLOSER_LOOKS: usize = 2;

/// What a model made of a video.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VideoAnswer {
    /// The answer. It rests on sampled frames, so code has not checked it.
    pub answer: String,
    /// The time of each frame that the model saw, in seconds.
    pub frame_times: Vec<f64>,
    /// The captions, each line with its time.
    pub captions: Option<String>,
    /// What the provider heard.
    pub transcript: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    answer: String,
    #[serde(default)]
    look_from: f64,
    #[serde(default)]
    look_to: f64,
}

/// The inner error says why there is no video to ask about.
pub(crate) async fn ask_video(
    page: &mut Page,
    caller: &mut ModelCaller,
    question: &str,
) -> Result<Result<VideoAnswer, String>> {
    let mut found = VideoAnswer {
        answer: String::new(),
        frame_times: Vec::new(),
        captions: None,
        transcript: None,
    };
    let mut part = None;
    let mut sound = "(not heard)".to_owned();
    for look in 0..=CLOSER_LOOKS {
        let footage = match page
            .footage(part, look == 0 && caller.client.model.can_transcribe())
            .await?
        {
            Ok(footage) => footage,
            Err(why) => return Ok(Err(why)),
        };
        let captions: Vec<_> = footage
            .captions
            .iter()
            .map(|(time, text)| format!("{} {text}", clock(*time)))
            .collect();
        found.captions = Some(cut(&captions.join("\n"), LONGEST_SPEECH).into_owned())
            .filter(|captions| !captions.is_empty());
        if let Some((wave, seconds)) = footage.sound {
            match caller.client.transcribe(wave).await {
                Ok(heard) => {
                    sound = format!(
                        "(the first {}) {}",
                        clock(seconds),
                        found
                            .transcript
                            .insert(page.redact(&cut(&heard, LONGEST_SPEECH)))
                    )
                }
                Err(why) => caller
                    .client
                    .reporter
                    .notice(format!("the video's sound was left out: {why}")),
            }
        }
        let times: Vec<_> = footage.times.iter().map(|time| clock(*time)).collect();
        let frames = format!(
            "The video runs from {} to {}. The frames are at {}.",
            clock(footage.span.0),
            clock(footage.span.1),
            times.join(", ")
        );
        let earlier = if look == 0 {
            "(none)".into()
        } else {
            format!(
                "{}\nYou can look closer {} more times.",
                defuse(&found.answer),
                CLOSER_LOOKS - look
            )
        };
        let captions = defuse(found.captions.as_deref().unwrap_or("(none)"));
        let heard = defuse(&sound);
        let values = [
            ("question", question),
            ("frames", &frames),
            ("captions", &captions),
            ("sound", &heard),
            ("earlier", &earlier),
        ];
        let question = Question {
            role: "viewer",
            name: "video",
            values: &values,
            image: Some(footage.sheet),
            schema: schemas::video(),
            key: "answer",
        };
        let (reply, _) = caller
            .ask(question, |reply| {
                serde_json::from_value::<Reply>(reply).map_err(|why| why.to_string())
            })
            .await?;
        found.frame_times.extend(footage.times);
        found.answer = reply.answer;
        part = Some((reply.look_from, reply.look_to));
        if reply.look_to <= reply.look_from {
            break;
        }
    }
    Ok(Ok(found))
}
