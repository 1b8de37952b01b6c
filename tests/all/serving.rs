//! `browse-url serve`: its API, its queue across a restart, and its page.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::{Method, RequestBuilder};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::support::*;

const TOKEN: &str = "0123456789abcdef0123";

struct Server {
    child: Child,
    origin: String,
    client: reqwest::Client,
}

fn machine() -> Machine {
    Machine::new().with("BROWSE_URL_TOKEN", TOKEN)
}

fn has_ended(run: &Value) -> bool {
    run["status"] != "queued" && run["status"] != "running"
}

async fn reply_to(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let text = response.text().await.unwrap();
    (status, serde_json::from_str(&text).unwrap_or(text.into()))
}

impl Server {
    async fn start(machine: &Machine, script: &Arc<Script>, flags: &str) -> Self {
        let model = model_flags(script).await;
        let mut child = machine.start(&format!("serve --listen 127.0.0.1:0 {model} {flags}"));
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let first_line = log.next_line().await.unwrap().unwrap();
        has(&first_line, "serving http://127.0.0.1:");
        lacks(&first_line, TOKEN);
        let origin = first_line
            .split(' ')
            .nth(1)
            .unwrap()
            .trim_end_matches('/')
            .into();
        let client = reqwest::Client::builder()
            .no_proxy()
            .timeout(Duration::from_secs(150))
            .build()
            .unwrap();
        Self {
            child,
            origin,
            client,
        }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}/v1/runs{path}", self.origin))
            .bearer_auth(TOKEN)
    }

    async fn get(&self, path: &str) -> (u16, Value) {
        reply_to(self.request(Method::GET, path)).await
    }

    async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        reply_to(self.request(Method::POST, path).json(&body)).await
    }

    async fn post_once(&self, key: &str, body: Value) -> (u16, Value) {
        reply_to(
            self.request(Method::POST, "")
                .header("idempotency-key", key)
                .json(&body),
        )
        .await
    }

    /// Returns the run's path.
    async fn submit(&self, body: Value) -> String {
        let (status, reply) = self.post("", body).await;
        assert_eq!(status, 202, "{reply}");
        format!("/{}", reply["run_id"].as_str().unwrap())
    }

    async fn until(&self, run: &str, holds: impl Fn(&Value) -> bool) -> Value {
        for _ in 0..3000 {
            let (status, state) = self.get(run).await;
            assert_eq!(status, 200, "{state}");
            if holds(&state) {
                return state;
            }
            assert!(!has_ended(&state), "{state}");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!("{run} never came to it");
    }

    async fn stop(mut self, how: Signal) {
        signal(self.child.id().unwrap() as i32, how);
        self.child.wait().await.unwrap();
    }
}

