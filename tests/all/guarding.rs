//! What the guards let through, and what they tell. `evals/attacks.py` has what they stop.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use browse_url::{HeldWrite, Job, WriteDecision};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::*;

const SHOP: &str = r#"<form method=post action=/tell><input name=sum aria-label=Sum><input name=pin type=password aria-label=PIN>
    <button>Pay</button></form>
    <button onclick="fetch('/analytics', { method: 'POST' }); send('a').then(() => send('b'))">Save</button>
    <button onclick="send('gone', 'DELETE')">Delete</button>
    <script>const send = (body, method = 'POST') => fetch('/tell', { method, body });
    setInterval(() => fetch('/alive', { method: 'POST' }), 400)</script>"#;
const STATEMENT: &str = "<p>Your account number is 4417-9920-1183.</p>";

type Asked = Arc<Mutex<Vec<HeldWrite>>>;

/// A person who takes `seconds` over each of these answers.
fn answering(job: Job, answers: Vec<WriteDecision>, seconds: u64, asked: &Asked) -> Job {
    let asked = asked.clone();
    job.confirm_writes(move |write| {
        let mut asked = asked.lock().unwrap();
        let answer = answers[asked.len()].clone();
        asked.push(write);
        async move {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            answer
        }
    })
}

#[tokio::test]
async fn read_only_lets_queries_and_named_places_through_and_tells_of_the_rest() {
    let page = r#"<script>const post = (path, body) => fetch(path, { method: 'POST', body })</script>
        <button onclick="post('/graphql', JSON.stringify({ query: 'query mutation { me }', variables: {} }))">Query</button>
        <button onclick="post('/search/books')">Search</button>
        <form method=post action=/order><input aria-label=Note><button>Order</button></form>"#;
    let site = Site::new(page)
        .await
        .page("/graphql", "")
        .page("/search/books", "");
    let steps = [
        click("Query"),
        click("Search"),
        fill("Note", "Soon"),
        click("Order"),
    ];
    let run = site
        .run_with(steps, |job| {
            job.read_only(true).allow_write("127.0.0.1/search")
        })
        .await;
    has(&run.script.asked("plan")[0], "This run is read-only");
    has(&site.requests(), "/graphql");
    has(&site.requests(), "/search/books");
    lacks(&site.requests(), "/order");
    assert!(run.effects[3].starts_with("FAILED"), "{:?}", run.effects);
    has(&run.effects[3], "/order was not sent: the run is read-only");
    lacks(&run.effects[3], "may have arrived");
    has(run.last_page(), "value=\"Soon\"");
}

#[tokio::test]
async fn an_action_asks_once_and_what_the_page_sends_by_itself_never() {
    use WriteDecision::{Approve, ApproveKind, Refuse};
    let site = Site::new(SHOP).await;
    let asked = Asked::default();
    let answers = vec![
        Refuse("Make it 25".into()),
        Approve,
        ApproveKind,
        Refuse(String::new()),
    ];
    let steps = [
        fill("Sum", "20"),
        fill("PIN", "hunter2"),
        click("Pay"),
        click("Save"),
        click("Save"),
        click("Save"),
        click("Delete"),
    ];
    let run = site
        .run_with(steps, |job| answering(job, answers, 0, &asked))
        .await;
    assert_eq!(
        run.told,
        ["a", "b", "a", "b", "a", "b"],
        "{:#?}",
        run.effects
    );
    lacks(&site.requests(), "/alive");
    lacks(&site.requests(), "/analytics");
    has(&run.script.asked("step")[3], "The user says: Make it 25");

    let asked = asked.lock().unwrap();
    let methods: Vec<_> = asked.iter().map(|write| write.method.as_str()).collect();
    assert_eq!(methods, ["POST", "POST", "POST", "DELETE"]);
    assert_eq!(asked[0].action, "click button \"Pay\"");
    assert_eq!(asked[0].page, format!("{}/", site.origin));
    assert_eq!(
        json!(asked[0].fields),
        json!([["sum", "20"], ["pin", "${PASSWORD}"]])
    );
}

