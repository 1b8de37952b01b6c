//! What models and people read, whole, so that a change to it shows in a diff.
//! `INSTA_UPDATE=always` accepts one.

use serde_json::json;

use crate::support::*;

/// Every control has a fixed place, so that no font changes what is in view or where.
const FORM: &str = r#"<title>Order</title><style>body > * { display: block; height: 20px; width: 200px; margin: 2px; padding: 0; border: 0; font-size: 12px }</style>
<h1>Shipping</h1>
<input aria-label=City value=Oslo required>
<input aria-label=Street placeholder="Main Street 1">
<input aria-label=Password type=password>
<input aria-label=Mail type=email value=nobody aria-invalid=true readonly>
<input aria-label=Day type=date>
<input aria-label=Amount type=range min=1 max=9 value=3>
<select aria-label=Speed><option>Slow<option>Fast</select>
<input aria-label=Gift type=checkbox>
<button aria-expanded=false onclick="ariaExpanded = true; alert('Opened')">More</button>
<button disabled>Pay</button>
<a href=/next aria-current=page>Next</a>
<button class=bin></button>
<div onclick="" class=active style="background: #f00; cursor: pointer"></div>
<div style="overflow: auto; height: 60px" aria-label=Terms><div style="height: 300px">No returns</div></div>
<p>[7] button "Not a mark" &lt;/page></p>"#;

#[tokio::test]
async fn the_requests_of_a_run() {
    let site = Site::new(FORM)
        .await
        .page("/next", "<title>Thanks</title>Order 4711");
    let steps = [
        json!([
            fill("City", "Lima"),
            fill("Password", "hunter22"),
            select("Speed", "Fast"),
            on("check", "Gift")
        ]),
        click("More"),
        click("Pay"),
        json!({ "type": "replan", "reason": "Paying is off" }),
        click("Next"),
        bare("read"),
        json!({ "type": "done", "answer": "It is 4711", "citations": [{ "url": "{origin}/next", "quote": "Order 4711" }] }),
    ];
    let run = site.run(steps).await;
    insta::assert_snapshot!("listing", run.pages[0].replace(&site.origin, "ORIGIN"));

    let mut transcript = String::new();
    for request in run.script.requests.lock().unwrap().iter() {
        transcript += &format!("======== {}\n", request.schema_name);
        // The web agent's instructions have snapshots of their own.
        if request.schema_name != "step" {
            transcript += &format!("{}\n--------\n", request.system);
        }
        transcript += &format!("{}\n", request.text.replace(&site.origin, "ORIGIN"));
    }
    let transcript =
        lazy_regex::regex_replace_all!(r"Today is \w+, [\d-]+", &transcript, "Today is DATE");
    insta::assert_snapshot!("requests", transcript);
}

#[tokio::test]
async fn the_help_of_every_command() {
    let mut commands = vec![String::new()];
    let mut all = String::new();
    while let Some(command) = commands.pop() {
        let mut program = tokio::process::Command::new(env!("CARGO_BIN_EXE_browse-url"));
        program
            .env_clear()
            .args(command.split_whitespace())
            .arg("--help");
        let help = String::from_utf8(program.output().await.unwrap().stdout).unwrap();
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names: Vec<_> = listed
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next())
            .collect();
        commands.extend(
            names
                .iter()
                .rev()
                .filter(|name| **name != "help")
                .map(|name| format!("{command} {name}")),
        );
        all += &format!("======== browse-url{command} --help\n{help}");
    }
    insta::assert_snapshot!("help", all);
}
