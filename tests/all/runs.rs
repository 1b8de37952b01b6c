//! The store of runs, and resuming them.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::HeaderMap;
use axum::response::Html;
use axum::routing::{get, post};
use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const SIGN_IN: &str = "<label>Password <input type=password id=p></label>\
    <label>Pin <input type=password></label>\
    <button onclick=\"out.textContent = 'In with ' + p.value\">Go</button><p id=out>";

fn stored_bytes(machine: &Machine) -> String {
    let files = std::fs::read_dir(machine.path("home"))
        .unwrap()
        .flatten()
        .filter_map(|file| std::fs::read(file.path()).ok());
    files
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .collect()
}

#[tokio::test]
async fn a_run_is_kept_with_what_was_sent_and_no_password_until_it_is_deleted() {
    let site = Site::new(SIGN_IN).await;
    let machine = Machine::new().with("KEY", "declared-s3cret");
    let model = model_flags(&Script::new([
        fill("Password", "${KEY}"),
        fill("Pin", "undeclared-pin"),
        click("Go"),
    ]))
    .await;
    let ended = machine
        .run(&format!(
            "--task 'Use undeclared-pin and declared-s3cret' --start-url {} {model} --secret KEY \
             --json --events e.jsonl",
            site.origin
        ))
        .await;
    let shown = machine.run("runs show last --json").await.json();
    assert_eq!(shown["run_id"], ended.json()["run_id"]);
    assert_eq!(shown["status"], "done");
    assert_eq!(shown["task"], "Use ${PASSWORD} and ${KEY}");
    let kinds = |entries: &[Value]| {
        entries
            .iter()
            .map(|entry| entry["event"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    has(
        &kinds(shown["entries"].as_array().unwrap()),
        "request decided intent acted",
    );
    let streamed: Vec<Value> = machine
        .read("e.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        kinds(&streamed),
        "notice planned decided acted decided acted decided acted decided checked ended"
    );
    has(
        &machine.run("runs show last").await.stdout,
        "Step 3: click button \"Go\" -> now shows \"In with ${KEY}\"",
    );
    let stored = stored_bytes(&machine);
    assert!(stored.contains("In with"));
    assert!(!stored.contains("s3cret"));
    assert!(!stored.contains("undeclared-pin"));
    let metadata = machine.path("home/runs.sqlite").metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o600);

    machine
        .task(&site, [], "--no-record --report r.html")
        .await
        .was(0, "wrote r.html");
    let listed = machine.run("runs list --json").await.json();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    machine.run("runs resume last").await.was(2, "is done");
    machine.run("runs delete last").await.was(0, "deleted");
    machine
        .run("runs show last")
        .await
        .was(2, "there is no run");

    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    machine
        .run(&format!("--task Look --start-url http://{closed} {model}"))
        .await
        .was(2, "cannot be opened");
    let shown = machine.run("runs show last --json").await.json();
    assert_eq!(shown["status"], "failed");
    assert!(!stored_bytes(&machine).contains("In with"));
}

#[tokio::test]
async fn many_processes_write_at_once_and_old_runs_go() {
    let site = Site::new(SIGN_IN).await;
    let machine = Machine::new();
    let tasks = (0..4).map(|_| machine.task(&site, [click("Go")], ""));
    for ended in join_all(tasks).await {
        ended.was(0, "done");
    }
    let database = rusqlite::Connection::open(machine.path("home/runs.sqlite")).unwrap();
    let age_two_runs = "UPDATE runs SET started = started - 91 * 86400000, \
        ended = ended - 91 * 86400000 WHERE rowid < 3";
    assert_eq!(database.execute(age_two_runs, []), Ok(2));
    let machine = machine.with("BROWSE_URL_KEEP_DAYS", "0");
    machine.task(&site, [], "").await.was(0, "done");
    let listed = machine.run("runs list").await.stdout;
    assert_eq!(listed.matches(" done ").count(), 5);
    let machine = machine.with("BROWSE_URL_KEEP_DAYS", "");
    machine.task(&site, [], "").await.was(0, "done");
    assert_eq!(machine.run("runs list").await.stdout.lines().count(), 4);
}

#[tokio::test]
async fn a_database_of_format_1_opens_and_a_newer_a_damaged_or_a_full_one_is_refused() {
    let site = Site::new(SIGN_IN).await;
    let machine = Machine::new().with("BROWSE_URL_KEEP_DAYS", "0");
    machine.write("home/runs.sqlite", "");
    let change = |sql: &str| {
        rusqlite::Connection::open(machine.path("home/runs.sqlite"))
            .unwrap()
            .execute_batch(sql)
            .unwrap()
    };
    change(include_str!("../stored/runs-1.sql"));
    has(
        &machine.run("runs export last --to playwright").await.stdout,
        "getByRole(\"button\", { name: \"Search\"",
    );
    machine.run("runs report last").await.was(0, "");
    let script = Script::new([]);
    machine
        .run(&format!("runs resume last {}", model_flags(&script).await))
        .await
        .was(2, "cannot be opened");

    // A limit on the size of files is what a full disk is to one process.
    let mut limited = tokio::process::Command::new("sh");
    let chromium = Daemon::chromium("about:blank").await;
    let task = format!(
        "--task Go --start-url {} --cdp-url 127.0.0.1:{} --json {}",
        site.origin,
        chromium.port,
        model_flags(&Script::new(vec![click("Go"); 20])).await
    );
    limited
        .args([
            "-c",
            &format!("trap '' XFSZ; ulimit -f 400; exec \"$0\" {task}"),
            env!("CARGO_BIN_EXE_browse-url"),
        ])
        .envs(&machine.env);
    let child = limited
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let full = Ended::of(child).await;
    let outcome = full.was(3, "disk may be full").json();
    assert_eq!(outcome["error"]["kind"], "file");

    change("PRAGMA user_version = 99");
    let newer = std::fs::read(machine.path("home/runs.sqlite")).unwrap();
    machine.task(&site, [], "").await.was(2, "newer browse-url");
    assert!(std::fs::read(machine.path("home/runs.sqlite")).unwrap() == newer);
    machine.write(
        "home/runs.sqlite",
        "These are someone's notes, and no database at all.",
    );
    machine.run("runs list").await.was(2, "it is damaged");
    machine.task(&site, [], "--no-record").await.was(0, "done");
}

/// Kills a process at the nth of the moments that the model and the shop count.
#[derive(Default)]
struct Trap {
    moments: AtomicUsize,
    set: Mutex<Option<(usize, i32)>>,
}

impl Trap {
    fn pass(&self) {
        let moment = self.moments.fetch_add(1, Ordering::SeqCst);
        let mut set = self.set.lock().unwrap();
        if let Some((_, process)) = set.take_if(|(at, _)| *at == moment) {
            signal(process, Signal::KILL);
        }
    }
}

/// It takes orders only from someone who is signed in, and lists them on a page of their own.
async fn shop(trap: Arc<Trap>, orders: Arc<Mutex<Vec<String>>>) -> String {
    let signed_in = |headers: &HeaderMap| {
        headers
            .get("cookie")
            .is_some_and(|cookie| cookie == "user=ada")
    };
    let form = "<form method=post action=/order><label>Item <input name=item></label>\
        <button>Place order</button></form><a href=/orders>Orders</a>";
    let listed = orders.clone();
    let take = move |headers: HeaderMap, body: String| async move {
        if signed_in(&headers) {
            orders.lock().unwrap().push(body);
        }
        trap.pass();
        Html("Thank you. <a href=/orders>Orders</a>")
    };
    let home = move |headers: HeaderMap| async move {
        Html(if signed_in(&headers) {
            form
        } else {
            "<a href=/in>Sign in</a>"
        })
    };
    let sign_in = (
        [("set-cookie", "user=ada; HttpOnly")],
        axum::response::Redirect::to("/"),
    );
    let list = move || async move {
        Html(format!(
            "You have {} orders. <a href=/>Shop</a>",
            listed.lock().unwrap().len()
        ))
    };
    let router = Router::new()
        .route("/", get(home))
        .route("/in", get(sign_in))
        .route("/orders", get(list))
        .route("/order", post(take));
    format!("http://127.0.0.1:{}", serve(router).await)
}

fn shopper(request: &str) -> Value {
    let (history, page) = request.split_once("</history>").unwrap();
    if page.contains("Sign in") {
        click("Sign in")
    } else if page.contains("You have 1 orders") {
        done("Ordered.")
    } else if page.contains("You have") {
        click("Shop")
    } else if history.contains("click button \"Place order") {
        click("Orders")
    } else if page.contains("value=\"kettle\"") {
        click("Place order")
    } else {
        fill("Item", "kettle")
    }
}

#[tokio::test]
async fn a_run_killed_at_each_of_its_steps_resumes_and_orders_exactly_once() {
    // The model is asked five times. The order arrives as the fourth moment, before its effect can
    // be recorded.
    for moment in 0..6 {
        let trap = Arc::<Trap>::default();
        let orders = Arc::<Mutex<Vec<String>>>::default();
        let machine = Machine::new();
        let origin = shop(trap.clone(), orders.clone()).await;
        let counter = trap.clone();
        let script = Script::deciding(move |request| {
            counter.pass();
            shopper(request)
        });
        let child = machine.start(&format!(
            "--task 'Order a kettle' --start-url {origin} {}",
            model_flags(&script).await
        ));
        *trap.set.lock().unwrap() = Some((moment, child.id().unwrap() as i32));
        assert_eq!(Ended::of(child).await.code, None);
        has(&machine.run("runs list").await.stdout, "interrupted");
        let before = script.sent.lock().unwrap().len();
        let resumed = machine.run("runs resume last --json").await;
        assert_eq!(resumed.was(0, "done").json()["answer"], "Ordered.");
        assert_eq!(*orders.lock().unwrap(), ["item=kettle"]);
        let told = script.sent.lock().unwrap()[before].0.clone();
        assert_eq!(
            told.contains("click button \"Place order\" -> OUTCOME UNKNOWN"),
            moment == 3,
            "{told}"
        );
        assert_eq!(
            resumed.stderr.contains("Sign in"),
            moment == 0,
            "{}",
            resumed.stderr
        );
        let left_behind = std::fs::read_dir(machine.path("home/runs")).unwrap();
        assert_eq!(left_behind.count(), 1, "its login, for a follow-up");
        let exported = machine.run("runs export last --to playwright").await;
        assert_eq!(exported.stdout.matches("name: \"Place order\"").count(), 1);
    }
}

#[tokio::test]
async fn an_action_in_doubt_is_refused_when_the_model_repeats_it_at_once() {
    let site = Site::new(
        "<button onclick=\"tell('paid'); \
        fetch('/after?2900').then(() => fetch('/after?2900'))\">Pay</button>",
    )
    .await;
    let machine = Machine::new();
    let child = machine.start(&format!(
        "--task Pay --start-url {} {}",
        site.origin,
        model_flags(&Script::new([click("Pay"), click("Pay")])).await
    ));
    eventually("it pays", || !site.told().is_empty()).await;
    machine
        .run("runs resume last")
        .await
        .was(2, "still going on");
    signal(child.id().unwrap() as i32, Signal::INT);
    Ended::of(child)
        .await
        .was(130, "to go on: browse-url runs resume");
    machine.run("runs resume last").await.was(0, "done");
    assert_eq!(site.told(), [""; 0]);
}

#[tokio::test]
async fn a_spent_budget_and_a_question_are_resumed_with_the_rows_notes_sources_and_options() {
    let site = Site::new("<ul><li>Tea costs 4<li>Jam costs 6</ul><a href=/two>Two</a>")
        .await
        .page(
            "/two",
            "The second page <script>document.cookie = 'token=t0ken'</script>",
        );
    let machine = Machine::new().with("BROWSE_URL_KEY", "open sesame");
    let rows = json!({
        "type": "extract",
        "rows": "li",
        "fields": [{ "name": "line" }],
        "notes": "Tea is cheap",
    });
    let cited = json!({
        "type": "done",
        "answer": "Tea.",
        "citations": [{ "url": site.origin, "quote": "Tea costs 4" }],
    });
    let script = Script::new([
        rows,
        click("Two"),
        json!({ "type": "ask_user", "text": "Which one?" }),
        cited,
    ]);
    machine
        .run(&format!(
            "--task Shop --start-url {} {} --max-steps 2 --output rows.csv",
            site.origin,
            model_flags(&script).await
        ))
        .await
        .was(1, "out_of_budget");
    let mut folders = std::fs::read_dir(machine.path("home/runs")).unwrap();
    let kept = folders.next().unwrap().unwrap().path().join("login.json");
    has(
        &std::fs::read_to_string(&kept).unwrap(),
        "xchacha20poly1305",
    );
    machine
        .run("runs resume last")
        .await
        .was(1, "needs_input: Which one?");
    let outcome = machine
        .run("runs resume last --answer 'The cheaper' --json")
        .await
        .json();
    assert_eq!(outcome["steps"], 4);
    assert_eq!(outcome["citations"][0]["verified"], true);
    assert_eq!(machine.read("rows.csv").lines().count(), 3);
    let sent = script.sent.lock().unwrap().clone();
    for part in [
        "asked \"Which one?\": The cheaper",
        "Tea is cheap",
        "The second page",
        "1. Do it",
    ] {
        has(&sent[4].0, part);
    }

    // The login stays for a follow-up, until a run starts a day later.
    assert!(kept.exists());
    let database = rusqlite::Connection::open(machine.path("home/runs.sqlite")).unwrap();
    database
        .execute("UPDATE runs SET ended = ended - 90000000", [])
        .unwrap();
    machine.task(&site, [], "").await.was(0, "done");
    assert!(!kept.exists());
}

#[tokio::test]
async fn spans_go_to_the_collector_that_the_standard_variables_name() {
    let received = Arc::<Mutex<String>>::default();
    let collected = received.clone();
    let port = serve(Router::new().route(
        "/v1/traces",
        post(move |body: String| async move { collected.lock().unwrap().push_str(&body) }),
    ))
    .await;
    let machine = Machine::new()
        .with(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            &format!("http://127.0.0.1:{port}"),
        )
        .with("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
    let id = machine
        .task(&Site::new(SIGN_IN).await, [click("Go")], "--json")
        .await
        .json()["run_id"]
        .to_string();
    for part in ["\"planned\"", "\"decided\"", "\"acted\"", "\"click\"", &id] {
        has(&received.lock().unwrap(), part);
    }
}

#[tokio::test]
async fn spans_are_protobuf_unless_another_protocol_is_named() {
    let collector = Site::new("").await;
    let machine = Machine::new().with("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.origin);
    machine.task(&Site::new("").await, [], "").await.was(0, "");
    has(&collector.requests(), "application/x-protobuf");
}
