//! `run_code` in a run: its data, its evidence, and stopping, resuming and replaying it.

use std::process::Stdio;

use browse_url::Status;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::support::*;

const VISIT_EACH: &str = r##"for (const name of await page.getByRole("link").allInnerTexts()) {
    await page.getByRole("link", { name }).click();
    emit({ name, stock: Number(await page.locator("#stock").innerText()) });
    await page.goBack();
}"##;

async fn shop() -> Site {
    Site::new("<a href=/a>Kettle</a> <a href=/b>Toaster</a>")
        .await
        .page("/a", "<p id=stock>1200</p><p id=note>Ships in spring</p>")
        .page("/b", "<p id=stock>345</p>")
}

fn stock_schema() -> Value {
    let fields = json!({ "name": { "type": "string" }, "stock": { "type": "integer" } });
    let row = json!({ "type": "object", "properties": fields, "required": ["name", "stock"] });
    json!({ "type": "array", "items": row })
}

#[tokio::test]
async fn emitted_rows_are_held_to_the_schema_and_not_doubled_by_a_second_try() {
    let steps = [
        code(r#"emit({ name: "Kettle", stock: "many" })"#),
        code(&VISIT_EACH.replace("await page.goBack()", "await page.goBack(); throw 'oops'")),
        code(VISIT_EACH),
    ];
    let run = shop()
        .await
        .run_with(steps, |job| job.schema(stock_schema()))
        .await;
    has(&run.effects[0], "the row does not fit the schema");
    let rows = json!([{ "name": "Kettle", "stock": 1200 }, { "name": "Toaster", "stock": 345 }]);
    assert_eq!(run.outcome.data, Some(rows));
}

#[tokio::test]
async fn read_text_is_seen_a_result_is_derived_and_a_literal_is_neither() {
    let source = r##"await page.getByText("Kettle").click();
        const first = Number(await page.locator("#stock").innerText());
        await page.locator("#note").innerText();
        await page.goBack();
        await page.getByText("Toaster").click();
        const second = Number(await page.locator("#stock").innerText());
        return `sum ${first + second}, and Sold out for 9876`;"##;
    let cite = |quote| json!({ "url": "{origin}/a", "quote": quote });
    let mut answer = done("There are 1545, and 9876 are sold.");
    answer["citations"] = json!(["Ships in spring", "sum 1545", "Sold out"].map(cite));
    let run = shop()
        .await
        .run([code(source), answer.clone(), answer.clone(), answer])
        .await;
    let outcome = serde_json::to_value(&run.outcome).unwrap();
    let citations = outcome["citations"].as_array().unwrap();
    let evidence: Vec<_> = citations.iter().map(|cited| &cited["evidence"]).collect();
    assert_eq!(evidence, ["text", "derived", "none"], "{outcome:#}");
    assert_eq!(outcome["unsupported_figures"], json!(["9876"]));
}

#[tokio::test]
async fn a_replay_runs_the_code_again_on_fresh_data_with_no_model() {
    let site = shop().await;
    let machine = Machine::new();
    let ended = machine
        .task(&site, [code(VISIT_EACH)], "--output first.csv")
        .await;
    ended.was(0, "Kettle");
    machine
        .run("runs report last --output report.html")
        .await
        .was(0, "");
    for part in ["In code:", "<pre>for (const name of"] {
        has(&machine.read("report.html"), part);
    }
    has(&machine.read("first.csv"), "Toaster,345");
    let _site = site
        .page("/", "<a href=/c>Urn</a> <a href=/b>Toaster</a>")
        .page("/c", "<p id=stock>7</p>");
    let replayed = machine.run("replay last --json").await;
    assert_eq!(
        replayed.was(0, "").json()["data"],
        json!([{ "name": "Urn", "stock": 7 }, { "name": "Toaster", "stock": 345 }])
    );
    has(
        &machine.run("runs show last").await.stdout,
        "in code: click",
    );
}

/// The page never shows which rows are done, so only the journal can know.
async fn invoices() -> Site {
    Site::new(
        r#"<ul id=u></ul><script>u.innerHTML = Array.from({ length: 8 }, (_, n) =>
        `<li>Invoice ${n} <button onclick="tell(${n})">Pay</button>`).join("")</script>"#,
    )
    .await
}

