//! Reading the JSON that browsers send, in which a missing field counts as empty.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{BrowserError, Result};

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The bytes of a screenshot or a PDF, which every protocol sends in base64.
pub(super) fn decode_base64(data: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(text(data))
        .map_err(|error| BrowserError::Refused(error.to_string()))
}
