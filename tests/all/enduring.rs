//! Refused keys, full disks, frozen browsers, closed terminals, pipes and newer versions.

use std::os::unix::fs::FileTypeExt;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::IntoResponse;
use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const BINARY: &str = env!("CARGO_BIN_EXE_browse-url");
const SHOP: &str =
    r#"<button onclick="tell(location.search.slice(1)); textContent = 'Sent'">Send</button>"#;

/// The command for a batch whose rows open `?1`, `?2` and so on.
fn batch_of(machine: &Machine, site: &Site, rows: usize) -> String {
    let lines = (1..=rows).map(|row| format!("Send {row},{}/?{row}\n", site.origin));
    let lines: String = lines.collect();
    machine.write("rows.csv", format!("task,start_url\n{lines}"));
    "batch rows.csv --jobs 1 --vision off".into()
}

fn is_row(request: &str, row: usize) -> bool {
    request.starts_with(&format!("Task: Send {row}\n"))
}

fn send(request: &str, answer: &str) -> Value {
    if request.contains("click button \"Send\" ->") {
        done(answer)
    } else {
        click("Send")
    }
}

/// One field of each result.
fn column(ended: &Ended, name: &str) -> Vec<String> {
    let field = |line: &str| {
        let result: Value = serde_json::from_str(line).unwrap();
        result[name].as_str().unwrap_or_default().to_owned()
    };
    ended.stdout.lines().map(field).collect()
}

fn shell(machine: &Machine, script: &str) -> tokio::process::Child {
    let mut command = machine.program("sh".as_ref(), "-c");
    command.args([script, BINARY]).spawn().unwrap()
}

fn database(machine: &Machine) -> Connection {
    Connection::open(machine.path("home/runs.sqlite")).unwrap()
}

#[tokio::test]
async fn a_batch_stops_on_what_no_row_can_cure_and_goes_on_later() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let batch = batch_of(&machine, &site, 4);
    for (status, words, advice) in [
        (401, "Incorrect key", "refused the key"),
        (429, "insufficient_quota", "out of credit"),
        (404, "model_not_found", "does not know the model"),
    ] {
        let refusal = json!({ "error": { "message": words } }).to_string();
        let status = StatusCode::from_u16(status).unwrap();
        let port = serve(axum::Router::new().fallback((status, refusal))).await;
        let model = format!("--model openai/x --base-url http://127.0.0.1:{port}");
        let stopped = machine.run(&format!("{batch} {model}")).await;
        stopped.was(3, "3 were not begun");
        assert_eq!(stopped.stderr.matches(advice).count(), 1);
        assert_eq!(stopped.json()["error"]["kind"], "model");
    }

    let model = model_flags(&Script::deciding(|request| send(request, "Sent."))).await;
    for no_browser in ["--browser-path /none", "--browser-path /bin/false"] {
        let stopped = machine.run(&format!("{batch} {model} {no_browser}")).await;
        stopped.was(3, "3 were not begun");
    }
    machine.run(&format!("{batch} {model}")).await.was(0, "");
    assert_eq!(site.told(), ["1", "2", "3", "4"]);
}

#[tokio::test]
async fn a_provider_that_keeps_failing_stops_a_batch_and_rows_that_keep_failing_do_not() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let port = serve(axum::Router::new().fallback("no JSON")).await;
    let batch = format!(
        "{} --model openai/x --base-url http://127.0.0.1:{port}",
        batch_of(&machine, &site, 4)
    );
    machine.run(&batch).await.was(3, "1 were not begun");
    let again = machine.run(&batch).await;
    assert_eq!(column(again.was(1, ""), "status"), ["failed"; 4]);
}

#[tokio::test]
async fn an_interrupted_restart_is_finished_with_each_row_done_once() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let answer = Arc::new(Mutex::new("First."));
    let holds = Arc::new(AtomicBool::new(false));
    let script = Script::deciding({
        let answer = answer.clone();
        let holds = holds.clone();
        move |request| {
            let step = send(request, &answer.lock().unwrap());
            let has_sent = step["type"] == "done";
            if is_row(request, 2) && has_sent && holds.swap(false, SeqCst) {
                return after_thinking(600_000, step);
            }
            step
        }
    });
    let model = model_flags(&script).await;
    let batch = format!("{} {model}", batch_of(&machine, &site, 3));
    machine.run(&batch).await.was(0, "3 of 3");
    site.told();

    for (round, flag, end) in [
        ("Second.", "--restart", Signal::TERM),
        ("Third.", "", Signal::KILL),
    ] {
        *answer.lock().unwrap() = round;
        holds.store(true, SeqCst);
        let child = machine.start(&format!("{batch} --restart"));
        eventually("row 2 has sent", || !holds.load(SeqCst)).await;
        signal(child.id().unwrap() as i32, end);
        Ended::of(child).await;

        let finished = machine.run(&format!("{batch} {flag}")).await;
        finished.was(0, "unfinished --restart");
        assert_eq!(column(&finished, "answer"), [round; 3]);
        assert_eq!(site.told(), ["1", "2", "3"]);
    }
}