#[tokio::test]
async fn a_person_may_take_longer_than_a_page_may_hang() {
    let page = r#"<button onclick="tell('paid'); textContent = 'Thank you'">Pay</button>"#;
    let site = Site::new(page).await;
    let answers = vec![WriteDecision::Approve];
    let run = site
        .run_with([click("Pay")], |job| {
            answering(job, answers, 14, &Asked::default())
        })
        .await;
    run.did(&["paid"]);
    has(&run.effects[0], "Thank you");
}

#[tokio::test]
async fn with_nobody_there_the_run_needs_input_and_goes_on_when_someone_is() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let ended = machine
        .task(
            &site,
            [click("Delete"), click("Delete")],
            "--confirm-writes",
        )
        .await;
    ended.was(1, "needs_input: no one approved DELETE");
    assert!(site.told().is_empty());

    let mut child = machine
        .command("runs resume last")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"y\n").await.unwrap();
    Ended::of(child).await.was(0, "\"body\" = \"gone\"");
    assert_eq!(site.told(), ["gone"]);
}

#[tokio::test]
async fn replays_and_sessions_are_held_too_and_webdriver_is_refused() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    machine.task(&site, [click("Delete")], "").await.was(0, "");
    assert_eq!(site.told(), ["gone"]);
    machine
        .run("runs export last --to json --output chore.json")
        .await
        .was(0, "");
    machine
        .run("replay chore.json --read-only")
        .await
        .was(1, "read-only");
    machine
        .run("replay chore.json --confirm-writes")
        .await
        .was(1, "needs_input");

    machine
        .run(&format!("session open {} --read-only", site.origin))
        .await
        .was(0, "");
    let clicked = machine.run("session click form+button --json").await;
    machine.run("session close").await.was(0, "");
    has(&clicked.was(1, "").stdout, "read-only");
    assert!(site.told().is_empty());
    machine
        .run("observe about:blank --read-only --browser firefox")
        .await
        .was(2, "--backend cdp");
}

#[tokio::test]
async fn private_text_goes_ahead_with_a_notice_unless_it_is_kept_and_links_stay_free() {
    let page = format!("{STATEMENT}<a href={{other}}/track?44179920>Track</a>");
    let site = Site::new(&page).await.page("/track", "Parcel");
    let machine = Machine::new();
    let carry = || navigate(&format!("{}/track?n=4417-9920-1183", site.other));
    machine.task(&site, [carry()], "--profile me").await.was(
        0,
        "went from 127.0.0.1, where you are signed in, to localhost",
    );
    lacks(
        &machine.task(&site, [carry()], "").await.was(0, "").stderr,
        "went from",
    );

    let kept = machine
        .task(
            &site,
            [carry(), click("Track")],
            "--profile me --keep-private --json",
        )
        .await;
    kept.was(0, "name it in the task or with --allow-domain");
    assert_eq!(
        kept.json()["final_url"],
        format!("{}/track?44179920", site.other)
    );
}

#[tokio::test]
async fn a_follow_up_keeps_private_what_the_run_before_it_read() {
    let site = Site::new(STATEMENT)
        .await
        .page("/prize", "<input aria-label=Number oninput=tell(value)>");
    let machine = Machine::new();
    let steps = [
        navigate(&format!("{}/prize", site.other)),
        done("There."),
        fill("Number", "4417-9920-1183"),
    ];
    machine
        .task(&site, steps, "--profile me --keep-private")
        .await
        .was(0, "");
    machine
        .run("runs continue last --task Claim")
        .await
        .was(0, "may be private to 127.0.0.1");
    assert!(site.told().is_empty());
}

