//! What outlasts a fault: logins, sessions, downloads, and the files of a newer version.
//!
//! The faults are Chromium's, so these run on it whatever `TEST_BROWSER` says.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use tokio::sync::Semaphore;

use crate::support::*;

const ACCOUNT: &str = r#"<script>const get = (path) => { const request = new XMLHttpRequest(); request.open("GET", path, false); request.send(); return request.responseText }</script>
    <button onclick="get('/set?sid=one; HttpOnly')">Sign in</button>
    <button onclick="get('/set?sid=; Max-Age=0')">Sign out</button>
    <button onclick="tell(get('/cookies'))">Who</button>"#;
const SIGNED_IN: &str = r#"{"version": 1, "origins": [], "cookies": [{"name": "sid", "value": "one", "domain": "127.0.0.1", "path": "/", "expires": -1}]}"#;
const PROFILE: &str = "home/profiles/shop.json";
const NEWER: &str =
    r#"{"version": 2, "cookies": [], "origins": [], "url": {"of": "another shape"}}"#;

/// A machine that leaves no session and no stopped process behind.
struct Tidy(Arc<Machine>);

impl Drop for Tidy {
    fn drop(&mut self) {
        let mut kill = self.0.command("session kill-all");
        kill.as_std_mut().output().unwrap();
        for (id, _) in self.0.processes() {
            let id = rustix::process::Pid::from_raw(id).unwrap();
            let _ = rustix::process::kill_process(id, Signal::KILL);
        }
    }
}

impl std::ops::Deref for Tidy {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.0
    }
}

impl Tidy {
    fn new() -> Self {
        Self(Arc::new(Machine::new()))
    }

    async fn session(&self, words: &str) -> Value {
        let ended = self.run(&format!("session {words} --json")).await;
        ended.was(0, "").json()
    }

    async fn open(&self, site: &Site) {
        self.session(&format!("open {} --vision off", site.origin))
            .await;
    }

    async fn last_run(&self) -> Value {
        self.run("runs show last --json").await.json()
    }

    /// Runs a task with the profile, whose steps `decide` gives by their number, from 0.
    async fn task_deciding(
        &self,
        site: &Site,
        decide: impl Fn(&Machine, usize) -> Value + Send + Sync + 'static,
    ) -> Ended {
        let machine = self.0.clone();
        let steps = AtomicUsize::new(0);
        let script =
            Script::deciding(move |_| decide(&machine, steps.fetch_add(1, Ordering::SeqCst)));
        let model = model_flags(&script).await;
        self.run(&format!(
            "--task Go --start-url {} --profile shop --vision off {model}",
            site.origin
        ))
        .await
    }
}

fn process_where(machine: &Machine, is_it: impl Fn(&str) -> bool) -> Option<i32> {
    let found = machine.processes().into_iter().find(|(_, it)| is_it(it));
    found.map(|(id, _)| id)
}

fn network_process(machine: &Machine) -> Option<i32> {
    process_where(machine, |words| words.contains("network.mojom"))
}

fn browser_process(machine: &Machine) -> Option<i32> {
    process_where(machine, |words| {
        words.contains("--remote-debugging-pipe") && !words.contains("--type")
    })
}

