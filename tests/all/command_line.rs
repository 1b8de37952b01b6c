//! The binary as a person meets it: output, exit codes, bad input and signals.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_demo_stalls_replans_and_says_that_it_is_recorded() {
    let ended = Machine::new().run("demo --json").await;
    let outcome = ended.was(0, "are recorded").json();
    assert_eq!(outcome["status"], "done");
    assert_eq!(outcome["replans"], 1);
    assert_eq!(outcome["citations"][0]["verified"], true);
    let fields: Vec<_> = outcome.as_object().unwrap().keys().collect();
    assert_eq!(
        fields,
        [
            "run_id",
            "status",
            "answer",
            "data",
            "citations",
            "unsupported_figures",
            "extractions",
            "final_url",
            "steps",
            "replans",
            "usage",
            "downloads",
            "error"
        ]
    );
    lacks(&ended.stderr, "\u{1b}");
}

#[tokio::test]
async fn the_answer_goes_to_stdout_without_control_codes() {
    let site = Site::new("Hello").await;
    let script = Script::new([json!({ "type": "done", "answer": "Two\nlines\u{1b}[2J" })]);
    let ended = Machine::new()
        .run(&format!(
            "--task Read --start-url {} {}",
            &site.origin["http://".len()..],
            model_flags(&script).await
        ))
        .await;
    assert_eq!(ended.was(0, "1. Do it").stdout, "Two\nlines[2J\n");
}

#[tokio::test]
async fn bad_input_exits_with_2_before_any_model_is_asked() {
    let site = Site::new("Hello").await;
    let machine = Machine::new();
    let good = format!("--task Read --start-url {}", site.origin);
    let model = format!("--model openai/m --base-url {}/v1", site.origin);
    for (words, said) in [
        (
            format!("--task Read --start-url 127.0.0.1:1 {model}"),
            "cannot be opened",
        ),
        (
            format!("--task Read --start-url 'two words' {model}"),
            "the start URL cannot be used",
        ),
        (
            format!("--task ' ' --start-url {} {model}", site.origin),
            "say what is to be done",
        ),
        (
            format!("{good} {model} --browser-path /no/such"),
            "is not a program",
        ),
        (format!("{good} {model} --viewport 9x9"), "from 200 to 4096"),
        (format!("{good} {model} --max-steps many"), "--max-steps"),
        (format!("{good} {model} --timeout NaN"), "above 0"),
        (
            format!("{good} {model} --allow-file nothing.txt"),
            "--allow-file nothing.txt",
        ),
        (format!("{good} --model gpt"), "PROVIDER/NAME"),
        (
            format!("{good} --model anthropic/claude"),
            "set ANTHROPIC_API_KEY",
        ),
        (good.clone(), "Set one of ANTHROPIC_API_KEY"),
    ] {
        let outcome = machine
            .run(&format!("{words} --json"))
            .await
            .was(2, said)
            .json();
        has(outcome["error"]["message"].as_str().unwrap(), said);
    }
    lacks(&site.requests(), "/v1");
}

#[tokio::test]
async fn observe_needs_no_model_and_replaces_no_file_unasked() {
    let site = Site::new("<title>Shop</title><button>Buy</button>").await;
    let machine = Machine::new();
    machine.write("observe.png", "mine");
    let seen = machine
        .run(&format!(
            "observe {} --json --viewport 800x600",
            site.origin
        ))
        .await
        .was(0, "observe-2.png")
        .json();
    assert_eq!(seen["title"], "Shop");
    assert_eq!(seen["marks"][0]["name"], "Buy");
    assert_eq!(seen["marks"][0]["source"], "dom");
    assert_eq!(
        image::image_dimensions(machine.path("observe-2.png")).unwrap(),
        (800, 600)
    );
}

#[tokio::test]
async fn doctor_and_setup_say_what_is_missing() {
    let ended = Machine::new().run("doctor").await;
    has(&ended.was(1, "").stdout, "ok       browser");
    has(&ended.stdout, "MISSING  model");
    let no_programs = Machine::new().with("PATH", "");
    has(
        &no_programs.run("doctor").await.stdout,
        "run `browse-url setup`",
    );
    no_programs
        .run("setup")
        .await
        .was(2, "no known package manager");
}

