//! What masking finds, what it leaves alone, and that it ends.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Secrets;
use crate::types::text::quote;

/// Gives a text with `#` in the secret's place.
fn hiding(secret: &str) -> impl Fn(&str) -> String + use<> {
    let mut secrets = Secrets::default();
    secrets.hide(secret, "KEY");
    move |text| secrets.redact(text).replace("${KEY}", "#")
}

fn hidden(secret: &str, text: &str) -> String {
    hiding(secret)(text)
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn unquoted(text: &str) -> String {
    text[1..text.len() - 1].into()
}

#[test]
fn every_echo_and_every_cut_of_it_is_found() {
    let alphabet: Vec<char> = "abcXYZ019 &<>\"'%+/\\é東🎉".chars().collect();
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let secret: String = "k3y"
            .chars()
            .chain((0..random.usize(3..20)).map(|_| alphabet[random.usize(..alphabet.len())]))
            .chain(['z'])
            .collect();
        let html = secret
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('"', "&quot;")
            .replace('\'', "&#39;");
        let form = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let json = quote(&secret);
        let hide = hiding(&secret);
        for echo in [
            encoded(&secret),
            encoded(&encoded(&secret)),
            html,
            form,
            json[1..json.len() - 1].into(),
            secret.to_uppercase(),
            crate::types::text::one_line(&secret),
        ] {
            assert_eq!(
                hide(&format!("a={echo};")),
                "a=#;",
                "{secret:?} as {echo:?}"
            );
            for (at, _) in echo.char_indices().skip(3) {
                assert_eq!(
                    hide(&format!("a={}…", &echo[..at])),
                    "a=#…",
                    "{secret:?} as {echo:?} cut at {at}"
                );
            }
        }
    }
}

#[test]
fn other_text_is_left_alone() {
    assert_eq!(
        hidden("password1", "…word1 and a passport, pa…"),
        "…# and a passport, pa…"
    );
    assert_eq!(
        hidden("4821", "PIN 4821, order 948217"),
        "PIN #, order 948217"
    );
}

#[test]
fn each_transformation_is_found_and_so_is_one_on_top_of_another() {
    let transformations: [fn(&str) -> String; 11] = [
        |text| text.into(),
        |text| text.replace('|', "\\|"),
        |text| unquoted(&quote(text)),
        |text| unquoted(&format!("{text:?}")),
        |text| text.replace('"', "\"\""),
        |text| text.replace('\n', "\r\n"),
        |text| text.split_whitespace().collect::<Vec<_>>().join(" "),
        |text| html_escape::encode_safe(text).replace('é', "&eacute;"),
        |text| url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        encoded,
        |text| text.replace('🎉', "\\ud83c\\udf89"),
    ];
    let secret = "Zq7|can\"ary'\n\t é\\ß&<🎉\u{7f}%41+Pw9";
    for (inner, first) in transformations.iter().enumerate() {
        for (outer, second) in transformations.iter().enumerate() {
            let echo = second(&first(secret));
            let masked = hidden(secret, &format!("a={echo};"));
            assert_eq!(masked, "a=#;", "{inner} then {outer}: {echo}");
        }
    }
    assert_eq!(hidden(secret, &secret.to_uppercase()), "#");
}

#[test]
fn a_secret_is_found_across_the_lines_of_a_pdf_and_in_groups() {
    for echo in ["canary\n4242", "can-\nary4242", "cana ry42 42"] {
        assert_eq!(hidden("canary4242", echo), "#");
    }
    let key = "first-line-of-the-key\nsecond-line-of-the-key";
    let numbered = "| 1 | first-line-of-the-key |\n| 2 | second-line-of-the-key |";
    assert_eq!(hidden(key, numbered), "| 1 | # |\n| 2 | # |");
    assert_eq!(hidden("4821", "pin%3D4821 48 21"), "pin%3D# 48 21");
    assert_eq!(hidden("123456", "1 2 3 4 5 6"), "1 2 3 4 5 6");
}

#[test]
fn base64_is_found_at_each_offset_and_hex_in_each_case() {
    let secret = "Zq7?>~canary\"Pw9";
    for before in ["ada:", "adam:", "adams:"] {
        for inner in [secret.into(), unquoted(&quote(secret))] {
            let text = format!("{before}{inner}!!!");
            let standard = BASE64_STANDARD.encode(&text);
            for echo in [
                encoded(&standard),
                standard,
                BASE64_URL_SAFE_NO_PAD.encode(&text),
            ] {
                let masked = hidden(secret, &echo).replace("%3D", "");
                assert!(masked.contains('#') && masked.len() < 18, "{masked}");
            }
        }
    }
    let hex: String = secret.bytes().map(|byte| format!("{byte:02X}")).collect();
    assert_eq!(hidden(secret, &format!("00{hex}00")), "00#00");
}

#[test]
fn a_name_is_not_masked_again() {
    assert_eq!(hidden("key", "${KEY} key"), "# #");
}

/// Work that grew with the square of these texts would never end in a test.
#[test]
fn masking_takes_time_in_proportion_to_the_text() {
    let times = 100_000;
    let masked = hidden("canary7", &"canary7 ${KEY} ".repeat(times));
    assert!(masked == "# # ".repeat(times));
    for filler in [" ", "\\", "%25", "&", "…"] {
        let text = format!("can{}", filler.repeat(times));
        assert!(hidden("canary seven", &text).len() + 3 >= text.len());
    }
    let long = "a".repeat(10_000);
    assert_eq!(hidden(&long, &"… ".repeat(times)), "… ".repeat(times));
}
