//! How a batch gains from its jobs, and what it holds over 1,000 tasks.
//!
//! `cargo bench --bench batches -- WORD` runs one part.

#[allow(dead_code, unused_imports)]
#[path = "../tests/all/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use serde_json::json;
use support::*;
use tokio::io::{AsyncBufReadExt, BufReader};

/// Each task is a plan, a click, an answer and its check, and each reply takes this long.
async fn model(delay: Duration) -> String {
    let answer = move |body: String| async move {
        tokio::time::sleep(delay).await;
        let action = if body.contains("Step 1") {
            done("Sent.")
        } else {
            json!({ "type": "click", "mark": 1 })
        };
        let content =
            json!({ "subgoals": ["Send"], "actions": [action], "accept": true }).to_string();
        json!({ "choices": [{ "message": { "content": content }, "finish_reason": "stop" }] })
            .to_string()
    };
    format!(
        "--model openai/scripted --base-url http://127.0.0.1:{}",
        serve(axum::Router::new().fallback(answer)).await
    )
}

/// A memory figure from the process's `/proc` status, or 0 if it has ended.
fn megabytes(process: i32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status
        .split(field)
        .nth(1)
        .and_then(|rest| rest.split_whitespace().next()?.parse().ok())
        .unwrap_or(0.0)
        / 1024.0
}

/// Returns the seconds that it took.
async fn batch(tasks: usize, jobs: usize, delay: Duration) -> f64 {
    let site = Site::new("<button onclick=\"tell(1); textContent = 'Sent'\">Send</button>").await;
    let machine = Machine::new();
    let began = Instant::now();
    let rows = (0..tasks).fold("task\n".to_owned(), |rows, number| {
        format!("{rows}Send {number}\n")
    });
    machine.write("rows.csv", rows);
    let mut child = machine.start(&format!(
        "batch rows.csv --jobs {jobs} --start-url {} {}",
        site.origin,
        model(delay).await
    ));
    let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut count = 0;
    while results.next_line().await.unwrap().is_some() {
        count += 1;
        if count % 200 == 150 {
            let browser: f64 = machine
                .processes()
                .iter()
                .map(|(id, _)| megabytes(*id, "RssAnon:"))
                .sum();
            println!(
                "after {count:4} tasks: {:.1} MB, and {browser:.0} MB in the browser",
                megabytes(child.id().unwrap() as i32, "VmRSS:")
            );
        }
    }
    Ended::of(child)
        .await
        .was(0, &format!("{tasks} of {tasks}"));
    let seconds = began.elapsed().as_secs_f64();
    assert_eq!(site.told().len(), tasks);
    eventually("no process is left", || machine.processes().is_empty()).await;
    println!("{tasks} tasks, {jobs} at once: {seconds:.1} s");
    seconds
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let wanted = |part: &str| {
        std::env::args()
            .skip(1)
            .find(|word| !word.starts_with('-'))
            .is_none_or(|word| part.contains(&word))
    };
    if wanted("jobs") {
        let reply = Duration::from_secs(2);
        let parallel = batch(40, 8, reply).await;
        let serial = batch(40, 1, reply).await;
        println!("8 jobs are {:.1} times as fast as 1", serial / parallel);
    }
    if wanted("thousand") {
        batch(1000, 4, Duration::ZERO).await;
    }
}
