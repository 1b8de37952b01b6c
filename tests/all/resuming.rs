//! What a run keeps when it is stopped and resumed, and what its files keep of any text.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::response::Html;
use axum::routing::get;
use browse_url::{Job, Status};
use futures_util::{StreamExt, stream};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const PASSWORD: &str = "hunter2-Xy";
const SIGN_IN: &str = "<label>Password <input type=password id=p></label>
    <button onclick='tell(p.value)'>Go</button>";

fn database(machine: &Machine) -> rusqlite::Connection {
    rusqlite::Connection::open(machine.path("home/runs.sqlite")).unwrap()
}

fn change(machine: &Machine, sql: &str) {
    database(machine).execute_batch(sql).unwrap();
}

/// A machine with one stored run, made with no browser.
fn with_stored_run() -> Machine {
    let machine = Machine::new().with("BROWSE_URL_KEEP_DAYS", "0");
    machine.write("home/runs.sqlite", "");
    change(&machine, include_str!("../stored/runs-1.sql"));
    machine
}

fn stored_bytes(machine: &Machine) -> String {
    let files = std::fs::read_dir(machine.path("home")).unwrap().flatten();
    let contents = files.filter_map(|file| std::fs::read(file.path()).ok());
    String::from_utf8_lossy(&contents.flatten().collect::<Vec<_>>()).into()
}

fn last_request(script: &Script) -> String {
    script.sent.lock().unwrap().last().unwrap().0.clone()
}

async fn job_flags(task: &str, origin: &str, script: &Arc<Script>) -> String {
    let model = model_flags(script).await;
    let task = shlex::try_quote(task).unwrap();
    format!(
        "--task {task} --start-url {origin} {model} {}",
        browser_flags()
    )
}

#[tokio::test]
async fn state_that_cannot_be_read_is_refused_and_left_alone() {
    for state in ["'{\"memory\":'", "NULL", "'{}'", "'[]'"] {
        let machine = with_stored_run();
        change(&machine, &format!("UPDATE runs SET state = {state}"));
        let before = machine.run("runs show last --json").await.json();
        let model = model_flags(&Script::new([])).await;
        let resumed = machine.run(&format!("runs resume last {model}")).await;
        resumed.was(2, "its saved state cannot be read");
        assert_eq!(machine.run("runs show last --json").await.json(), before);
    }
}

#[tokio::test]
async fn evidence_is_kept_and_an_unreadable_table_is_told() {
    let page = "<button onclick=\"alert('It weighs 7341 g')\">Weigh</button>";
    let site = Site::new(page).await;
    let machine = Machine::new();
    let ask = json!({ "type": "ask_user", "text": "Which?" });
    let mut answer = done("7341 g, and 8652 as you said.");
    answer["citations"] = json!([{ "url": site.origin, "quote": "a drawn word" }]);
    let zoom = json!({ "type": "zoom", "x": 0, "y": 0, "to_x": 99, "to_y": 99 });
    let script = Script::new([zoom, click("Weigh"), ask.clone(), ask, answer]);
    let flags = job_flags("Weigh it", &site.origin, &script).await;
    machine.run(&flags).await.was(1, "Which?");
    let answered = machine.run("runs resume last --answer 8652").await;
    answered.was(1, "Which?");
    change(
        &machine,
        r#"INSERT INTO entries (run, body) SELECT id, '{"event":"table","table":7}' FROM runs;
        INSERT INTO entries (run, body) SELECT id, '{"event":"ta' FROM runs"#,
    );

    let resumed = machine.run("runs resume last --answer Any --json").await;
    resumed.was(0, "1 of the tables that were copied cannot be read");
    resumed.was(0, "1 of the run's stored entries cannot be read");
    has(&last_request(&script), "their rows are lost");
    let outcome = resumed.json();
    assert_eq!(outcome["citations"][0]["evidence"], "pixels");
    assert_eq!(outcome["unsupported_figures"], json!([]));
}

#[tokio::test]
async fn a_password_of_the_task_is_needed_again_and_never_stored() {
    let site = Site::new("<a href={other}/in>Sign in</a>").await;
    let site = site.page("/in", SIGN_IN);
    let machine = Machine::new();
    let script = Script::new([
        click("Sign in"),
        fill("Password", PASSWORD),
        fill("Password", "${PASSWORD}"),
        click("Go"),
    ]);
    let flags = job_flags(&format!("Use {PASSWORD}"), &site.origin, &script).await;
    let first = machine.run(&format!("{flags} --max-steps 2")).await;
    first.was(1, "steps were used");
    let refused = machine.run("runs resume last").await;
    refused.was(2, "--secret PASSWORD");
    has(&machine.run("runs list").await.stdout, "out_of_budget");

    let machine = machine.with("PASSWORD", PASSWORD);
    let resumed = machine.run("runs resume last --max-steps 5").await;
    resumed.was(0, "done");
    assert_eq!(site.told(), [PASSWORD]);
    lacks(&last_request(&script), PASSWORD);
    lacks(&stored_bytes(&machine), PASSWORD);
}