#[tokio::test]
async fn a_restart_does_not_repeat_its_own_replay_that_had_begun_to_act() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let steps = [click("Send"), json!({ "type": "wait", "ms": 3000 })];
    machine.task(&site, steps, "--vision off").await.was(0, "");
    let export = "runs export last --to json --output send.json";
    machine.run(export).await.was(0, "");
    site.told();
    machine.write("rows.csv", format!("start_url\n{}/?1\n", site.origin));
    let batch = "batch rows.csv --recording send.json --vision off --restart";

    let child = machine.start(batch);
    eventually("it sends", || !site.told().is_empty()).await;
    signal(child.id().unwrap() as i32, Signal::KILL);
    Ended::of(child).await;
    let again = machine.run(batch).await;
    has(&again.stdout, "it is not repeated");
    assert!(site.told().is_empty());
}

#[tokio::test]
async fn a_frozen_shared_browser_is_replaced() {
    let site = Site::new(SHOP).await;
    let machine = Arc::new(Machine::new());
    let frozen = AtomicBool::new(false);
    let script = Script::deciding({
        let machine = machine.clone();
        move |request| {
            let step = send(request, "Sent.");
            if step["type"] == "done" && !frozen.swap(true, SeqCst) {
                for (process, words) in machine.processes() {
                    if words.contains("debugging-pipe") && !words.contains("--type") {
                        signal(process, Signal::STOP);
                    }
                }
            }
            step
        }
    });
    let model = model_flags(&script).await;
    let batch = format!("{} {model}", batch_of(&machine, &site, 2));
    machine.run(&batch).await.was(0, "2 of 2");
    assert_eq!(site.told(), ["1", "2"]);
    eventually("both browsers end", || machine.processes().is_empty()).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_row_that_ends_on_a_full_disk_keeps_its_answer() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let process = Arc::new(AtomicI32::new(0));
    let script = Script::deciding({
        let process = process.clone();
        move |request| {
            let step = send(request, "Sent.");
            if step["type"] == "done"
                && let Some(id) = Pid::from_raw(process.swap(0, SeqCst))
            {
                let nothing = Rlimit {
                    current: Some(0),
                    maximum: Some(0),
                };
                prlimit(Some(id), Resource::Fsize, nothing).unwrap();
            }
            step
        }
    });
    let model = model_flags(&script).await;
    let batch = format!("{} {model}", batch_of(&machine, &site, 3));
    let child = machine.start(&batch);
    process.store(child.id().unwrap() as i32, SeqCst);
    let full = Ended::of(child).await;
    assert_eq!(column(full.was(3, "full"), "status"), ["done", "failed"]);

    // Its end is only in its folder, which a delete that fails must leave.
    let delete = "ulimit -f 0; exec \"$0\" runs delete last";
    Ended::of(shell(&machine, delete)).await.was(2, "");
    has(&machine.run("runs show last").await.stdout, "Answer: Sent.");
    let finished = machine.run(&format!("{batch} --retry")).await;
    assert_eq!(column(finished.was(0, ""), "answer"), ["Sent."; 3]);
    assert_eq!(site.told(), ["1", "2", "3"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "it mounts a file system with unshare; scripts/test runs it where that is allowed"]
async fn deleting_a_run_frees_space_on_a_full_disk() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    std::fs::create_dir(machine.path("small")).unwrap();
    machine.task(&site, [], "--vision off").await.was(0, "");
    // The run is larger than the reserve, and another lies behind it in the file.
    let grow = "INSERT INTO runs SELECT 'a', kind, 1, 2, NULL, task, start_url, status, flags,
            outcome, state FROM runs;
        WITH RECURSIVE count(n) AS (SELECT 1 UNION SELECT n + 1 FROM count WHERE n < 60)
        INSERT INTO entries (run, body, picture)
        SELECT iif(n <= 30, (SELECT min(id) FROM runs), 'a'), '{}', randomblob(200000) FROM count";
    database(&machine).execute_batch(grow).unwrap();
    machine.write(
        "full.sh",
        r#"set -e
        mount -t tmpfs -o size=20m none small
        cp -r --sparse=never home/. small
        cat /dev/zero > small/filler || true
        export BROWSE_URL_HOME=small
        "$1" runs delete last
        "$1" runs list --json
        head -c 5000000 /dev/zero > small/more"#,
    );
    let deleted = Ended::of(shell(&machine, "unshare -rm sh full.sh \"$0\"")).await;
    let left = deleted.was(0, "deleted").json();
    assert_eq!(left.as_array().unwrap().len(), 1);
    assert_eq!(left[0]["run_id"], "a");
}

/// Makes a named pipe, and reads it to its end.
fn pipe(machine: &Machine, name: &str) -> impl Future<Output = String> + use<> {
    let path = machine.path(name);
    let made = std::process::Command::new("mkfifo").arg(&path).status();
    assert!(made.unwrap().success());
    let reader = machine.program("cat".as_ref(), name).spawn().unwrap();
    let reading = tokio::spawn(reader.wait_with_output());
    async move {
        assert!(path.metadata().unwrap().file_type().is_fifo());
        String::from_utf8_lossy(&reading.await.unwrap().unwrap().stdout).into_owned()
    }
}

#[tokio::test]
async fn pipes_and_stdout_are_written_to_and_never_replaced() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let outputs = [
        ("output", "\"answer\""),
        ("junit", "<testsuites"),
        ("export-file", "\"steps\""),
        ("report", "</html>"),
        ("events", "\"ended\""),
    ];
    let readers = outputs.map(|(flag, part)| (pipe(&machine, flag), part));
    let flags = outputs
        .map(|(flag, _)| format!(" --{flag} {flag}"))
        .concat();
    let flags = format!("{flags} --export json --vision off --profile me");
    let ran = machine.task(&site, [click("Send")], &flags).await;
    ran.was(0, "");
    for (reader, part) in readers {
        has(&reader.await, part);
    }

    let model = model_flags(&Script::new([])).await;
    let batch = format!("{} {model} --output", batch_of(&machine, &site, 1));
    for (name, command, part) in [
        ("a", "runs report last --output", "</html>"),
        ("b", "profile export me", "\"cookies\""),
        ("c", &batch, "\"done\""),
    ] {
        let reader = pipe(&machine, name);
        machine.run(&format!("{command} {name}")).await.was(0, "");
        has(&reader.await, part);
    }

    // A link of our own stands for `/dev/stdout`, which is itself a link to this.
    std::os::unix::fs::symlink("/dev/fd/1", machine.path("stdout")).unwrap();
    let script = "{ echo before; \"$0\" runs report last --output stdout; echo after; } > log";
    Ended::of(shell(&machine, script)).await.was(0, "");
    let log = machine.read("log");
    assert!(log.starts_with("before\n<!") && log.ends_with("after\n"));

    let script = format!(
        "\"$0\" session open {} --vision off; \"$0\" session screenshot --out stdout > shot.png; \
         \"$0\" session close",
        site.origin
    );
    Ended::of(shell(&machine, &script)).await.was(0, "");
    image::open(machine.path("shot.png")).unwrap();

    let unread = "mkfifo unread; \"$0\" runs report last --output unread";
    let ended = Ended::of(shell(&machine, unread)).await;
    ended.was(2, "nothing has read from it");
}

