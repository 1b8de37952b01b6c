//! Answering a question about a video from its frames, captions and sound.

use serde::{Deserialize, Serialize};

use super::caller::{ModelCaller, Question, deserialize};
use super::prompts::Variables;
use super::schemas;
use crate::page::actions::video::{Footage, Sound, Span, footage, timestamp};
use crate::page::refusal::Refusal;
use crate::page::{Page, defuse};
use crate::types::error::Result;
use crate::types::text::{cut, quote};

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

impl VideoAnswer {
    /// For the web agent, with what the answer rests on.
    pub(super) fn summary(&self) -> String {
        let frames = self.frame_times.len();
        let captions = if self.captions.is_some() {
            " and the captions"
        } else {
            ""
        };
        let sound = if self.transcript.is_some() {
            " and the sound"
        } else {
            ""
        };
        format!(
            "from {frames} frames{captions}{sound}: {}",
            quote(&cut(&self.answer, 2500))
        )
    }
}

/// The inner error says why there is no video to ask about.
pub(crate) async fn ask_video(
    page: &mut Page,
    caller: &mut ModelCaller,
    question: &str,
) -> Result<Result<VideoAnswer, Refusal>> {
    let mut found = VideoAnswer {
        answer: String::new(),
        frame_times: Vec::new(),
        captions: None,
        transcript: None,
    };
    let mut part = None;
    let mut heard = "(not heard)".to_owned();
    for look in 0..=CLOSER_LOOKS {
        let with_sound = look == 0 && caller.client.model.can_transcribe();
        let mut footage = match footage(page, part, with_sound).await? {
            Ok(footage) => footage,
            Err(why) => return Ok(Err(why)),
        };
        found.captions = caption_lines(&footage);
        if let Some(Sound { wave, seconds }) = footage.sound.take()
            && let Some(speech) = transcribe(caller, wave).await
        {
            let transcript = page.redact(&cut(&speech, LONGEST_SPEECH));
            heard = format!("(the first {}) {transcript}", timestamp(seconds));
            found.transcript = Some(transcript);
        }
        let earlier = match look {
            0 => "(none)".into(),
            _ => format!(
                "{}\nYou can look closer {} more times.",
                defuse(&found.answer),
                CLOSER_LOOKS - look
            ),
        };
        let question = Question {
            system_prompt: "viewer",
            user_prompt: "video",
            variables: Variables::default()
                .with("question", question)
                .with("frames", describe_frames(&footage))
                .with(
                    "captions",
                    defuse(found.captions.as_deref().unwrap_or("(none)")),
                )
                .with("sound", defuse(&heard))
                .with("earlier", earlier),
            image: Some(footage.sheet),
            schema: schemas::video(),
            required_field: "answer",
        };
        let (reply, _) = caller.ask(question, deserialize::<Reply>).await?;
        found.frame_times.extend(footage.times);
        found.answer = reply.answer;
        if reply.look_to <= reply.look_from {
            break;
        }
        part = Some(Span {
            from: reply.look_from,
            to: reply.look_to,
        });
    }
    Ok(Ok(found))
}

/// The frames can still be asked about if this fails.
async fn transcribe(caller: &ModelCaller, wave: Vec<u8>) -> Option<String> {
    let heard = caller.client.transcribe(wave).await;
    if let Err(why) = &heard {
        caller
            .client
            .reporter
            .notice(format!("the video's sound was left out: {why}"));
    }
    heard.ok()
}

fn caption_lines(footage: &Footage) -> Option<String> {
    let line = |(time, text): &(f64, String)| format!("{} {text}", timestamp(*time));
    let lines: Vec<_> = footage.captions.iter().map(line).collect();
    (!lines.is_empty()).then(|| cut(&lines.join("\n"), LONGEST_SPEECH).into_owned())
}

fn describe_frames(footage: &Footage) -> String {
    let times: Vec<_> = footage.times.iter().copied().map(timestamp).collect();
    let from = timestamp(footage.span.from);
    let to = timestamp(footage.span.to);
    format!(
        "The video runs from {from} to {to}. The frames are at {}.",
        times.join(", ")
    )
}