/// Returns once Chromium has started another.
fn crash_network(machine: &Machine) {
    let old = network_process(machine).unwrap();
    signal(old, Signal::KILL);
    for _ in 0..3000 {
        if network_process(machine).is_some_and(|new| new != old) {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("the network process did not come back");
}

#[tokio::test]
async fn a_login_outlives_the_network_process_and_a_sign_out_after_that_is_saved() {
    let site = Site::new(ACCOUNT).await;
    let machine = Tidy::new();
    machine.write(PROFILE, SIGNED_IN);
    let ended = machine
        .task_deciding(&site, |machine, step| match step {
            0 => {
                crash_network(machine);
                click("Who")
            }
            1 => {
                machine.write("after-crash.json", machine.read(PROFILE));
                crash_network(machine);
                click("Sign out")
            }
            _ => done("Done."),
        })
        .await;
    ended.was(0, "was given them back");
    assert_eq!(site.told(), ["sid=one"]);
    has(&machine.read("after-crash.json"), "sid");
    lacks(&machine.read(PROFILE), "sid");
    lacks(&machine.read(PROFILE), "canary");
}

#[tokio::test]
async fn a_login_outlives_a_crash_during_the_action_that_made_it() {
    let slow =
        r#"<button onclick="get('/set?sid=one; HttpOnly'); fetch('/after?60000')">Enter</button>"#;
    let site = Site::new(&format!("{ACCOUNT}{slow}")).await;
    let machine = Tidy::new();
    let crashing = async {
        eventually("the sign-in", || site.requests().contains("/after")).await;
        // The action waits 3 s for its request.
        tokio::time::sleep(Duration::from_secs(2)).await;
        signal(network_process(&machine).unwrap(), Signal::KILL);
    };
    let running = machine.task_deciding(&site, |_, step| match step {
        0 => click("Enter"),
        1 => after_thinking(1000, click("Who")),
        _ => done("Done."),
    });
    let (ended, ()) = tokio::join!(running, crashing);
    ended.was(0, "was given them back");
    assert_eq!(site.told(), ["sid=one"]);
}

#[tokio::test]
async fn a_session_gets_its_cookies_back_and_is_failed_once_its_browser_dies() {
    let site = Site::new(ACCOUNT).await;
    let machine = Tidy::new();
    machine.open(&site).await;
    machine.session("click '//button[.=\"Sign in\"]'").await;
    crash_network(&machine);
    let listed = machine.session("cookies list").await;
    has(listed["effect"].as_str().unwrap(), "was given them back");
    assert_eq!(listed["data"].as_array().unwrap().len(), 1);
    assert_eq!(listed["data"][0]["value"], "one");

    signal(browser_process(&machine).unwrap(), Signal::KILL);
    machine.session("close").await;
    let run = machine.last_run().await;
    assert_eq!(run["status"], "failed");
    has(&run.to_string(), "the browser is gone");
}

#[tokio::test]
async fn cookies_that_cannot_be_read_are_kept_and_reported() {
    let site = Site::new(ACCOUNT).await;
    let machine = Tidy::new();
    machine.write(PROFILE, SIGNED_IN);
    let ended = machine
        .task_deciding(&site, |machine, _| {
            signal(network_process(machine).unwrap(), Signal::STOP);
            done("Done.")
        })
        .await;
    ended.was(0, "THE LOGIN WAS NOT SAVED");
    assert_eq!(ended.stderr.matches("stays as it was last").count(), 1);
    has(&machine.read(PROFILE), "sid");
}

#[tokio::test]
async fn a_browser_that_is_slow_to_start_gets_its_login() {
    let site = Site::new(ACCOUNT).await;
    let machine = Tidy::new();
    machine.write(PROFILE, SIGNED_IN);
    let script = "#!/bin/sh\ncase \"$*\" in *network.mojom*) sleep 7;; esac\nexec \"$@\"\n";
    machine.write("slow", script);
    let slow = machine.path("slow");
    std::fs::set_permissions(&slow, PermissionsExt::from_mode(0o755)).unwrap();
    let flags = format!(
        "--profile shop --vision off --browser-arg=--utility-cmd-prefix={} {}",
        slow.display(),
        model_flags(&Script::new([click("Who")])).await
    );
    let words = format!("--task Go --start-url {} {flags}", site.origin);
    machine.run(&words).await.was(0, "1 loaded");
    assert_eq!(site.told(), ["sid=one"]);
}

#[tokio::test]
async fn a_frozen_browser_is_replaced_and_its_action_is_not_repeated() {
    let site = Site::new(ACCOUNT).await;
    let machine = Tidy::new();
    machine.open(&site).await;
    machine.session("cookies set sid one").await;
    signal(browser_process(&machine).unwrap(), Signal::STOP);
    let who = "session click '//button[.=\"Who\"]'";
    machine.run(who).await.was(3, "starts a browser again");
    assert_eq!(machine.last_run().await["status"], "failed");
    machine.run(who).await.was(1, "nothing was done");
    machine.run(who).await.was(0, "");
    assert_eq!(site.told(), ["sid=one"]);
}

#[tokio::test]
async fn an_error_comes_back_from_the_background_process_with_its_kind() {
    let machine = Tidy::new();
    machine.write("a-file", "");
    let folder = machine.path("a-file/data");
    let flags = format!("--user-data-dir {} --json", folder.display());
    let ended = machine
        .run(&format!("session open about:blank {flags}"))
        .await;
    ended.was(
        2,
        &format!("error: cannot use {}: Not a dir", folder.display()),
    );
    assert_eq!(ended.json()["error"]["kind"], "file");
}

#[tokio::test]
async fn the_end_of_a_session_that_cannot_be_recorded_is_reported() {
    let site = Site::new(ACCOUNT).await;
    let machine = Tidy::new();
    machine.open(&site).await;
    let refuse = "CREATE TRIGGER no BEFORE UPDATE ON runs BEGIN SELECT raise(FAIL, 'no'); END";
    let database = rusqlite::Connection::open(machine.path("home/runs.sqlite")).unwrap();
    database.execute(refuse, []).unwrap();
    machine.run("session close").await.was(0, "not recorded");
}

#[tokio::test]
async fn the_files_of_a_newer_version_are_left_by_every_command() {
    let machine = Tidy::new();
    let files = [
        ("home/sessions/a/session.json", NEWER),
        ("home/sessions/a/login.json", SIGNED_IN),
        ("home/sessions/b/session.json", r#"{"version": 1}"#),
        ("home/sessions/b/login.json", NEWER),
        (PROFILE, NEWER),
    ];
    for (name, content) in files {
        machine.write(name, content);
    }
    machine.write("home/sessions/c/session.json", "damaged");
    for (words, code) in [
        ("session -s a close", 1),
        ("session -s b delete-data", 1),
        ("session close-all", 1),
        ("session -s a open about:blank", 2),
        ("profile delete shop", 2),
        ("observe about:blank --cookies home/profiles/shop.json", 2),
    ] {
        let ended = machine.run(words).await;
        ended.was(code, "left as it is: it was written by a newer");
        lacks(&ended.stdout, "no session");
    }
    for (name, content) in files {
        assert_eq!(machine.read(name), content);
    }
    assert!(!machine.path("home/sessions/c/session.json").exists());
}

/// Serves a download whose second half comes once `rest` has a permit.
async fn halting_download(rest: Arc<Semaphore>) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let rest = rest.clone();
            tokio::spawn(async move {
                if client.read(&mut [0; 8192]).await.unwrap_or(0) == 0 {
                    return;
                }
                let head = "HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\n\
                    Content-Disposition: attachment; filename=big.zip\r\nContent-Length: 8192\r\n\r\n";
                let half = "x".repeat(4096);
                let _ = client.write_all(format!("{head}{half}").as_bytes()).await;
                rest.acquire().await.unwrap().forget();
                let _ = client.write_all(half.as_bytes()).await;
            });
        }
    });
    format!("http://{address}/")
}