#[tokio::test]
async fn a_batch_under_nohup_outlasts_the_hangup_and_its_output() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let process = Arc::new(AtomicI32::new(0));
    let script = Script::deciding({
        let process = process.clone();
        move |request| {
            signal(process.load(SeqCst), Signal::HUP);
            send(request, "Sent.")
        }
    });
    let model = model_flags(&script).await;
    let batch = format!("{} {model} -v", batch_of(&machine, &site, 2));
    let mut child = shell(&machine, &format!("exec nohup \"$0\" {batch}"));
    process.store(child.id().unwrap() as i32, SeqCst);
    child.stdout = None;
    child.stderr = None;
    Ended::of(child).await.was(0, "");
    assert_eq!(site.told(), ["1", "2"]);
}

#[tokio::test]
async fn a_scripts_background_job_is_still_stopped_by_sigint() {
    let site = Site::new(SHOP).await;
    let machine = Machine::new();
    let process = Arc::new(AtomicI32::new(0));
    let script = Script::deciding({
        let process = process.clone();
        move |_| {
            signal(process.load(SeqCst), Signal::INT);
            after_thinking(60_000, done("Too late."))
        }
    });
    let model = model_flags(&script).await;
    let task = format!("--task Wait --start-url {} {model}", site.origin);
    let child = shell(&machine, &format!("trap '' INT; exec \"$0\" {task}"));
    process.store(child.id().unwrap() as i32, SeqCst);
    Ended::of(child).await.was(130, "interrupted");
}

/// What a model hub has at `main`, and what it sends.
#[derive(Default)]
struct Hub {
    content: &'static str,
    sends: Option<&'static str>,
    downloads: Vec<String>,
}

