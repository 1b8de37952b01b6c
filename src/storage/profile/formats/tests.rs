//! Each sample in `cookies/` is read, changed and written back.

use super::{Document, ParseError};
use crate::browser::Cookie;
use crate::storage::profile::state::Change;

const SAMPLES: [&str; 7] = [
    "playwright.json",
    "puppeteer.json",
    "selenium.json",
    "extension.json",
    "netscape.txt",
    "lwp.txt",
    "header.txt",
];
/// Each is in one format only.
const FORMAT_MARKERS: [&str; 6] = [
    "expiry",
    "hostOnly",
    "priority",
    "origins",
    "Set-Cookie3",
    "\t",
];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/cookies/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn parse(bytes: &[u8]) -> Result<Document, ParseError> {
    Document::parse(bytes, Some(&"https://example.com".parse().unwrap()))
}

fn cookies(bytes: &[u8]) -> Vec<Cookie> {
    let state = parse(bytes).unwrap().contents().state;
    let mut cookies: Vec<_> = state.cookies.into_values().collect();
    cookies.sort_by(|a, b| a.name.cmp(&b.name));
    cookies
}

/// The same file as other editors and tools save it.
fn variants(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let in_milliseconds = text
        .replace("4102444800.5", "4102444800")
        .replace("4102444800.25", "4102444800")
        .replace("4102444800", "4102444800000");
    [
        text.trim_end().into(),
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        in_milliseconds.into(),
    ]
}

#[test]
fn every_sample_reads_the_same_however_it_was_saved() {
    for name in SAMPLES {
        for bytes in variants(&sample(name)) {
            let [session, theme] = <[Cookie; 2]>::try_from(cookies(&bytes)).unwrap();
            assert_eq!(session.value, "sample", "{name}");
            assert_eq!(session.domain, "example.com", "{name}");
            assert_eq!(session.expires, None, "{name}");
            assert_eq!(theme.value, "dark", "{name}");
            if name != "header.txt" {
                assert!(session.http_only && session.secure, "{name}");
                assert_eq!(theme.domain, ".example.com", "{name}");
                assert_eq!(theme.expires, Some(4_102_444_800), "{name}");
            }
            let written = parse(&bytes).unwrap().render();
            assert_eq!(written[..2], bytes[..2], "{name} changed its encoding");
        }
    }
}

fn change(cookie: &Cookie, new: Option<&Cookie>) -> Change {
    Change::Cookie {
        key: cookie.key(),
        old_value: None,
        new: new.cloned(),
    }
}

#[test]
fn changes_keep_the_format_and_all_that_is_not_understood() {
    for name in SAMPLES {
        let (junk, text) = match sample(name) {
            json if name.ends_with("json") => (
                "\"comment\": 7",
                json.replacen('[', "[{ \"name\": \"b;d\", \"comment\": 7 },", 1),
            ),
            header if name == "header.txt" => ("junk", header.replace("dark", "dark; junk")),
            lines => ("junk", lines + "junk\n"),
        };
        let mut document = parse(text.as_bytes()).unwrap();
        let old = cookies(text.as_bytes());
        let renewed = Cookie {
            value: "a \"new\" one".into(),
            ..old[0].clone()
        };
        let added = Cookie {
            name: "unseen".into(),
            ..old[0].clone()
        };
        assert!(document.apply(&[
            &change(&renewed, Some(&renewed)),
            &change(&old[1], None),
            &change(&added, Some(&added)),
        ]));
        let written = String::from_utf8(document.render()).unwrap();
        assert_eq!(cookies(written.as_bytes()), [renewed, added], "{name}");
        assert_eq!(document.contents().rejected, 1, "{name}");
        assert!(written.contains(junk), "{written}");
        assert!(written.starts_with(&text[..1]), "{written}");
        for marker in FORMAT_MARKERS {
            let gained = written.contains(marker) && !text.contains(marker);
            assert!(!gained, "{name} gained {marker}");
        }
    }
}

#[test]
fn a_fault_is_placed_and_no_value_is_quoted() {
    for (text, said) in [
        (
            "{\"cookies\": [\n{\"name\": \"a\", \"value\": \"s3cret",
            "cut off at line 2",
        ),
        (
            "// note\n[{\"name\": s3cret}]",
            "broken at line 2, column 11",
        ),
        ("{\"name\": \"s3cret\"}", "no list of cookies"),
        ("[1, 2]", "no list of cookies"),
        ("# note\n<html lang=s3cret>", "line 2 is in no known format"),
        ("SQLite format 3\0", "it is not text"),
    ] {
        let why = parse(text.as_bytes()).err().unwrap().to_string();
        assert!(why.contains(said) && !why.contains("s3cret"), "{why}");
    }
}