#[tokio::test]
async fn a_batch_resumes_with_its_rows_passwords_and_never_types_their_names() {
    let site = Site::new(SIGN_IN).await;
    let machine = Machine::new();
    let row =
        json!({ "task": format!("Use {PASSWORD}, then second-pw"), "start_url": site.origin });
    machine.write("rows.jsonl", row.to_string());
    let script = Script::new([
        fill("Password", PASSWORD),
        fill("Password", "${PASSWORD}"),
        click("Go"),
        fill("Password", "second-pw"),
    ]);
    let batch = format!("batch rows.jsonl {}", model_flags(&script).await);
    let batch = format!("{batch} {} --max-steps", browser_flags());
    machine.run(&format!("{batch} 1")).await;
    machine.run(&format!("{batch} 5")).await.was(0, "");

    assert_eq!(site.told(), [""]);
    has(&last_request(&script), "there is no secret ${PASSWORD}");
    has(&last_request(&script), &format!("Use {PASSWORD}"));
    lacks(&stored_bytes(&machine), PASSWORD);
    let run = machine.run("runs show last --json").await.json();
    assert_eq!(run["task"], "Use ${PASSWORD}, then ${PASSWORD_2}");
}

/// Its download ends once the flag is set.
async fn slow_export(may_end: Arc<AtomicBool>) -> String {
    let export = move || async move {
        let rest = async move {
            while !may_end.load(Ordering::SeqCst) {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            "end".to_owned()
        };
        let parts = stream::iter(["x".repeat(10_000)]).chain(stream::once(rest));
        let headers = [
            ("content-disposition", "attachment; filename=export.csv"),
            ("content-type", "text/csv"),
        ];
        (headers, Body::from_stream(parts.map(Ok::<_, Infallible>)))
    };
    let router = Router::new()
        .route("/", get(Html("<a href=/f>Export</a>")))
        .route("/f", get(export));
    format!("http://127.0.0.1:{}", serve(router).await)
}

async fn until_stored(machine: &Machine, part: &str) {
    let is_stored = || machine.path("home").exists() && stored_bytes(machine).contains(part);
    eventually(part, is_stored).await;
}

#[tokio::test]
async fn a_spent_budget_waits_for_a_download_and_the_resumed_run_has_it() {
    let may_end = Arc::<AtomicBool>::default();
    let origin = slow_export(may_end.clone()).await;
    let machine = Machine::new();
    let script = Script::new([click("Export")]);
    let flags = job_flags("Export", &origin, &script).await;
    let child = machine.start(&format!("{flags} --max-steps 1"));
    until_stored(&machine, "waiting for the download").await;
    may_end.store(true, Ordering::SeqCst);
    Ended::of(child).await.was(1, "downloaded \"export.csv\"");

    machine.write("downloads/.browse-url-draft-download-left", "half");
    let outcome = machine.run("runs resume last --json").await.json();
    has(outcome["downloads"][0].as_str().unwrap(), "export.csv");
    has(&last_request(&script), "downloaded before the stop");
    assert_eq!(machine.path("downloads").read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn a_download_that_a_stop_cuts_off_is_told_as_lost() {
    let lost = "the download of \"export.csv\" is lost";
    for stop in [Signal::INT, Signal::KILL] {
        let origin = slow_export(Arc::default()).await;
        let machine = Machine::new();
        let script = Script::new([click("Export")]);
        let flags = job_flags("Export", &origin, &script).await;
        let child = machine.start(&format!("{flags} --max-steps 1"));
        until_stored(&machine, r#""status":"begun""#).await;
        // An entry is in the file just before it is committed.
        let count = "SELECT count(*) FROM entries WHERE body LIKE '%begun%'";
        let is_committed = || database(&machine).query_row(count, [], |row| row.get(0)) == Ok(1);
        eventually("it is committed", is_committed).await;
        signal(child.id().unwrap() as i32, stop);
        let first = Ended::of(child).await;
        let resumed = machine.run("runs resume last").await;
        let teller = if stop == Signal::INT { first } else { resumed };
        has(&teller.stderr, lost);
        has(&last_request(&script), "these downloads are lost");
        has(
            &machine.run("runs show last --json").await.stdout,
            "is lost",
        );
    }
}

#[tokio::test]
async fn a_browser_that_dies_during_the_last_check_fails_the_run() {
    let site = Site::new("Hello").await;
    let mark = format!("--mark-of-this-test-{}", uuid::Uuid::new_v4());
    let mut browser = browser_named("cdp");
    browser.args.push(mark.clone());
    let kill_browser = move |_| {
        let mut ps = std::process::Command::new("ps");
        let listing = ps.args(["-axww", "-o", "pid=,args="]).output().unwrap();
        let listing = String::from_utf8_lossy(&listing.stdout);
        for line in listing.lines().filter(|line| line.contains(&mark)) {
            let id = line.split_whitespace().next().unwrap().parse().unwrap();
            let id = rustix::process::Pid::from_raw(id).unwrap();
            let _ = rustix::process::kill_process(id, Signal::KILL);
        }
        async { Ok(()) }
    };
    let adjust = |job: Job| job.browser(browser).check(kill_browser);
    let outcome = site.run_with([], adjust).await.outcome;
    assert_eq!(outcome.status, Status::Failed);
    assert_eq!(outcome.error.unwrap().kind, "browser");
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "{{x}}", "{{note}}", "{{braces}}", "braces", "${{ y }}", "${HOME}", "${x}", "{%", "{#", "{{",
    "}}", "{", "}", "$", "\"", "'", "`", "\\", "\\u12", "\0", "\u{1b}[", "\u{7f}", "\u{85}", "\r",
    "\n", "\t", "\u{2028}", "\u{fffe}", "\u{fffd}", "\u{feff}", "]]>", "</script>", "<!--", "*/",
    "&amp;", "😀", "word", " ",
];

fn any_text(random: &mut fastrand::Rng) -> String {
    let pieces = (0..random.usize(1..8)).map(|_| PIECES[random.usize(..PIECES.len())]);
    pieces.collect()
}

fn store_typing(machine: &Machine, task: &str, texts: &[String]) {
    let mut entries = vec![json!({ "event": "placeholders", "secrets": [], "literal": [] })];
    for (step, text) in texts.iter().enumerate() {
        let action = json!({ "type": "fill", "text": text });
        let earlier = &texts[step / 2];
        let target = json!({ "role": "textbox", "name": "Note", "near": [earlier] });
        let recorded =
            json!({ "action": action, "target": target, "effect": { "shows": [earlier] } });
        entries.push(json!({
            "event": "acted", "step": step, "action": action, "description": text, "ok": true,
            "effect": text, "by_person": false, "ms": 1, "recorded": recorded,
        }));
    }
    let database = database(machine);
    database.execute("DELETE FROM entries", []).unwrap();
    database
        .execute("UPDATE runs SET task = ?", [task])
        .unwrap();
    for entry in entries {
        let insert = "INSERT INTO entries (run, body) SELECT id, ? FROM runs";
        database.execute(insert, [entry.to_string()]).unwrap();
    }
}

/// The text of each `fill` in a Playwright script.
fn filled_in(script: &str) -> Vec<String> {
    let calls = script.lines().filter(|line| line.starts_with("  await "));
    let arguments = calls.filter_map(|line| line.split_once(".fill(")?.1.strip_suffix(");"));
    let parse = |code| serde_json::from_str(code).unwrap_or_else(|_| panic!("{code}"));
    arguments.map(parse).collect()
}

#[tokio::test]
async fn any_text_comes_through_a_recording_an_export_and_a_report() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut texts: Vec<_> = (0..100).map(|_| any_text(&mut random)).collect();
        texts.push(any_text(&mut random).repeat(2000));
        let machine = with_stored_run();
        store_typing(&machine, &PIECES.concat().repeat(10), &texts);
        let export = async |format: &str| {
            let ended = machine
                .run(&format!("runs export last --to {format}"))
                .await;
            ended.was(0, "").stdout.clone()
        };

        assert_eq!(filled_in(&export("playwright").await), texts);
        let printed = export("json").await;
        let recording: browse_url::internal::Recording = serde_json::from_str(&printed).unwrap();
        let script = browse_url::internal::Format::Playwright.write(&recording);
        assert_eq!(filled_in(&script.unwrap()), texts);
        lacks(&export("cypress").await, "\u{2028}");
        machine.write("a.py", export("playwright-python").await);
        machine.write("b.py", export("selenium").await);
        tool(&machine.path(""), "python3 -m py_compile a.py b.py", &[]).await;

        let report = machine.run("runs report last --output r.html").await;
        report.was(0, "");
        let html = machine.read("r.html");
        for part in [
            "\0",
            "\u{1b}",
            "\u{fffe}",
            "</script",
            "<!--",
            "No script can",
        ] {
            lacks(&html, part);
        }
        has(&html, "\\u0000");
    }
}

#[tokio::test]
async fn a_replay_types_template_text_and_its_junit_file_keeps_any_task() {
    let page = "<textarea aria-label=File id=f></textarea>
        <button onclick=\"tell(f.value); this.after('Saved {{file}} \\ud800')\">Save</button>";
    let site = Site::new(page).await;
    let machine = Machine::new();
    let text = "token: ${{ secrets.TOKEN }} in ${HOME} {{file}}";
    let steps = [fill("File", text), click("Save")];
    machine.task(&site, steps, "").await.was(0, "");
    let mut recording: Value = machine.run("runs export last --to json").await.json();
    recording["task"] = "a\0\u{1b}[b\u{fffe}]]>\"<".into();
    machine.write("r.json", recording.to_string());
    let replay = format!("replay r.json --junit j.xml {}", browser_flags());
    machine.run(&replay).await.was(0, "");
    assert_eq!(site.told(), [text, text]);

    let parse = "import xml.etree.ElementTree as x\n\
        print(x.parse('j.xml').find('.//testcase').get('name'))";
    machine.write("parse.py", parse);
    let name = tool(&machine.path(""), "python3 parse.py", &[]).await;
    assert_eq!(name.trim(), r#"a\u0000\u001b[b\ufffe]]>"<"#);
}
