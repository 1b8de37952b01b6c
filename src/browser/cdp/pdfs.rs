//! Keeping the bytes of a PDF on its way to the viewer, which gives them to no one afterwards.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Shared;
use super::connection::Event;
use crate::browser::ArrivedPdf;
use crate::browser::json::{decode_base64, items, text};

/// The viewer shows nothing until the copy is whole, so a larger one is left to stream.
const LARGEST_KEPT: u64 = 30 << 20;

fn header<'a>(response: &'a Value, name: &str) -> &'a str {
    let mut headers = items(&response["responseHeaders"]);
    let found = headers.find(|header| text(&header["name"]).eq_ignore_ascii_case(name));
    found.map_or("", |header| text(&header["value"]))
}

fn suggested_name(disposition: &str) -> Option<String> {
    let parameter = |name: &str| {
        let mut parameters = disposition.split(';');
        parameters.find_map(|parameter| parameter.trim().strip_prefix(name))
    };
    if let Some((_charset, encoded)) =
        parameter("filename*=").and_then(|name| name.split_once("''"))
    {
        return Some(percent_decode_str(encoded).decode_utf8_lossy().into());
    }
    Some(parameter("filename=")?.trim_matches('"').into())
}

impl Shared {
    /// For a document's response that is paused.
    pub(super) async fn keep_if_pdf(&self, event: &Event) {
        let response = &event.params;
        let disposition = header(response, "content-disposition");
        let is_shown = response["responseStatusCode"].as_u64().unwrap_or_default() / 100 == 2
            && header(response, "content-type").starts_with("application/pdf")
            && !disposition.starts_with("attachment");
        let length = header(response, "content-length").parse().unwrap_or(0);
        if !is_shown || length > LARGEST_KEPT {
            return;
        }
        let params = json!({ "requestId": response["requestId"] });
        let reply = self
            .connection
            .send(&event.session, "Fetch.getResponseBody", params)
            .await;
        let Ok(bytes) = reply.and_then(|reply| decode_base64(&reply["body"])) else {
            return;
        };
        let pdf = ArrivedPdf {
            url: text(&response["request"]["url"]).into(),
            name: suggested_name(disposition),
            bytes,
        };
        self.state.write(|state| state.add_pdf(pdf));
    }
}