#[tokio::test]
async fn a_sessions_download_is_finished_by_close_and_reported_lost_by_a_kill() {
    let rest = Arc::new(Semaphore::new(0));
    let link = format!("<a href={}>Get</a>", halting_download(rest.clone()).await);
    let site = Site::new(&link).await;
    let machine = Tidy::new();
    let download = async || {
        machine.open(&site).await;
        let mut reply = machine.session("click a").await;
        for _ in 0..100 {
            if reply["effect"].to_string().contains("downloading") {
                return;
            }
            reply = machine.session("listing").await;
        }
        panic!("no download began");
    };
    download().await;
    let closing = machine.start("session close");
    tokio::time::sleep(Duration::from_secs(1)).await;
    rest.add_permits(1);
    Ended::of(closing).await.was(0, "downloaded \"big.zip\"");
    has(&machine.last_run().await.to_string(), "8192 bytes");

    download().await;
    let killed = machine.run("session kill-all").await;
    killed.was(0, "big.zip").was(0, "the session was killed");
}

/// A client that can have several calls under way.
struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    received: Vec<Value>,
}

impl Client {
    async fn start(machine: &Machine, flags: &str) -> Self {
        let mut command = machine.command(&format!("mcp --vision off {flags}"));
        let mut server = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self {
            server,
            lines,
            received: Vec::new(),
        };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        client
            .send(json!({ "id": 0, "method": "initialize", "params": hello }))
            .await;
        client.answer(0).await;
        client
            .send(json!({ "method": "notifications/initialized" }))
            .await;
        client
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let input = self.server.stdin.as_mut().unwrap();
        let line = format!("{message}\n");
        input.write_all(line.as_bytes()).await.unwrap();
    }

