//! A person in the run: at the terminal, and in the live view.

use std::collections::VecDeque;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;

use crate::support::*;

const BUTTONS: &str = "<button onclick=tell('a')>A</button><button onclick=tell('b')>B</button>\
    <button onclick=tell('c')>C</button>";
/// Runs its arguments at a terminal, at which its own input is typed.
const TERMINAL: &str =
    "import os, pty, sys\nsys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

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
    machine.write("terminal.py", TERMINAL);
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
    let (child, url) = watched(&machine, &site, &script, "").await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let wrong = format!("{}0/order", url.trim_end_matches('/'));
    let pause = client.post(wrong).json(&json!({ "order": "pause" }));
    assert_eq!(pause.send().await.unwrap().status(), 404);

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

/// Starts a task with `--watch`, and returns the address of its live view.
async fn watched(
    machine: &Machine,
    site: &Site,
    script: &Arc<Script>,
    flags: &str,
) -> (Child, String) {
    let model = model_flags(script).await;
    let mut child = machine.start(&format!(
        "--task Go --start-url {} --watch {model} {flags}",
        site.origin
    ));
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    let first_line = progress.next_line().await.unwrap().unwrap();
    (child, first_line.strip_prefix("Watch at ").unwrap().into())
}

fn wait(text: &str) -> Value {
    json!({ "type": "wait", "text": text })
}

/// Does each of the steps in the live view, once its text shows there.
async fn as_person(url: String, steps: Vec<(&'static str, Value)>) {
    let steps = Mutex::new(VecDeque::from(steps));
    let person = Script::deciding(move |request| {
        let (_, page) = request.split_once("<page>").unwrap();
        let mut steps = steps.lock().unwrap();
        match steps.front() {
            Some((text, _)) if !page.contains(text) => wait(text),
            _ => steps.pop_front().map_or(done("Done."), |(_, step)| step),
        }
    });
    let job = browse_url::Job::new("Step in", url).custom_model(person);
    assert_eq!(job.run().await.unwrap().error, None);
}

#[tokio::test]
async fn a_write_is_refused_and_then_approved_in_the_live_view() {
    let site = Site::new("<button onclick=\"tell('<i>paid</i>')\">Pay</button>").await;
    let script = Script::new([click("Pay"), click("Pay")]);
    let machine = Machine::new();
    let (child, url) = watched(&machine, &site, &script, "--confirm-writes").await;
    let refuse = json!([
        fill("Words for the agent", "Check the sum"),
        click("Refuse")
    ]);
    let steps = vec![
        ("<i>paid</i>", refuse),
        ("the user says: Check the sum", wait("Send this?")),
        ("Send once", click("Send once")),
    ];
    as_person(url, steps).await;
    assert_eq!(Ended::of(child).await.code, Some(0));
    assert_eq!(site.told(), ["<i>paid</i>"]);
}

#[tokio::test]
async fn at_a_sign_in_wall_a_watcher_gets_the_page_and_what_they_type_reaches_no_model() {
    let page = r#"<style>body { margin: 0 } input, button { display: block; width: 100%; height: 200px; font-size: 40px }</style>
        <input aria-label=Code id=c><button onclick="tell(c.value); document.cookie = 'in=1'; textContent = 'Inside'">Enter</button>"#;
    let site = Site::new(page).await;
    let is_watching = Arc::new(AtomicBool::new(false));
    let watching = is_watching.clone();
    let script = Script::deciding(move |request| match () {
        () if request.contains("Inside") => done("In."),
        () if watching.load(Ordering::SeqCst) => {
            json!({ "type": "give_up", "reason": "A code", "needs_login": true })
        }
        () => json!({ "type": "wait", "ms": 500 }),
    });
    let machine = Machine::new();
    let (child, url) = watched(&machine, &site, &script, "--profile me --read-only").await;
    reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .get(format!("{url}state/0"))
        .send()
        .await
        .unwrap();
    is_watching.store(true, Ordering::SeqCst);
    let at = |y| json!({ "type": "click_at", "x": 400, "y": y });
    let sign_in = json!([at(200), { "type": "type", "text": "zq7x" }, at(330)]);
    as_person(
        url,
        vec![
            ("The page is yours", sign_in),
            ("Hand back", click("Hand back")),
        ],
    )
    .await;
    assert_eq!(Ended::of(child).await.code, Some(0));
    assert_eq!(site.told(), ["zq7x"]);
    let sent: String = script
        .sent
        .lock()
        .unwrap()
        .iter()
        .map(|(text, _)| text.as_str())
        .collect();
    has(&sent, "the user had the page");
    lacks(&sent, "zq7x");
    lacks(&machine.run("runs show last --json").await.stdout, "zq7x");
    has(&machine.run("profile list").await.stdout, "127.0.0.1");
}

#[tokio::test]
async fn at_a_terminal_the_page_is_offered_and_may_be_declined() {
    let site = Site::new("Sign in first").await;
    let machine = Machine::new();
    machine.write("terminal.py", TERMINAL);
    let give_up = json!({ "type": "give_up", "reason": "A wall", "needs_login": true });
    let model = model_flags(&Script::new([give_up.clone(), give_up])).await;
    let run = format!(
        "{} --task Go --start-url {} --no-record {model}",
        env!("CARGO_BIN_EXE_browse-url"),
        site.origin
    );
    let printed = tool(
        &machine.path(""),
        &format!("sh -c 'echo s | python terminal.py {run}; true'"),
        &[],
    )
    .await;
    assert_eq!(printed.matches("get the page in a live view").count(), 1);
    has(&printed, "needs_login");
}