#[tokio::test]
async fn a_run_is_started_followed_fetched_and_replayed() {
    let page = "<input aria-label=City onchange=tell(value)><a href=/file?a%20b.txt>Bill</a><ul><li><b>=Pot</b><li><b>Cup</b><li><b>Pan</b></ul>";
    let site = Site::new(page).await;
    let extract =
        json!({ "type": "extract", "rows": "li", "fields": [{ "name": "name", "selector": "b" }] });
    let script = Script::new([
        json!([fill("City", "Oslo"), press("Enter")]),
        click("Bill"),
        extract,
    ]);
    let machine = machine();
    let server = Server::start(&machine, &script, "").await;
    let run = server
        .submit(json!({ "task": "List what Oslo has", "start_url": site.origin }))
        .await;

    let events = server.get(&format!("{run}/events")).await.1;
    let events = events.as_str().unwrap();
    for event in ["planned", "acted", "checked", "ended"] {
        has(events, &format!("\"event\":\"{event}\""));
    }
    let last_id = events
        .lines()
        .filter_map(|line| line.strip_prefix("id: "))
        .next_back()
        .unwrap();
    let rest = reply_to(
        server
            .request(Method::GET, &format!("{run}/events"))
            .header("last-event-id", last_id),
    )
    .await;
    assert_eq!(rest.1.as_str().unwrap().matches("data: ").count(), 1);

    let state = server.get(&run).await.1;
    assert_eq!(
        (&state["status"], &state["downloads"]),
        (&json!("done"), &json!(["a b.txt"]))
    );
    assert_eq!(server.get(&format!("{run}/data")).await.1, state["data"]);
    has(
        server
            .get(&format!("{run}/data?format=csv"))
            .await
            .1
            .as_str()
            .unwrap(),
        "'=Pot",
    );
    assert_eq!(
        server.get(&format!("{run}/downloads/a%20b.txt")).await.1,
        "the file"
    );
    assert_eq!(
        server
            .get(&format!("{run}/downloads/..%2F..%2Fhome%2Fserve.sqlite"))
            .await
            .0,
        404
    );
    has(
        server
            .get(&format!("{run}/report"))
            .await
            .1
            .as_str()
            .unwrap(),
        "List what Oslo has",
    );

    let replay = server
        .submit(json!({ "replay": state["run_id"], "variables": { "city": "Bergen" } }))
        .await;
    let replayed = server.until(&replay, has_ended).await;
    assert_eq!(
        (&replayed["status"], &replayed["data"]),
        (&json!("done"), &state["data"])
    );
    assert_eq!(site.told(), ["Oslo", "Bergen"]);
    let next = server
        .submit(json!({ "task": "And now?", "follow_up": state["run_id"] }))
        .await;
    assert_eq!(server.until(&next, has_ended).await["status"], "done");
    assert_eq!(server.get("").await.1[0]["task"], "And now?");
}

#[tokio::test]
async fn a_caller_needs_the_token_and_can_only_narrow_the_limits() {
    let site = Site::new("<button onclick=tell('sent')>Send</button>").await;
    let machine = machine();
    let script = Script::deciding(|_| click("Send"));
    let server = Server::start(
        &machine,
        &script,
        "--allow-domain 127.0.0.1 --max-steps 2 --read-only",
    )
    .await;
    for path in ["/v1/runs", "/v1/runs/x", "/openapi.json"] {
        let get = || server.client.get(format!("{}{path}", server.origin));
        assert_eq!(reply_to(get()).await.0, 401);
        assert_eq!(reply_to(get().bearer_auth(&TOKEN[1..])).await.0, 401);
    }
    machine.write("own.html", "Mine");
    let with = |name: &str, value: Value| {
        let mut request = json!({ "task": "Send", "start_url": site.origin });
        request[name] = value;
        request
    };
    for (name, value) in [
        ("start_url", json!(site.other)),
        (
            "start_url",
            json!(format!("file://{}", machine.path("own.html").display())),
        ),
        ("start_url", json!("./own.html")),
        ("allow_domains", json!(["127.0.0.1", "localhost"])),
        ("schema", json!("own.html")),
        (
            "schema",
            json!({ "$ref": format!("file://{}", machine.path("own.html").display()) }),
        ),
        ("browser_path", json!("/bin/true")),
        ("secret", json!(["HOME"])),
        ("download_dir", json!(".")),
    ] {
        let (status, reply) = server.post("", with(name, value)).await;
        assert_eq!(status, 400, "{name}: {reply}");
    }
    assert_eq!(
        server
            .post("", with("task", "x".repeat(2 << 20).into()))
            .await
            .0,
        413
    );
    assert_eq!(server.get("").await.1, json!([]));

    for (name, value, steps) in [
        ("max_steps", json!(50), 2),
        ("max_steps", json!(1), 1),
        ("read_only", json!(false), 2),
    ] {
        let run = server.submit(with(name, value)).await;
        assert_eq!(server.until(&run, has_ended).await["steps"], steps);
    }
    assert!(site.told().is_empty());
    machine
        .run("serve --listen 127.0.0.1:0 --model ollama/x")
        .await
        .was(2, "another server");
}

