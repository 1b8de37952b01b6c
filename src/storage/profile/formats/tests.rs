use super::*;

const SAMPLES: [&str; 7] = [
    "playwright.json",
    "puppeteer.json",
    "selenium.json",
    "extension.json",
    "netscape.txt",
    "lwp.txt",
    "header.txt",
];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/cookies/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn parse(bytes: &[u8]) -> Result<Document, String> {
    Document::parse(bytes, Some(&"https://example.com".parse().unwrap()))
}

fn cookies(bytes: &[u8]) -> Vec<Cookie> {
    let mut cookies: Vec<_> = parse(bytes)
        .unwrap()
        .contents()
        .state
        .cookies
        .into_values()
        .collect();
    cookies.sort_by(|a, b| a.name.cmp(&b.name));
    cookies
}

#[test]
fn every_sample_reads_the_same_however_it_was_saved() {
    for name in SAMPLES {
        let text = sample(name);
        let windows = format!("\u{feff}{}", sample(name).replace('\n', "\r\n"));
        let wide =
            |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<_>>();
        let in_milliseconds = text
            .replace("4102444800.5", "4102444800")
            .replace("4102444800.25", "4102444800")
            .replace("4102444800", "4102444800000");
        for bytes in [
            text.trim_end().into(),
            windows.clone().into(),
            wide(u16::to_le_bytes),
            wide(u16::to_be_bytes),
            in_milliseconds.into(),
        ] {
            let [session, theme] = <[Cookie; 2]>::try_from(cookies(&bytes)).unwrap();
            assert_eq!(
                (
                    &*session.value,
                    &*session.domain,
                    session.expires,
                    &*theme.value
                ),
                ("sample", "example.com", None, "dark"),
                "{name}"
            );
            if name != "header.txt" {
                assert_eq!(
                    (
                        session.http_only,
                        session.secure,
                        &*theme.domain,
                        theme.expires
                    ),
                    (true, true, ".example.com", Some(4_102_444_800)),
                    "{name}"
                );
            }
            assert_eq!(
                parse(&bytes).unwrap().render()[..2],
                bytes[..2],
                "{name} changed its encoding"
            );
        }
    }
}

#[test]
fn changes_keep_the_format_and_all_that_is_not_understood() {
    for name in SAMPLES {
        let (odd, text) = match sample(name) {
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
        let change = |cookie: &Cookie, stays: bool| Change::Cookie {
            key: cookie.key(),
            was: None,
            now: stays.then(|| cookie.clone()),
        };
        assert!(document.apply(&[
            &change(&renewed, true),
            &change(&old[1], false),
            &change(&added, true)
        ]));
        let written = String::from_utf8(document.render()).unwrap();
        assert_eq!(
            (cookies(written.as_bytes()), document.contents().rejected),
            (vec![renewed, added], 1),
            "{name}"
        );
        assert!(
            written.contains(odd) && written.starts_with(&text[..1]),
            "{written}"
        );
        for sign in ["expiry", "hostOnly", "priority", "origins", LWP_SIGN, "\t"] {
            assert!(
                text.contains(sign) || !written.contains(sign),
                "{name} gained {sign}"
            );
        }
    }
}

const LWP_SIGN: &str = "Set-Cookie3";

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
        let why = parse(text.as_bytes()).err().unwrap();
        assert!(why.contains(said) && !why.contains("s3cret"), "{why}");
    }
}
