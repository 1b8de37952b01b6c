//! Turning a file's bytes into text, and back. No other module picks an encoding.
//!
//! A byte order mark always decides. The three ways in differ in what they assume without one:
//!
//! | Function | For | Without a mark | Malformed bytes |
//! |---|---|---|---|
//! | [`decode`] | documents, batch rows | detected | replaced |
//! | [`decode_unicode`] | settings | UTF-8 | refused |
//! | [`decode_lossless`] | cookie files | UTF-16, UTF-8 or windows-1252 | refused |

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How many bytes at the start are searched for zeros.
const SAMPLE_BYTES: usize = 4096;
/// ISO-2022-JP is valid UTF-8 too, and only its escape sequences give it away.
const ESCAPE: u8 = 0x1b;

pub(crate) struct Decoded {
    pub text: String,
    pub encoding: FileEncoding,
    had_errors: bool,
}

/// How a file was saved.
#[derive(Clone, Copy)]
pub(crate) struct FileEncoding {
    encoding: &'static Encoding,
    byte_order_mark: bool,
}

/// Text in the encoding that it turns out to have. None if the bytes are not text.
pub(crate) fn decode(bytes: &[u8]) -> Option<Decoded> {
    Some(decode_as(bytes, detect(bytes)?))
}

/// UTF-8, or UTF-16 with a byte order mark. None for anything else.
pub(crate) fn decode_unicode(bytes: &[u8]) -> Option<String> {
    let decoded = decode_as(bytes, UTF_8);
    (!decoded.had_errors).then_some(decoded.text)
}

/// For a file that starts with ASCII and will be written back. None if the bytes are not text.
///
/// No legacy encoding is guessed: windows-1252 gives every byte back as it was.
pub(crate) fn decode_lossless(bytes: &[u8]) -> Option<Decoded> {
    let unmarked = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let decoded = decode_as(bytes, unmarked);
    let is_text = !decoded.had_errors && !decoded.text.contains('\0');
    is_text.then_some(decoded)
}

/// `unmarked` is the encoding for bytes that have no byte order mark.
fn decode_as(bytes: &[u8], unmarked: &'static Encoding) -> Decoded {
    let (text, encoding, had_errors) = unmarked.decode(bytes);
    Decoded {
        text: text.into_owned(),
        encoding: FileEncoding {
            encoding,
            byte_order_mark: Encoding::for_bom(bytes).is_some(),
        },
        had_errors,
    }
}

fn detect(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((marked, _)) = Encoding::for_bom(bytes) {
        return Some(marked);
    }
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    if sample.contains(&0) {
        return detect_utf16(sample);
    }
    if !bytes.contains(&ESCAPE) && str::from_utf8(bytes).is_ok() {
        return Some(UTF_8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(bytes, true);
    Some(detector.guess(None, Utf8Detection::Allow))
}

/// `chardetng` does not know UTF-16. Latin text in it has a zero in every other byte, whereas a
/// binary file has zeros anywhere.
fn detect_utf16(sample: &[u8]) -> Option<&'static Encoding> {
    let zeros_from = |start| {
        let every_other = sample.iter().skip(start).step_by(2);
        every_other.filter(|byte| **byte == 0).count()
    };
    let dominates = |zeros: usize, others: usize| zeros > sample.len() / 4 && others < zeros / 8;
    let even = zeros_from(0);
    let odd = zeros_from(1);
    if dominates(odd, even) {
        Some(UTF_16LE)
    } else if dominates(even, odd) {
        Some(UTF_16BE)
    } else {
        None
    }
}

impl FileEncoding {
    /// Falls back to UTF-8 if the encoding lacks a character of the text.
    pub(crate) fn encode(self, mut text: String) -> Vec<u8> {
        if self.byte_order_mark {
            text.insert(0, '\u{feff}');
        }
        // `encoding_rs` reads UTF-16 but does not write it.
        if self.encoding == UTF_16LE {
            return text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        }
        if self.encoding == UTF_16BE {
            return text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        }
        let (bytes, _, unmappable) = self.encoding.encode(&text);
        if unmappable {
            text.into_bytes()
        } else {
            bytes.into_owned()
        }
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{ISO_2022_JP, SHIFT_JIS, WINDOWS_1252};

    fn text_of(bytes: &[u8]) -> Option<String> {
        super::decode(bytes).map(|decoded| decoded.text)
    }

    #[test]
    fn text_is_read_in_its_real_encoding() {
        let german = "Größe;Preis\nGemüsebrühe für zwölf Gäste;3 €\n";
        let japanese = "名前,値段\nこれは日本語のテキストです,三百円\n";
        let wide: Vec<_> = german.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, text) in [
            (german.as_bytes().to_vec(), german),
            (WINDOWS_1252.encode(german).0.to_vec(), german),
            (SHIFT_JIS.encode(japanese).0.to_vec(), japanese),
            (ISO_2022_JP.encode(japanese).0.to_vec(), japanese),
            ([b"\xff\xfe", &wide[..]].concat(), german),
            (wide, german),
        ] {
            assert_eq!(text_of(&bytes).as_deref(), Some(text));
        }
        assert_eq!(text_of(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0"), None);
    }
}