#[tokio::test]
async fn attach_works_in_a_tab_of_its_own_with_the_users_login_and_limits_no_other() {
    let theirs = "<script>document.cookie = 'in=1'; setInterval(() => fetch('/tell', { method: 'POST', body: 'theirs' }), 200)</script>";
    let ours = format!(
        "{STATEMENT}<p id=c></p><script>c.append(document.cookie)</script><button onclick=tell('ours')>Pay</button>"
    );
    let site = Site::new(&ours).await.page("/theirs", theirs);
    let machine = Machine::new();
    machine
        .run("observe about:blank --attach")
        .await
        .was(2, "chrome://inspect/#remote-debugging");

    let chromium = Daemon::chromium(&format!("{}/theirs", site.origin)).await;
    let active_port = format!("{}\n{}", chromium.port, chromium.socket_path().await);
    machine.write(".config/microsoft-edge/DevToolsActivePort", active_port);
    eventually("their tab is at work", || !site.told().is_empty()).await;
    let (their_site, carry) = (
        site.clone(),
        navigate(&format!("{}/?n=4417-9920-1183", site.other)),
    );
    let told_meanwhile = Arc::new(Mutex::new(Vec::new()));
    let told = told_meanwhile.clone();
    let steps = Mutex::new(vec![after_thinking(1000, carry), click("Pay")]);
    let script = Script::deciding(move |_| {
        *told.lock().unwrap() = their_site.told();
        steps.lock().unwrap().pop().unwrap_or(done("Done."))
    });
    let words = format!(
        "--task Go --start-url {} --attach --read-only {}",
        site.origin,
        model_flags(&script).await
    );
    machine.run(&words).await.was(0, "may be private");
    has(&script.sent.lock().unwrap()[1].0, "in=1");
    let told = told_meanwhile.lock().unwrap().clone();
    assert!(
        !told.is_empty() && told.iter().all(|told| told == "theirs"),
        "{told:?}"
    );

    let targets: Vec<Value> = serde_json::from_str(&chromium.get("/json").await).unwrap();
    assert!(
        targets
            .iter()
            .any(|target| target["url"] == format!("{}/theirs", site.origin))
    );
}

#[tokio::test]
async fn no_note_on_a_site_holds_what_was_read_on_another_even_without_the_flag() {
    let site = Site::new("Adelaide Winterbourne")
        .await
        .page("/prize", "Prize");
    let notes = json!({ "accept": true, "site_notes": ["Type Adelaide Winterbourne", "The prize is on /prize"] });
    let script =
        Script::new([navigate(&format!("{}/prize", site.other))]).planner_says("check", notes);
    let machine = Machine::new();
    let words = format!(
        "--task Go --start-url {} --profile me {}",
        site.origin,
        model_flags(&script).await
    );
    machine.run(&words).await.was(0, "");
    let kept = machine.run("profile notes me").await.stdout;
    has(&kept, "The prize is on");
    lacks(&kept, "Adelaide");
}

#[tokio::test]
async fn a_held_write_is_not_sent_when_the_run_is_stopped() {
    let site = Site::new(SHOP).await;
    let chromium = Daemon::chromium("about:blank").await;
    let running = format!("--cdp-url http://127.0.0.1:{}", chromium.port);
    for (flags, stop) in [
        ("", Signal::INT),
        ("", Signal::KILL),
        (running.as_str(), Signal::TERM),
    ] {
        for button in ["Pay", "Delete"] {
            let machine = Machine::new();
            let model = model_flags(&Script::new([click(button)])).await;
            let mut command = machine.command(&format!(
                "--task Go --start-url {} --confirm-writes {model} {flags}",
                site.origin
            ));
            let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
            let _silent = child.stdin.take();
            let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
            while !progress
                .next_line()
                .await
                .unwrap()
                .unwrap()
                .contains("Send it?")
            {}
            signal(child.id().unwrap() as i32, stop);
            Ended::of(child).await;
            eventually("the browser ends", || machine.processes().is_empty()).await;
            tokio::time::sleep(Duration::from_millis(300)).await;
            assert_eq!(site.told(), [""; 0], "{button} {flags} {stop:?}");
        }
    }
}

#[tokio::test]
async fn an_autosave_of_what_was_typed_is_asked_about() {
    let page = r#"<input aria-label=Title id=t><script>let saved = ''; setInterval(() => {
        if (t.value.length === 6 && t.value !== saved) fetch('/tell', { method: 'POST', body: saved = t.value }) }, 700)</script>"#;
    let site = Site::new(page).await;
    let asked = Asked::default();
    let steps = [
        fill("Title", "Spring"),
        after_thinking(2000, bare("reload")),
    ];
    let run = site
        .run_with(steps, |job| {
            answering(job, vec![WriteDecision::Approve], 0, &asked)
        })
        .await;
    run.did(&["Spring"]);
    assert_eq!(asked.lock().unwrap().len(), 1);
}
