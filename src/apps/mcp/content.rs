//! A reply or an error as the result of a tool call.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock};

use crate::apps::session::Reply;
use crate::page::defuse;
use crate::storage::output::cell_text;
use crate::types::error::{Error, Result};
use crate::types::text::cut;

/// More characters would crowd out the rest of a client's context.
const LONGEST_DATA: usize = 100_000;

pub(super) fn tool_result(result: Result<Reply>) -> CallToolResult {
    let reply = result.unwrap_or_else(|error| Reply::failure(explain(&error)));
    let text = text_of(&reply);
    let mut content = Vec::new();
    // A result is never empty.
    if !text.is_empty() || reply.image.is_none() {
        content.push(ContentBlock::text(text));
    }
    if let Some(png) = reply.image {
        let encoded = BASE64_STANDARD.encode(png);
        content.push(ContentBlock::image(encoded, "image/png"));
    }
    if reply.ok {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    }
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

fn text_of(reply: &Reply) -> String {
    let mut parts = Vec::new();
    if !reply.effect.is_empty() {
        parts.push(reply.effect.clone());
    }
    if let Some(file) = &reply.file {
        parts.push(format!("The file is {}", file.display()));
    }
    let mut data = cell_text(&reply.data);
    if data.chars().count() > LONGEST_DATA {
        data = format!("{} (cut; ask for less)", cut(&data, LONGEST_DATA));
    }
    if !data.is_empty() {
        parts.push(defuse(&data));
    }
    if let Some(listing) = &reply.listing {
        parts.push(format!("<page>\n{listing}\n</page>"));
    }
    parts.join("\n\n")
}