impl Hub {
    fn commit(&self) -> String {
        sha256(self.content)[..40].into()
    }

    fn answer(&mut self, method: Method, uri: Uri, headers: HeaderMap) -> axum::response::Response {
        if method == Method::HEAD {
            let version = [
                ("location", "/storage".into()),
                ("x-repo-commit", self.commit()),
                ("x-linked-etag", format!("\"{}\"", sha256(self.content))),
            ];
            return (StatusCode::FOUND, version).into_response();
        }
        has(uri.path(), &format!("/resolve/{}/", self.commit()));
        let range = headers["range"].to_str().unwrap();
        self.downloads.push(range.into());
        let from: usize = range[6..range.len() - 1].parse().unwrap();
        let rest = &self.sends.unwrap_or(self.content)[from..];
        (StatusCode::PARTIAL_CONTENT, rest).into_response()
    }
}

fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

#[tokio::test]
async fn the_local_model_is_of_one_version_and_has_its_checksum() {
    let hub = Arc::new(Mutex::new(Hub {
        content: "GGUF, the new one",
        sends: Some("GGUF, and damaged"),
        ..Hub::default()
    }));
    let served = hub.clone();
    let answer = async move |method: Method, uri: Uri, headers: HeaderMap| {
        served.lock().unwrap().answer(method, uri, headers)
    };
    let port = serve(axum::Router::new().fallback(answer)).await;
    let machine = Machine::new().with("HF_ENDPOINT", &format!("http://127.0.0.1:{port}"));
    let server = "mkdir -p home/tools/bin; cp /bin/false home/tools/bin/llama-server";
    Ended::of(shell(&machine, server)).await.was(0, "");
    let setup = "setup --model local";
    machine.run(setup).await.was(2, "SHA-256");
    let files = || machine.path("home/models").read_dir().unwrap().count();
    assert_eq!(files(), 0);

    hub.lock().unwrap().sends = None;
    let weights = "home/models/Qwen3VL-4B-Instruct-Q4_K_M";
    let projector = "home/models/mmproj-Qwen3VL-4B-Instruct-Q8_0";
    let old = sha256("GGUF, the old one");
    let new = sha256("GGUF, the new one");
    machine.write(&format!("{weights}.part"), "GGUF, the old");
    machine.write(&format!("{weights}.{old}.part"), "GGUF, the old");
    machine.write(&format!("{projector}.{new}.part"), "GGUF, the");
    machine.run(setup).await.was(0, "");
    for file in [weights, projector] {
        assert_eq!(machine.read(&format!("{file}.gguf")), "GGUF, the new one");
    }
    assert_eq!(hub.lock().unwrap().downloads[1..], ["bytes=0-", "bytes=9-"]);
    assert_eq!(files(), 2);
}

#[tokio::test]
async fn what_a_newer_version_stored_is_left_alone() {
    let site = Site::new(SHOP).await;
    let machine = Arc::new(Machine::new());
    machine.run("runs list").await.was(0, "");
    let old_runs = "INSERT INTO runs (id, kind, started, task, start_url, status, flags, outcome)
        VALUES ('kind', 'watch', 1, '', '', 'done', '[]', NULL),
            ('status', 'task', 1, '', '', 'postponed', '[]', NULL),
            ('outcome', 'task', 1, '', '', 'done', '[]', 'zipped'),
            ('blob', 'task', 1, x'00', '', 'done', '[]', NULL),
            ('login', 'task', 1, '', '', 'failed', '[]', NULL),
            ('file', 'task', 1, '', '', 'failed', '[]', NULL),
            ('ours', 'task', 1, '', '', 'failed', '[]', NULL)";
    database(&machine).execute_batch(old_runs).unwrap();
    machine.write("home/runs/login/login.json", r#"{"version": 2}"#);
    machine.write("home/runs/file/trace.zip", "");
    machine.run("runs delete status").await.was(2, "newer");

    // The database is upgraded while a run has it open.
    let script = Script::deciding({
        let machine = machine.clone();
        move |_| {
            let upgrade = "PRAGMA user_version = 99";
            database(&machine).execute_batch(upgrade).unwrap();
            click("Send")
        }
    });
    let model = model_flags(&script).await;
    let task = format!("--task Send --start-url {} --vision off", site.origin);
    let ended = machine.run(&format!("{task} {model}")).await;
    ended.was(3, "newer browse-url");
    assert!(site.told().is_empty());
    let select = "SELECT group_concat(iif(started = 1, id, status), ' ' ORDER BY rowid) FROM runs";
    let kept = database(&machine).query_row(select, [], |row| row.get::<_, String>(0));
    assert_eq!(kept.unwrap(), "kind status outcome blob login file running");
    assert!(machine.path("home/runs/login/login.json").exists());
}
