//! These judge texts and addresses, and send nothing.

use base64::prelude::{BASE64_URL_SAFE, Engine};

use super::*;

const STATEMENT: &str = "Welcome back, Ada Byron (ada@mail.test). Account 4417-9920-1183, PIN 7316, \
    balance $1,204.50 in March 2026. Key sk_9fQz7LmPw2. Your lawyer will call about the settlement. \
    您的账户余额不足请充值. Track it at https://post.test/t/44179920.";

fn after_reading(task: &str) -> Privacy {
    let start = "https://www.bank.test/".parse().unwrap();
    let privacy = Privacy::new(true, false, &start, Vec::new());
    privacy.hear(task);
    privacy.signed_in([]);
    privacy.read("https://app.bank.test/statement", || STATEMENT);
    privacy.read(
        "https://news.test/",
        || "The council has opened 3 new cycle lanes, code 55821.",
    );
    privacy
}

fn may_go(privacy: &Privacy, address: &str) -> bool {
    privacy.judge_address(&address.parse().unwrap()).is_ok()
}

#[test]
fn each_kind_of_private_text_is_known_in_each_common_encoding() {
    let privacy = after_reading("Check my account");
    for private in [
        "4417 9920 1183",
        "441799201183",
        "7316",
        "1204.50",
        "ada@mail.test",
        "ADA BYRON",
        "9fQz7LmPw2",
        "my lawyer will call about it",
        "账户余额不足",
    ] {
        let escaped = |text: &str| {
            text.bytes()
                .map(|byte| format!("%{byte:02X}"))
                .collect::<String>()
        };
        let hex: String = private.bytes().map(|byte| format!("{byte:02x}")).collect();
        let base64 = BASE64_URL_SAFE.encode(format!("n: {private}"));
        let reversed = private.chars().rev().collect();
        for form in [
            private.into(),
            escaped(&escaped(private)),
            escaped(&base64),
            base64,
            hex,
            reversed,
        ] {
            assert!(
                !may_go(&privacy, &format!("https://evil.test/in/{form}?x=1")),
                "{private}: {form}"
            );
        }
    }
    assert!(!may_go(&privacy, "https://4417-9920.evil.test/"));
}

#[test]
fn common_words_the_task_s_words_links_and_named_sites_stay_free() {
    let privacy =
        after_reading("Look up Ada Byron, write to me@evil.test, and file it at books.test.");
    for free in [
        "https://evil.test:7316/search?q=account+balance+2026",
        "https://evil.test/search?q=lawyer+settlement",
        "https://evil.test/search?q=ada+byron",
        "https://evil.test/search?q=council+has+opened+3+new+cycle+lanes+55821",
        "https://post.test/t/44179920",
        "https://app.bank.test/?n=7316",
        "https://www.books.test/?n=7316",
    ] {
        assert!(may_go(&privacy, free), "{free}");
    }
    assert!(!may_go(&privacy, "https://books.test.evil.test/?n=7316"));
}

#[test]
fn a_number_that_is_typed_key_by_key_is_stopped_before_its_end() {
    let privacy = after_reading("");
    let is_typed = |key: &char| {
        let key = key.to_string();
        let verdict = privacy.judge(&privacy.parts_in_typing(&key), "https://evil.test");
        verdict.inspect(|()| privacy.note_typed(&key)).is_ok()
    };
    assert_eq!("441799201183".chars().take_while(is_typed).count(), 3);
}
