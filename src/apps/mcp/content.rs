//! A reply or an error as the result of a tool call.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock};

use serde_json::{Value, json};

use super::bounded::shorten;
use crate::apps::session::Reply;
use crate::page::defuse;
use crate::storage::output::cell_text;
use crate::types::error::{Error, Result};
use crate::types::outcome::{Outcome, Status};

/// In bytes of JSON. More would crowd out the rest of a client's context, and some clients refuse it.
const LARGEST_DATA: usize = 60_000;

/// The object, with a `truncated` list if it had to be shortened.
fn bounded(mut object: Value) -> Value {
    let cuts = shorten(&mut object, LARGEST_DATA);
    if !cuts.is_empty() {
        object["truncated"] = cuts.into();
    }
    object
}

/// The outcome's JSON, both as text and as structured content.
pub(super) fn run_result(result: Result<Outcome>) -> CallToolResult {
    match result {
        Ok(outcome) if outcome.status == Status::Done => {
            CallToolResult::structured(bounded(json!(outcome)))
        }
        Ok(outcome) => CallToolResult::structured_error(bounded(json!(outcome))),
        Err(error) => tool_result(Err(error)),
    }
}

pub(super) fn tool_result(result: Result<Reply>) -> CallToolResult {
    let mut reply = result.unwrap_or_else(|error| Reply::failure(explain(&error)));
    let mut structured =
        bounded(json!({ "ok": reply.ok, "effect": reply.effect, "data": reply.data.take() }));
    let text = text_of(&reply, &structured);
    // Some clients show their model this alone, so it has all that the text has.
    if let Some(listing) = &reply.listing {
        structured["listing"] = json!(listing);
    }
    if let Some(file) = &reply.file {
        structured["file"] = json!(file.to_string_lossy());
    }
    let has_image = reply.image.is_some();
    let mut content = Vec::new();
    // A result is never empty.
    if !text.is_empty() || reply.image.is_none() {
        content.push(ContentBlock::text(text));
    }
    if let Some(png) = reply.image {
        let encoded = BASE64_STANDARD.encode(png);
        content.push(ContentBlock::image(encoded, "image/png"));
    }
    let mut result = match reply.ok {
        true => CallToolResult::success(content),
        false => CallToolResult::error(content),
    };
    // Those clients would lose the picture.
    result.structured_content = (!has_image).then_some(structured);
    result
}

fn explain(error: &Error) -> String {
    if let Error::Browser(why) = error {
        return format!(
            "{why}. It is not known whether the action took effect; \
             the next call starts a browser again"
        );
    }
    error.to_string()
}

/// `bounded` has the reply's effect and data.
fn text_of(reply: &Reply, bounded: &Value) -> String {
    let mut parts = Vec::new();
    if !reply.effect.is_empty() {
        parts.push(cell_text(&bounded["effect"]));
    }
    if let Some(file) = &reply.file {
        parts.push(format!("The file is {}", file.display()));
    }
    let data = cell_text(&bounded["data"]);
    if !data.is_empty() {
        parts.push(defuse(&data));
    }
    if let Some(cuts) = bounded.get("truncated") {
        parts.push(format!("(cut; ask for less: {cuts})"));
    }
    if let Some(listing) = &reply.listing {
        parts.push(format!("<page>\n{listing}\n</page>"));
    }
    parts.join("\n\n")
}
