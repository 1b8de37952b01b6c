//! The Python package, over the binary that was just built. `tests/python_api.py` has the cases.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

async fn machine_with(script: &Arc<Script>) -> Machine {
    let flags = model_flags(script).await;
    Machine::new()
        .with("OPENAI_BASE_URL", flags.rsplit(' ').next().unwrap())
        .with("OPENAI_API_KEY", "none")
        .with("BROWSE_URL_BINARY", env!("CARGO_BIN_EXE_browse-url"))
        .with("PYTHONPATH", &format!("{ROOT}/python"))
}

fn python(machine: &Machine, words: &str, site: &Site) -> Child {
    let program = Path::new(ROOT).join(".venv/bin/python");
    let words = format!("{ROOT}/{words} {}", site.origin);
    machine
        .program(&program, &words)
        .spawn()
        .expect("run scripts/test")
}

async fn passes(case: &str, site: &Site, script: &Arc<Script>) {
    let machine = machine_with(script).await;
    let child = python(&machine, &format!("tests/python_api.py {case}"), site);
    Ended::of(child).await.was(0, "");
}

fn all_sent(script: &Script) -> String {
    script
        .sent
        .lock()
        .unwrap()
        .iter()
        .map(|(text, _)| text.as_str())
        .collect()
}

#[tokio::test]
async fn every_flag_is_a_keyword_and_errors_name_their_cause() {
    let site = Site::new("Hello").await;
    passes("keywords", &site, &Script::new([])).await;
    passes("errors", &site, &Script::new([])).await;
}

#[tokio::test]
async fn data_comes_as_the_callers_type() {
    let site = Site::new("Cheese is sold here").await;
    let answer = json!({
        "type": "done",
        "answer": "Cheese",
        "data": { "lines": [{ "name": "Käse\u{1e}\u{2028}" }] },
        "citations": [{ "url": site.origin, "quote": "Cheese is sold" }],
    });
    let script = Script::deciding(move |_| answer.clone());
    passes("data", &site, &script).await;
    has(&all_sent(&script), "--help");
}

#[tokio::test]
async fn the_callers_functions_answer_approve_and_act() {
    let site = Site::new("<button onclick=tell('paid')>Pay</button>").await;
    let stock =
        |article| json!({ "type": "custom", "name": "stock", "input": { "article": article } });
    let ask = json!({ "type": "ask_user", "text": "Which colour?" });
    let task = [
        stock("pot"),
        stock("pan"),
        ask.clone(),
        click("Pay"),
        click("Pay"),
        done("Paid."),
    ];
    let script = Script::new([&task[..], &task, &[ask]].concat());
    passes("callbacks", &site, &script).await;
    assert_eq!(site.told(), ["paid", "paid"]);
    let sent = all_sent(&script);
    for part in [
        "\"count\":7",
        "KeyError: 'pan'",
        "Blue, to Which colour?",
        "Not yet",
        "Green",
    ] {
        has(&sent.replace("\\\"", "\""), part);
    }
}

#[tokio::test]
async fn no_process_outlives_a_cancelled_run_or_a_killed_python() {
    let site = Site::new("Hello").await;
    let script = Script::deciding(|_| after_thinking(600_000, done("Late.")));
    passes("cancelling", &site, &script).await;

    let machine = machine_with(&script).await;
    let mut child = python(&machine, "tests/python_api.py killed", &site);
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next_line().await.unwrap().unwrap(), "planned");
    assert!(!machine.processes().is_empty());
    child.kill().await.unwrap();
    eventually("the browser ends", || machine.processes().is_empty()).await;
}

#[tokio::test]
async fn every_python_example_runs() {
    let shop = "<input aria-label=Search onchange=\"tell(value); this.after(`Results for ${value}`)\"><button onclick=tell('added')>Add</button>\
        <ul><li><b>Kettle</b> <i>24.50</i><li><b>Pot</b> <i>9</i><li><b>Cup</b> <i>3</i></ul>";
    let site = Site::new(shop).await;
    let fields = json!([{ "name": "name", "selector": "b" }, { "name": "price", "selector": "i", "as": "number" }]);
    let stock =
        json!({ "type": "custom", "name": "our_stock", "input": { "article": "Steel kettle" } });
    let examples = [
        ("events", bare("reload"), "1 reload\ndone Finished."),
        (
            "own_action",
            json!([stock, click("Add")]),
            "would send POST",
        ),
        (
            "typed_extraction",
            json!({ "type": "extract", "rows": "li", "fields": fields }),
            "Kettle: 24.5\nPot: 9",
        ),
        (
            "weekly_chore",
            json!([fill("Search", "kettle"), press("Enter")]),
            "done with 0 tokens",
        ),
    ];
    let files = std::fs::read_dir(format!("{ROOT}/examples/python")).unwrap();
    assert_eq!(files.count(), examples.len());
    for (example, step, printed) in examples {
        let machine = machine_with(&Script::new([step])).await;
        let child = python(&machine, &format!("examples/python/{example}.py"), &site);
        has(&Ended::of(child).await.was(0, "").stdout, printed);
    }
    assert_eq!(site.told(), ["added", "kettle", "teapot"]);
}
