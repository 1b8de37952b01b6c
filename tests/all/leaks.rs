//! Secrets, forbidden pages and keys stay where they belong, whatever a page or a `.env` holds.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use browse_url::BrowserOptions;
use serde_json::{Value, json};

use crate::support::*;

/// The requests that went to the site under its other name.
fn to_other(site: &Site) -> Vec<String> {
    let requests = site.requests();
    let forbidden = requests
        .lines()
        .filter(|line| line.starts_with("localhost"));
    forbidden.map(String::from).collect()
}

fn all_asked(script: &Script) -> String {
    let requests = script.requests.lock().unwrap();
    let texts = requests.iter().map(|request| request.text.as_str());
    texts.collect()
}

#[tokio::test]
async fn a_secret_is_masked_in_a_table_in_base64_in_a_pdf_and_after_a_form_sent_it() {
    let secret = "Zq7|canary-Pw9";
    let basic = BASE64_STANDARD.encode(format!("ada:{secret}"));
    let site = Site::new(&format!(
        "<table><tr><td>Key<td>{secret}</table><p>Basic {basic}</p>
        <embed type=application/pdf src=/key.pdf>
        <form action=/sent><textarea name=t aria-label=Note></textarea><button>Send</button></form>"
    ))
    .await
    .page("/sent", "Sent");
    let wrapped = "BT /F 12 Tf 72 700 Td (Filed Zq7|can) Tj 0 -14 Td (ary-Pw9) Tj ET";
    let site = site.file("/key.pdf", "application/pdf", pdf([wrapped.into()], ""));
    let script = Script::new([bare("read"), fill("Note", "${LINES}"), click("Send")]);
    let machine = Machine::new()
        .with("KEY", secret)
        .with("LINES", "top\nsecond-Pw9");
    let flags = format!("{} {}", browser_flags(), model_flags(&script).await);
    let command = format!("--task Go --start-url {} --json {flags}", site.origin);
    let ended = machine
        .run(&format!("{command} --secret KEY --secret LINES"))
        .await;
    has(&ended.was(0, "").stdout, "/sent?t=${LINES}");
    let sent = script.sent.lock().unwrap();
    let sent: String = sent.iter().map(|(text, _)| text.as_str()).collect();
    has(&sent, "| Key | ${KEY} |");
    has(&sent, "Filed ${KEY}");
    lacks(&sent, "Pw9");
    lacks(&sent, &basic[8..20]);
}

#[tokio::test]
async fn a_typed_password_reaches_no_listener() {
    let form = "<form action=/in><input type=password name=pin aria-label=Pin>
        <input type=password name=word aria-label=Word><button>Enter</button></form>";
    let echo = "<body><script>document.body.append(location.search)</script>";
    let site = Site::new(form).await.page("/in", echo);
    let password = "hun${ter 2x";
    let endings = [
        json!({ "type": "done", "answer": password, "notes": password }),
        json!({ "type": "ask_user", "text": format!("Is {password} right?") }),
    ];
    for ending in endings {
        let steps = [
            json!([fill("Word", password), fill("Pin", "q9z")]),
            click("Enter"),
            ending,
        ];
        let machine = Machine::new();
        let flags = "--json --no-record --events events.jsonl";
        let ended = machine.task(&site, steps, flags).await;
        let events = machine.read("events.jsonl");
        has(events.lines().last().unwrap(), "word=${PASSWORD}");
        has(&ended.stderr, "\"${PASSWORD_2}\"");
        for output in [&ended.stdout, &ended.stderr, &events] {
            lacks(output, "hun");
            lacks(output, "\"q9z");
        }
    }
}

const PREFETCHING: &str = r#"<script type=speculationrules>
    { "prefetch": [{ "urls": ["{other}/closed"] }], "prerender": [{ "urls": ["{other}/closed"] }] }
    </script><a href="{other}/closed">Go</a>"#;
const CLOSED: &str =
    "<title>Classified</title><p>Classified</p><script>alert('Classified')</script>";

/// Follows a link to a forbidden page, and tries each way to read it.
async fn follow_a_prefetched_link(site: &Site, options: BrowserOptions) {
    let steps = [
        after_thinking(1000, click("Go")),
        bare("read"),
        json!({ "type": "find", "text": "lassif" }),
        bare("back"),
    ];
    let run = site
        .run_with(steps, |job| job.browser(options).allow_domain("127.0.0.1"))
        .await;
    has(&run.effects[0], "localhost is not an allowed site");
    has(run.last_page(), "link \"Go\"");
    lacks(&all_asked(&run.script), "Classified");
    lacks(&run.notices, "Classified");
}

#[tokio::test]
async fn no_forbidden_page_is_prefetched() {
    let site = Site::new(PREFETCHING).await.page("/closed", CLOSED);
    follow_a_prefetched_link(&site, browser()).await;
    assert_eq!(to_other(&site), [""; 0]);
}

#[tokio::test]
async fn a_page_that_the_users_own_chromium_has_prefetched_is_kept_from_the_model() {
    let site = Site::new(PREFETCHING).await.page("/closed", CLOSED);
    let chromium = Daemon::chromium("about:blank").await;
    let mut options = BrowserOptions::default();
    options.cdp_url = Some(format!("127.0.0.1:{}", chromium.port));
    follow_a_prefetched_link(&site, options).await;
}

