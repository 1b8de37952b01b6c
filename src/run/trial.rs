//! One small call to the model that a run would use, with a picture and a schema as a step has.

use image::{Rgb, RgbImage};
use serde_json::json;

use crate::agent::{Prompts, Variables};
use crate::llm::{self, Choice, ModelOptions, Request, extract_json_object};
use crate::media::marks::Canvas;
use crate::sys::env::Env;
use crate::types::error::{Error, ModelError, ModelErrorKind, Result};
use crate::types::reporter::Reporter;
use crate::types::usage::Tokens;

const PICTURE_SIDE: u32 = 112;
const GREEN: Rgb<u8> = Rgb([0, 170, 0]);

/// How a model that could be reached has done.
pub enum Trial {
    /// With what the call cost.
    Passed(Tokens),
    /// It answers, but not from the picture. This says so, and what to do.
    Blind(String),
    /// A local model may take gigabytes to fetch and minutes to load.
    NotStarted,
}

fn question() -> Result<Request> {
    let picture = Canvas(RgbImage::from_pixel(PICTURE_SIDE, PICTURE_SIDE, GREEN));
    let colours = ["green", "red", "blue", "yellow", "no picture"];
    Ok(Request {
        system: "Reply with JSON.".into(),
        text: "As `colour`, name the colour of the picture, or say \"no picture\".".into(),
        image: Some(
            picture
                .jpeg()
                .map_err(|why| Error::Input(why.to_string()))?,
        ),
        schema_name: "trial".into(),
        schema: json!({
            "type": "object",
            "properties": { "colour": { "type": "string", "enum": colours } },
            "required": ["colour"],
            "additionalProperties": false,
        }),
    })
}

/// Returns the model's name too. A failed call is not made again.
pub async fn try_model(named: Option<&str>, options: &ModelOptions) -> Result<(String, Trial)> {
    let env = Env::load()?;
    let choice = llm::choose(named, options, &env).await?;
    let name = choice.label();
    if matches!(choice, Choice::Local { .. }) {
        llm::llama_server(&env)?;
        return Ok((name, Trial::NotStarted));
    }
    let plain_words = Prompts::load(None)?.render("plain_words", &Variables::default())?;
    let (model, _) = choice
        .start(&env, &plain_words, &Reporter::default())
        .await?;
    let reply = match model.complete(&question()?).await {
        Err(error) if error.kind == ModelErrorKind::NoImages => {
            return Ok((name, Trial::Blind(error.message)));
        }
        answer => answer?,
    };
    let json = extract_json_object(&reply.text, "colour").map_err(|why| {
        let message =
            format!("{name} did not keep to a schema ({why}): choose a more capable --model");
        ModelError::new(ModelErrorKind::BadReply, message)
    })?;
    let colour = json["colour"].as_str().unwrap_or_default();
    if colour.eq_ignore_ascii_case("green") {
        return Ok((name, Trial::Passed(reply.tokens)));
    }
    let why = "it did not see the picture: choose a vision model, or pass --no-screenshots";
    Ok((name, Trial::Blind(why.into())))
}