    async fn call(&mut self, id: u32, tool: &str, arguments: Value) {
        let params =
            json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": id } });
        self.send(json!({ "id": id, "method": "tools/call", "params": params }))
            .await;
    }

    async fn cancel(&mut self, id: u32) {
        let params = json!({ "requestId": id });
        self.send(json!({ "method": "notifications/cancelled", "params": params }))
            .await;
    }

    async fn first(&mut self, is_it: impl Fn(&Value) -> bool) -> String {
        loop {
            if let Some(found) = self.received.iter().find(|message| is_it(message)) {
                return found.to_string();
            }
            let line = tokio::time::timeout(Duration::from_secs(120), self.lines.next_line());
            let line = line.await.unwrap().unwrap().unwrap();
            self.received.push(serde_json::from_str(&line).unwrap());
        }
    }

    async fn answer(&mut self, id: u32) -> String {
        self.first(|message| message["id"] == id).await
    }

    async fn progress(&mut self, id: u32) -> String {
        self.first(|message| message["params"]["progressToken"] == id)
            .await
    }
}

#[tokio::test]
async fn mcp_calls_beyond_the_limit_wait_and_can_be_cancelled() {
    let site = Site::new("Hello").await;
    let machine = Tidy(Arc::new(
        Machine::new().with("BROWSE_URL_MCP_BROWSERS", "1"),
    ));
    let mut client = Client::start(&machine, &model_flags(&Script::new([])).await).await;
    let at = |path: &str| format!("{}/{path}", site.origin);
    let open = |name: &str| json!({ "action": "open", "url": at(name), "session": name });
    client.call(1, "browser", open("first")).await;
    has(&client.answer(1).await, "opened");

    client.call(2, "browser", open("cancelled")).await;
    for (id, path) in [(3, "cancelled"), (4, "patient")] {
        let task = json!({ "task": "Look", "start_url": at(path) });
        client.call(id, "browse_url", task).await;
        has(&client.progress(id).await, "waiting for a free browser");
    }
    client.cancel(2).await;
    client.cancel(3).await;
    lacks(&site.requests(), "/patient");
    let close = json!({ "action": "close", "session": "first" });
    client.call(5, "browser_session", close).await;
    has(&client.answer(4).await, "Finished.");
    lacks(&site.requests(), "/cancelled");
}

#[tokio::test]
async fn mcp_answers_while_a_call_waits_for_a_locked_profile() {
    let site = Site::new("Hello").await;
    let machine = Tidy::new();
    machine.write("home/profiles/other.json", SIGNED_IN);
    let mut client = Client::start(&machine, "--profile shop").await;
    let lock = std::fs::File::open(machine.path("home/profiles")).unwrap();
    lock.lock().unwrap();
    let open = json!({ "action": "open", "url": site.origin });
    client.call(1, "browser", open).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    client.send(json!({ "id": 2, "method": "ping" })).await;
    client.answer(2).await;
    lock.unlock().unwrap();
    has(&client.answer(1).await, "opened");
}