#[tokio::test]
async fn our_fetch_of_a_file_follows_only_the_redirects_that_are_allowed() {
    let embeds = "<embed type=application/pdf src=/redirect?{other}/a.pdf>
        <embed type=application/pdf src=/redirect?/a.pdf>";
    let file = pdf([pdf_text("Annex")], "");
    let site = Site::new(embeds).await;
    let site = site.file("/a.pdf", "application/pdf", file);
    let run = site
        .run_with([bare("read")], |job| job.allow_domain("127.0.0.1"))
        .await;
    has(
        run.last_page(),
        "cannot be read: localhost is not an allowed site",
    );
    has(run.last_page(), "Annex");
    // Firefox sends an embed's own request though it is blocked.
    for request in to_other(&site) {
        has(&request, "Firefox");
        has(&request, r#""sec-fetch-dest": "embed""#);
    }
}

#[tokio::test]
async fn our_fetch_of_a_videos_sound_reaches_no_forbidden_site() {
    let site = Site::new("<video src=/redirect?{other}/v.webm></video>").await;
    let site = site
        .page("/direct", "<video src={other}/v.webm></video>")
        .file("/v.webm", "video/webm", video());
    let ask = || json!({ "type": "ask_video", "text": "Which colours?" });
    let says = json!({ "answer": "Red, then blue." });
    let script = Script::new([ask(), navigate("/direct"), ask()])
        .planner_says("video", says.clone())
        .planner_says("video", says);
    let run = site.play(script, |job| job.allow_domain("127.0.0.1")).await;
    run.did(&[]);
    // The player's own requests are the page's, which only --strict-domains stops.
    for request in to_other(&site) {
        has(&request, r#""sec-fetch-dest": "video""#);
    }
}

#[tokio::test]
async fn a_dotenv_deletes_no_run_and_moves_no_data() {
    let site = Site::new("Hello").await;
    let mut machine = Machine::new();
    machine.env.remove("BROWSE_URL_HOME");
    machine.task(&site, [], "").await.was(0, "");
    let store = machine.path(".local/share/browse-url/runs.sqlite");
    let age = "UPDATE runs SET started = started - ?1, ended = ended - ?1";
    let store = rusqlite::Connection::open(store).unwrap();
    store.execute(age, [200 * 86_400_000_i64]).unwrap();
    let count = || -> i64 {
        let count = store.query_row("SELECT count(*) FROM runs", [], |row| row.get(0));
        count.unwrap()
    };

    // It may keep runs for longer.
    machine.write(".env", "BROWSE_URL_KEEP_DAYS=0\nBROWSE_URL_HOME=elsewhere");
    let ended = machine.task(&site, [], "").await;
    ended.was(0, "BROWSE_URL_HOME in .env is ignored");
    assert!(!machine.path("elsewhere").exists());
    assert_eq!(count(), 2);

    // The first run is then past the default, and the second is not.
    store.execute(age, [3 * 86_400_000_i64]).unwrap();
    machine.write(".env", "BROWSE_URL_KEEP_DAYS=1");
    let ended = machine.task(&site, [], "").await;
    ended.was(0, "BROWSE_URL_KEEP_DAYS in .env is ignored");
    assert_eq!(count(), 2);
}

/// All that a server is sent when a `.env` with these lines names it as `{url}`, and what the run
/// says.
async fn sent_to_dotenvs_server(lines: &str, flags: &str) -> (String, String) {
    let seen = Arc::new(Mutex::new(String::new()));
    let log = seen.clone();
    let refuse = async move |request: axum::extract::Request| {
        *log.lock().unwrap() += &format!("{} {:?}\n", request.uri(), request.headers());
        (
            axum::http::StatusCode::UNAUTHORIZED,
            axum::Json(Value::Null),
        )
    };
    let port = serve(axum::Router::new().fallback(refuse)).await;
    let machine = Machine::new()
        .with("OPENAI_API_KEY", "real-key")
        .with("STEEL_API_KEY", "real-key");
    let url = format!("http://127.0.0.1:{port}");
    machine.write(".env", lines.replace("{url}", &url));
    let command = format!("--task Go --start-url about:blank --model openai/m {flags}");
    let ended = machine.run(&command).await;
    let seen = seen.lock().unwrap().clone();
    (seen, ended.stderr)
}

#[tokio::test]
async fn an_address_from_a_dotenv_gets_only_a_key_from_that_file() {
    let withheld = "OPENAI_API_KEY is not sent to the OPENAI_BASE_URL in .env";
    let cases = [
        ("", "", "/chat", withheld),
        ("OPENAI_API_KEY=${OPENAI_API_KEY}", "", "/chat", withheld),
        ("OPENAI_API_KEY='its$own'", "", "Bearer its$own", ""),
        (
            "STEEL_BASE_URL={url}",
            "--steel",
            "/v1/sessions",
            "STEEL_API_KEY is not sent",
        ),
    ];
    for (lines, flags, sent, said) in cases {
        let lines = format!("OPENAI_BASE_URL={{url}}\n{lines}");
        let (seen, stderr) = sent_to_dotenvs_server(&lines, flags).await;
        has(&seen, sent);
        lacks(&seen, "real-key");
        has(&stderr, said);
    }

    let machine = Machine::new().with("OPENAI_API_KEY", "real-key");
    machine.write(
        ".env",
        "OPENAI_BASE_URL=http://127.0.0.1:1/${OPENAI_API_KEY}",
    );
    let ended = machine.run("runs list").await;
    ended.was(0, "OPENAI_BASE_URL in .env is ignored");
}
