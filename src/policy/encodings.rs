//! What a secret becomes when a site encodes its bytes, alone or within a longer text.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::types::text::quote;

/// What JavaScript's `encodeURIComponent` encodes.
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
/// The encodings of a secret with fewer bytes turn up by chance.
const FEWEST_BYTES: usize = 5;

/// Its forms in base64, base64url and hex, each once.
pub(super) fn encodings_of(secret: &str) -> Vec<String> {
    let mut forms = vec![BASE64_STANDARD_NO_PAD.encode(secret)];
    let secret = secret.trim();
    if secret.len() >= FEWEST_BYTES {
        for text in texts_to_encode(secret) {
            forms.push(BASE64_STANDARD_NO_PAD.encode(&text));
            forms.extend((0..3).map(|offset| base64_within(&text, offset)));
        }
        let bytes: Vec<_> = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
        forms.extend([bytes.concat(), bytes.join(":")]);
    }
    let url_safe = |form: &String| form.replace('+', "-").replace('/', "_");
    forms.extend(forms.iter().map(url_safe).collect::<Vec<_>>());
    forms.sort();
    forms.dedup();
    forms
}

/// The secret as it is, as a form sends it, in JSON such as a token's claims, and in a URL.
fn texts_to_encode(secret: &str) -> [String; 4] {
    let json = quote(secret);
    [
        secret.into(),
        secret.replace("\r\n", "\n").replace('\n', "\r\n"),
        json[1..json.len() - 1].into(),
        utf8_percent_encode(secret, URI_COMPONENT).to_string(),
    ]
}

/// The digits that the text alone decides when `offset` bytes of a group of three come before it.
fn base64_within(text: &str, offset: usize) -> String {
    let bytes = [&vec![0; offset], text.as_bytes()].concat();
    let first = (offset * 8).div_ceil(6);
    let end = bytes.len() * 8 / 6;
    BASE64_STANDARD_NO_PAD.encode(bytes)[first..end].into()
}