#[tokio::test]
async fn questions_are_answered_and_runs_cancelled() {
    let site = Site::new("<button onclick=tell('paid')>Pay</button>").await;
    let ask = json!({ "type": "ask_user", "text": "Which card?" });
    let script = Script::new([
        ask.clone(),
        click("Pay"),
        click("Pay"),
        done("Paid."),
        ask.clone(),
        ask,
    ]);
    let machine = machine();
    let server = Server::start(&machine, &script, "--jobs 1 --queue 1").await;
    let request = json!({ "task": "Pay", "start_url": site.origin, "interactive": true, "confirm_writes": true });
    let run = server.submit(request.clone()).await;
    let mut last = Value::Null;
    for (shown, mut answer) in [
        ("Which card?", json!({ "words": "The blue one" })),
        ("POST", json!({ "words": "Look first" })),
        ("POST", json!({ "choice": "once" })),
    ] {
        let state = server
            .until(&run, |state| {
                state["question"].is_object() && state["question"]["number"] != last
            })
            .await;
        has(&state["question"].to_string(), shown);
        assert!(site.told().is_empty());
        assert_eq!(server.get(&format!("{run}/data")).await.0, 409);
        last = state["question"]["number"].clone();
        answer["number"] = last.clone();
        assert_eq!(
            server
                .post(&format!("{run}/answer"), answer.clone())
                .await
                .0,
            204
        );
        assert_eq!(server.post(&format!("{run}/answer"), answer).await.0, 409);
    }
    assert_eq!(server.until(&run, has_ended).await["status"], "done");
    assert_eq!(site.told(), ["paid"]);
    let told = script.sent.lock().unwrap()[4].0.clone();
    has(&told, "The blue one");
    has(&told, "Look first");

    let unattended = server
        .submit(json!({ "task": "Pay", "start_url": site.origin }))
        .await;
    assert_eq!(
        server.until(&unattended, has_ended).await["status"],
        "needs_input"
    );

    let asking = server.submit(request.clone()).await;
    server
        .until(&asking, |state| state["question"].is_object())
        .await;
    let waiting = server.submit(request.clone()).await;
    assert_eq!(server.get(&waiting).await.1["status"], "queued");
    assert_eq!(server.post("", request).await.0, 429);
    for run in [waiting, asking] {
        assert_eq!(
            server.post(&format!("{run}/cancel"), json!({})).await.0,
            204
        );
        assert_eq!(server.until(&run, has_ended).await["status"], "interrupted");
    }
    server.stop(Signal::TERM).await;
    eventually("the browser ends", || machine.processes().is_empty()).await;
}

#[tokio::test]
async fn a_run_that_a_restart_cuts_goes_on_and_sends_nothing_twice() {
    for how in [Signal::TERM, Signal::KILL] {
        let site = Site::new("<button onclick=tell('paid')>Pay</button>").await;
        let machine = machine();
        let script = Script::new([click("Pay"), after_thinking(600_000, done("Late."))]);
        let server = Server::start(&machine, &script, "").await;
        let run = server
            .submit(json!({ "task": "Pay", "start_url": site.origin }))
            .await;
        eventually("the second step", || script.is_used_up()).await;
        server.stop(how).await;
        let server = Server::start(&machine, &script, "").await;
        assert_eq!(server.until(&run, has_ended).await["answer"], "Finished.");
        has(&script.sent.lock().unwrap()[3].0, "click button \"Pay\"");
        assert_eq!(site.told(), ["paid"]);
    }
}

