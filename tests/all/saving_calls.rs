//! What spares a model call: the planner's first click, a foreseen name, and an answer written ahead.

use serde_json::{Value, json};

use crate::support::*;

const SAVE: &str =
    "<button onclick=\"tell('saved'); m.textContent = 'Saved'\">Save</button><p id=m role=alert>";

fn ahead(action: Value) -> Value {
    let quotes = json!([{ "url": "x", "quote": "Well done" }]);
    json!([action, { "type": "done", "answer": "It is saved.", "citations": quotes, "ahead": true }])
}

#[tokio::test]
async fn a_chore_on_another_page_takes_three_calls_and_is_replayed() {
    let site = Site::new("<a href=/settings>Settings</a>")
        .await
        .page("/settings", SAVE);
    let plan = json!({ "subgoals": [{ "goal": "Save" }], "open": 1 });
    let script = Script::new([ahead(click("Save"))]).planner_says("plan", plan);
    let machine = Machine::new();
    let words = format!(
        "--task Save --start-url {} --json {}",
        site.origin,
        model_flags(&script).await
    );
    let outcome = machine.run(&words).await.was(0, "").json();
    assert_eq!(
        (&outcome["answer"], &outcome["citations"]),
        (&json!("It is saved."), &json!([]))
    );
    let sent: Vec<String> = script
        .sent
        .lock()
        .unwrap()
        .iter()
        .map(|(text, _)| text.clone())
        .collect();
    assert_eq!(sent.len(), 3);
    has(&sent[0], "Today is ");
    has(&sent[2], "BEFORE the last step's actions ran");
    has(&sent[2], "Saved");
    machine.run("replay last").await.was(0, "");
    machine.run("runs report last").await.was(0, "");
    assert_eq!(site.told(), ["saved", "saved"]);
}

#[tokio::test]
async fn the_planners_click_is_held_to_the_same_limits() {
    let site = Site::new(SAVE).await;
    let plan = json!({ "subgoals": [{ "goal": "Save" }], "open": 1 });
    let script = Script::new([]).planner_says("plan", plan);
    let flags = format!(
        "--task Save --start-url {} {}",
        site.origin,
        model_flags(&script).await
    );
    Machine::new()
        .run(&format!("{flags} --confirm-writes"))
        .await
        .was(1, "needs_input");
    assert!(site.told().is_empty());
}

#[tokio::test]
async fn an_answer_written_ahead_is_dropped_unless_all_went_smoothly() {
    for (button, step) in [
        ("", ahead(click("Save"))),
        ("disabled", ahead(click("Save"))),
        ("onclick=\"confirm('Sure?')\"", ahead(click("Save"))),
        (
            "onclick=\"document.querySelector('dialog').showModal()\"",
            ahead(click("Save")),
        ),
        (
            "onclick=\"fetch('/absent', { method: 'POST' }); this.after('Saved')\"",
            ahead(click("Save")),
        ),
        ("", ahead(json!({ "type": "read" }))),
        (
            "onclick=\"this.after('Saved')\"",
            json!([click("Save"), done("It is saved.")]),
        ),
    ] {
        let page =
            format!("<button {button}>Save</button><dialog>Sure? <button>Yes</button></dialog>");
        let run = run(&page, [step]).await;
        assert_eq!(run.outcome.answer.as_deref(), Some("Finished."), "{button}");
        assert_eq!(run.script.asked("check").len(), 1, "{button}");
    }
}

#[tokio::test]
async fn an_answer_written_ahead_that_is_refused_is_not_held_against_the_agent() {
    let site = Site::new(SAVE).await;
    let refusal = json!({ "accept": false, "reason": "Not shown" });
    let script = (0..3).fold(Script::new(vec![ahead(click("Save")); 3]), |script, _| {
        script.planner_says("check", refusal.clone())
    });
    let run = site.play(script, |job| job).await;
    assert_eq!(run.outcome.answer.as_deref(), Some("Finished."));
    has(
        &run.script.asked("step")[1],
        "SENT BACK by the planner: Not shown",
    );
}

#[tokio::test]
async fn a_foreseen_name_may_lack_an_icon_or_a_count_and_never_a_word() {
    let page = "<a href=# onclick=tell('inbox')>✉ INBOX 12</a><button onclick=tell('all')>Delete all</button>\
        <button onclick=tell(13)>Order 13</button><button onclick=tell(1)>Tab 1</button><button onclick=tell(2)>Tab 2</button>";
    let named =
        |name: &str| json!(json!({ "actions": [{ "type": "click", "mark": name }] }).to_string());
    let steps = [
        "tab Inbox",
        "button Delete",
        "button Order 12",
        "button Tab",
    ]
    .map(named);
    assert_eq!(run(page, steps).await.told, ["inbox"]);
}
