//! A person in the run: at the terminal, and in the live view.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::*;

const BUTTONS: &str = "<button onclick=tell('a')>A</button><button onclick=tell('b')>B</button>\
    <button onclick=tell('c')>C</button>";

#[tokio::test]
async fn each_action_that_changes_the_page_is_approved_skipped_or_replaced() {
    let site = Site::new(BUTTONS).await;
    let machine = Machine::new();
    let script = Script::new([
        on("hover", "A"),
        click("A"),
        json!([click("B"), click("A")]),
        click("B"),
        click("B"),
        click("B"),
    ]);
    let mut child = machine
        .command(&format!(
            "--task Go --start-url {} --confirm {}",
            site.origin,
            model_flags(&script).await
        ))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"y\ns\nl\n{oops\n{\"type\": \"click\", \"mark\": 3}\nLeave B alone\n")
        .await
        .unwrap();
    let ended = Ended::of(child).await;
    ended.was(1, "needs_input: no one approved click button \"B\"");
    has(&ended.stderr, "[3] button \"C\"");
    assert_eq!(site.told(), ["a", "c"]);
    for part in ["the user declined it", "The user says: Leave B alone"] {
        has(&script.sent.lock().unwrap().last().unwrap().0, part);
    }
}

#[tokio::test]
async fn a_question_is_asked_at_a_terminal() {
    let site = Site::new(BUTTONS).await;
    let machine = Machine::new();
    let script = Script::new([json!({ "type": "ask_user", "text": "Which button?" })]);
    machine.write(
        "terminal.py",
        "import os, pty, sys\nsys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
    );
    let run = format!(
        "{} --task Go --start-url {} --no-record {}",
        env!("CARGO_BIN_EXE_browse-url"),
        site.origin,
        model_flags(&script).await
    );
    let at_terminal = format!("sh -c 'echo The second | python terminal.py {run}'");
    let printed = tool(&machine.path(""), &at_terminal, &[]).await;
    has(&printed, "The agent asks: Which button?");
    has(
        &script.sent.lock().unwrap()[2].0,
        "asked \"Which button?\": The second",
    );
}

#[tokio::test]
async fn a_person_takes_over_in_the_live_view_and_what_they_did_is_replayed_without_the_password() {
    let page = r#"<style>body { margin: 0 } input, button { display: block; width: 100%; height: 200px; font-size: 40px }</style>
        <input aria-label=User id=u><input aria-label=Password type=password id=p><button
        onclick="tell([u.value, p.value]); textContent = 'Signed in'">Enter</button>"#;
    let site = Site::new(page).await;
    let machine = Machine::new();
    let script = Script::deciding(|request| {
        if request.contains("The user says: Carry on") {
            done("In.")
        } else {
            after_thinking(120_000, click("Enter"))
        }
    });
    let mut child = machine.start(&format!(
        "--task Go --start-url {} --watch {}",
        site.origin,
        model_flags(&script).await
    ));
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    let first_line = progress.next_line().await.unwrap().unwrap();
    let url = first_line.strip_prefix("Watch at ").unwrap().to_owned();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let wrong = format!("{}0/order", url.trim_end_matches('/'));
    let pause = client.post(wrong).json(&json!({ "order": "pause" }));
    assert_eq!(pause.send().await.unwrap().status(), 404);

    let wait = |text| json!({ "type": "wait", "text": text });
    let at = |y| json!({ "type": "click_at", "x": 400, "y": y });
    let keys = |text| json!({ "type": "type", "text": text });
    let person = Script::new([
        json!([click("Pause"), wait("The page is yours")]),
        json!([
            at(120),
            keys("ada"),
            press("Tab"),
            keys("pw-9z"),
            at(420),
            wait("Signed in")
        ]),
        json!([
            fill("Hint", "Carry on"),
            click("Send hint"),
            click("Hand back"),
            wait("The run has ended")
        ]),
    ]);
    let watcher = browse_url::Job::new("Step in", url)
        .custom_model(person)
        .run()
        .await
        .unwrap();
    assert_eq!(watcher.error, None);
    assert_eq!(Ended::of(child).await.code, Some(0));
    let kept = machine.run("runs show last --json").await.stdout;
    has(&kept, "the user did: click button \\\"Enter\\\"");
    for part in ["pw-9z", "\"z\"", "\\\"z\\\""] {
        assert!(!kept.contains(part), "{kept}");
    }
    let machine = machine.with("PASSWORD", "other");
    let replayed = machine.run("replay last --secret PASSWORD --json").await;
    assert_eq!(replayed.json()["steps"], 5);
    assert_eq!(site.told(), ["ada,pw-9z", "ada,other"]);
}