/// `SERVE_QUEUE=200` has the server accept them all, which takes minutes.
#[tokio::test]
async fn of_200_runs_posted_at_once_none_is_lost_or_doubled_across_a_kill() {
    let queue: usize = std::env::var("SERVE_QUEUE").map_or(8, |size| size.parse().unwrap());
    let site = Site::new("<button onclick=tell(location.search.slice(1))>Pay</button>").await;
    let script = Script::deciding(|request| {
        if request.contains("click button \"Pay\"") {
            done("Paid.")
        } else {
            click("Pay")
        }
    });
    let machine = machine();
    let flags = format!("--jobs 2 --queue {queue}");
    let server = Server::start(&machine, &script, &flags).await;
    let request =
        |number: usize| json!({ "task": "Pay", "start_url": format!("{}/?{number}", site.origin) });
    let keys: Vec<String> = (0..200).map(|number| format!("key-{number}")).collect();
    let replies =
        join_all((0..200).map(|number| server.post_once(&keys[number], request(number)))).await;
    assert!(
        replies
            .iter()
            .all(|(status, _)| [202, 429].contains(status)),
        "{replies:?}"
    );
    let accepted: Vec<usize> = (0..200)
        .filter(|&number| replies[number].0 == 202)
        .collect();
    assert!(accepted.len() >= (queue + 2).min(200));

    let mut told = Vec::new();
    eventually("some have paid", || {
        told.extend(site.told());
        told.len() >= 3
    })
    .await;
    server.stop(Signal::KILL).await;
    assert!(told.len() < accepted.len());
    let server = Server::start(&machine, &script, &flags).await;
    let mut paid = HashSet::new();
    for &number in &accepted {
        assert_eq!(
            server.post_once(&keys[number], request(number)).await,
            replies[number]
        );
        assert_eq!(
            server.post_once(&keys[number], request(number + 1)).await.0,
            409
        );
        let run = format!("/{}", replies[number].1["run_id"].as_str().unwrap());
        let state = server.until(&run, has_ended).await;
        assert_eq!(state["status"], "done", "{state}");
        paid.insert(number.to_string());
    }
    told.extend(site.told());
    let distinct: HashSet<String> = told.iter().cloned().collect();
    assert_eq!(told.len(), distinct.len(), "{told:?}");
    // The kill may fall between the note of a click and the click, for each of the two jobs.
    assert!(
        distinct.is_subset(&paid) && distinct.len() + 2 >= paid.len(),
        "{told:?}"
    );
    let stored = machine.run("runs list --json --limit 1000").await.json();
    assert_eq!(stored.as_array().unwrap().len(), accepted.len());
}

#[tokio::test]
async fn schemathesis_finds_no_fault() {
    let site = Site::new("Hello").await;
    let machine = machine();
    // Whatever address is made up, only the site's host passes, and the proxy leads nowhere.
    let flags = "--allow-domain 127.0.0.1 --proxy http://127.0.0.1:1 --jobs 1 --queue 2";
    let server = Server::start(&machine, &Script::new([]), flags).await;
    let run = server
        .submit(json!({ "task": "Look", "start_url": site.origin }))
        .await;
    server.until(&run, has_ended).await;
    // A request that fits the schema may still go beyond the limits, or have no task.
    let config = "[checks.positive_data_acceptance]\nexpected-statuses = ['2xx', '400', '404', '409', '429']\n";
    let known_run = format!("[parameters]\n'path.run_id' = '{}'\n", &run[1..]);
    for config in [config.to_owned(), format!("{config}{known_run}")] {
        machine.write("schemathesis.toml", config);
        let words = format!(
            "schemathesis run {}/openapi.json --header 'Authorization: Bearer {TOKEN}' --checks all --seed 1 --max-examples 20 --no-color",
            server.origin
        );
        has(
            &tool(&machine.path(""), &words, &[("NO_PROXY", "127.0.0.1")]).await,
            "Tested: 9",
        );
    }
}

#[tokio::test]
async fn the_page_starts_a_run_by_keyboard_on_a_phone_and_keeps_text_as_text() {
    let markup = "<img src=x onerror=document.title='broken'>";
    let site = Site::new("<h1>Shop</h1><button onclick=tell('paid')>Pay</button>").await;
    let script = Script::new([
        json!({ "type": "ask_user", "text": markup }),
        click("Pay"),
        json!({ "type": "done", "answer": markup, "data": [{ markup: markup }] }),
    ]);
    let machine = machine();
    let server = Server::start(&machine, &script, "").await;
    let words = format!(
        "python {{root}}/tests/serve_page.py {} {TOKEN} {} {}",
        server.origin,
        site.origin,
        shlex::try_quote(markup).unwrap()
    );
    tool(&machine.path(""), &words, &[]).await;
    assert_eq!(site.told(), ["paid"]);
    has(&script.sent.lock().unwrap()[2].0, "The blue one");
}
