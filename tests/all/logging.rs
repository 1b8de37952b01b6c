//! `-v` and `RUST_LOG`.

use crate::support::*;

const SIGN_IN: &str = "<form action=/in><label>Key <input name=key></label>
    <label>Password <input name=word type=password></label><button>Enter</button></form>";

/// A form that sends by GET puts both passwords into the address too.
#[tokio::test]
async fn the_most_detailed_log_follows_a_run_and_holds_no_password() {
    let site = Site::new(SIGN_IN).await.page("/in", "Welcome");
    let steps = || {
        [
            fill("Key", "${KEY}"),
            fill("Password", "undeclared9"),
            click("Enter"),
        ]
    };
    let machine = Machine::new().with("KEY", "declared77");

    let verbose = machine
        .task(&site, steps(), "--secret KEY --json -vvv")
        .await;
    let by_variable = machine.with("RUST_LOG", "trace");
    let by_variable = by_variable
        .task(&site, steps(), "--secret KEY --json")
        .await;
    for ended in [verbose, by_variable] {
        assert_eq!(ended.json()["status"], "done");
        let lines = ended.stderr.lines().filter(|line| {
            ["TRACE", "DEBUG", "INFO"]
                .iter()
                .any(|level| line.contains(level))
        });
        let lines: Vec<_> = lines.collect();
        for line in &lines {
            has(line, " browse_url");
        }
        let log = lines.join("\n");
        for part in [
            "starting a run",
            "action=\"fill\"",
            "Input.dispatch",
            "/in",
            "the run ended",
        ] {
            has(&log, part);
        }
        lacks(&log, "declared77");
        lacks(&log, "undeclared9");
    }
}

#[tokio::test]
async fn nothing_is_logged_unless_it_is_asked_for() {
    let machine = Machine::new();
    lacks(&machine.run("runs list").await.stderr, "INFO");
    machine.run("runs list -v").await.was(0, "INFO");
    machine.run("-v runs list").await.was(0, "INFO");
}