#[tokio::test]
async fn the_local_model_is_downloaded_once_and_a_failing_server_is_explained() {
    let file = "GGUF, in name only";
    let sha256 = <sha2::Sha256 as sha2::Digest>::digest(file);
    let version = [
        ("x-repo-commit", "1".repeat(40)),
        ("x-linked-etag", format!("{sha256:x}")),
    ];
    let hub = serve(axum::Router::new().fallback((version, file))).await;
    let machine = Machine::new().with("HF_ENDPOINT", &format!("http://127.0.0.1:{hub}"));
    machine.write(
        "home/tools/bin/llama-server",
        "#!/bin/sh\necho \"cannot load $2\"; exit 1",
    );
    std::fs::set_permissions(
        machine.path("home/tools/bin/llama-server"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    machine
        .run("setup --model local")
        .await
        .was(0, "downloading Qwen3VL");
    let again = machine.run("demo --model local").await;
    again.was(2, "llama-server did not start");
    lacks(&again.stderr, "downloading");
    machine.write("notes.gguf", "plain text");
    machine
        .run("demo --model local/notes.gguf")
        .await
        .was(2, "is not a GGUF model");
}

/// A run that has done one click and now waits for its model.
async fn thinking_run(
    machine: &Machine,
    then: serde_json::Value,
    thinks_ms: u64,
) -> tokio::process::Child {
    let site = Site::new(r#"<button onclick="tell('clicked')">Go</button>"#).await;
    let mut first = click("Go");
    first["notes"] = "So far".into();
    let script = Script::new([first, after_thinking(thinks_ms, then)]);
    let child = machine.start(&format!(
        "--task Go --start-url {} --json {}",
        site.origin,
        model_flags(&script).await
    ));
    eventually("the click arrives", || !site.told().is_empty()).await;
    // Chromium itself can die of a tab that is killed in the middle of a screenshot.
    eventually("the model thinks", || script.is_used_up()).await;
    assert!(!machine.processes().is_empty());
    child
}

#[tokio::test]
async fn no_signal_leaves_a_browser_or_its_folder_behind() {
    let machine = Machine::new();
    let leftovers = || std::fs::read_dir(machine.path("t")).unwrap().count();
    for sent in [Signal::INT, Signal::TERM, Signal::KILL] {
        let child = thinking_run(&machine, click("Go"), 600_000).await;
        signal(child.id().unwrap() as i32, sent);
        let ended = Ended::of(child).await;
        if sent != Signal::KILL {
            assert_eq!(ended.was(130, "interrupted").json()["answer"], "So far");
        }
        eventually("the browser ends", || machine.processes().is_empty()).await;
        assert_eq!(leftovers(), usize::from(sent == Signal::KILL));
    }
    machine.run("observe about:blank").await.was(0, "");
    assert_eq!(leftovers(), 0);
}

#[tokio::test]
async fn a_browser_that_dies_or_freezes_fails_the_run() {
    for (sent, said) in [
        (Signal::KILL, "the browser is gone"),
        (Signal::STOP, "the browser stopped answering"),
    ] {
        let machine = Machine::new();
        let child = thinking_run(&machine, click("Go"), 2000).await;
        let main = machine.processes().into_iter().find(|(_, words)| {
            words.contains("--remote-debugging-pipe") && !words.contains("--type=")
        });
        signal(main.unwrap().0, sent);
        let outcome = Ended::of(child).await.was(3, said).json();
        assert_eq!(outcome["error"]["kind"], "browser");
        eventually("the browser ends", || machine.processes().is_empty()).await;
    }
}

#[tokio::test]
async fn a_crashed_tab_is_replaced() {
    let machine = Machine::new();
    let child = thinking_run(&machine, click("Go"), 2000).await;
    for (id, words) in machine.processes() {
        if words.contains("--type=renderer") {
            signal(id, Signal::KILL);
        }
    }
    Ended::of(child)
        .await
        .was(0, "the tab crashed, so it was opened again");
}