const PAY_EACH: &str = r#"for (const pay of await page.getByRole("button").all()) {
    await pay.click();
    await page.waitForTimeout(300);
}"#;

#[tokio::test]
async fn a_run_stopped_inside_a_loop_resumes_with_no_record_done_twice() {
    for stop in [Signal::KILL, Signal::INT] {
        let site = invoices().await;
        let machine = Machine::new();
        let model = model_flags(&Script::new([code(PAY_EACH), code(PAY_EACH)])).await;
        let running = machine.start(&format!("--task Pay --start-url {} {model}", site.origin));
        let mut paid = Vec::new();
        eventually("three are paid", || {
            paid.extend(site.told());
            paid.len() >= 3
        })
        .await;
        signal(running.id().unwrap() as i32, stop);
        assert_ne!(Ended::of(running).await.code, Some(0));
        machine.run("runs resume last").await.was(0, "NOT DONE");
        paid.extend(site.told());
        assert!(paid.is_sorted_by(|a, b| a < b), "{paid:?}");
        // One that was begun as the signal came is left out, and named.
        assert!(paid.len() >= 7 && paid.contains(&"7".into()), "{paid:?}");
    }
}

#[tokio::test]
async fn each_action_of_code_is_approved_and_a_refusal_ends_it() {
    let site = invoices().await;
    let machine = Machine::new();
    let model = model_flags(&Script::new([code(PAY_EACH)])).await;
    let mut child = machine
        .command(&format!(
            "--task Pay --start-url {} --confirm {model}",
            site.origin
        ))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"y\ny\ns\n")
        .await
        .unwrap();
    Ended::of(child).await.was(0, "did not approve");
    assert_eq!(site.told(), ["0", "1"]);
}

#[tokio::test]
async fn hostile_code_is_a_message_and_the_run_goes_on() {
    let steps = [
        code("const all = []; for (;;) all.push(new Uint8Array(1e7))"),
        code("await new Promise(() => {})"),
        code("for (let n = 0; n < 999; n++) console.log('y'.repeat(1e5))"),
        click("Go"),
    ];
    let run = run("<button onclick=tell(1)>Go</button>", steps).await;
    has(&run.effects[0], "memory");
    has(&run.effects[1], "FAILED");
    assert!(
        run.script
            .asked("step")
            .iter()
            .all(|request| request.len() < 12_000)
    );
    assert_eq!(
        (run.outcome.status, run.told),
        (Status::Done, vec!["1".into()])
    );
}

#[tokio::test]
async fn the_check_is_told_of_a_list_that_was_seen_in_part() {
    let html = r#"<ul id=u></ul><script>u.innerHTML = Array.from({ length: 300 }, (_, n) =>
        `<li>Order ${n} <a href=/${n}>Open</a>`).join("")</script>"#;
    let glanced = run(html, []).await;
    has(&glanced.script.asked("check")[0], "of the 300 rows");
    let read = run(html, [code(r#"await page.locator("li").allInnerTexts()"#)]).await;
    lacks(&read.script.asked("check")[0], "Seen only in part");
}

#[tokio::test]
async fn the_fixed_text_is_the_same_at_every_step() {
    let html = r#"<button onclick="confirm('Sure?')">Ask</button> <a href=/ target=_blank>Tab</a>"#;
    let dismiss = json!({ "type": "dialog", "accept": false });
    let run = run(html, [click("Ask"), dismiss, click("Tab")]).await;
    let requests = run.script.requests.lock().unwrap();
    let steps: Vec<_> = requests
        .iter()
        .filter(|request| request.schema_name == "step")
        .collect();
    assert_eq!(steps.len(), 4);
    assert!(
        steps
            .iter()
            .all(|step| step.system == steps[0].system && step.schema == steps[0].schema)
    );
}
