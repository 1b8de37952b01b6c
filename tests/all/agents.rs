//! The loop: when the planner is called, and how a run ends.

use std::time::Duration;

use browse_url::{Evidence, Job, Status};
use serde_json::{Value, json};

use crate::support::*;

const COUNTER: &str = r#"<p id=p>Page 0</p><button
    onclick="p.textContent = 'Page ' + ++n">Next</button><script>let n = 0</script>"#;

fn noted(mut action: Value) -> Value {
    action["notes"] = "Kettle: 24.50".into();
    action
}

#[tokio::test]
async fn a_run_that_goes_well_plans_once_and_its_requests_do_not_grow() {
    let run = Site::new(COUNTER)
        .await
        .run_with(vec![click("Next"); 30], |job| job.max_steps(40))
        .await;
    run.did(&[]);
    assert_eq!(run.script.asked("plan").len(), 1);
    assert_eq!(run.script.asked("revision").len(), 0);
    assert_eq!(run.script.asked("check").len(), 1);
    let requests = run.script.requests.lock().unwrap();
    assert!(
        requests[30].text.len() <= requests[26].text.len() + 30,
        "{}",
        requests[30].text
    );
    for request in &requests[1..31] {
        assert_eq!(request.system, requests[1].system);
        assert!(request.image.is_some());
    }
    let usage = run.outcome.usage;
    assert_eq!(usage.planner.total(), 220);
    assert_eq!(usage.web_agent.total(), 3410);
    assert_eq!(usage.total.total(), 3630);
}

#[tokio::test]
async fn a_dead_button_beside_a_clock_ends_as_stalled_with_the_notes() {
    let html = "<button>Next</button><p id=c></p>\
        <script>setInterval(() => c.textContent = 'Up ' + Date.now(), 10)</script>";
    let run = Site::new(html)
        .await
        .run_with(vec![noted(click("Next")); 60], |job| job.max_steps(60))
        .await;
    assert_eq!(run.outcome.status, Status::Stalled);
    assert_eq!(run.outcome.replans, 5);
    assert_eq!(run.outcome.answer.as_deref(), Some("Kettle: 24.50"));
    has(
        &run.script.asked("revision")[0],
        "click button \"Next\" was tried 3 times",
    );
}

#[tokio::test]
async fn the_planner_decides_what_giving_up_means() {
    let site = Site::new("Closed").await;
    for (verdict, status) in [
        ("impossible", Status::GaveUp),
        ("needs_login", Status::NeedsLogin),
        ("needs_input", Status::NeedsInput),
    ] {
        let script = Script::new([bare("give_up")]).planner_says(
            "revision",
            json!({ "verdict": verdict, "reason": "Because." }),
        );
        let outcome = site.play(script, |job| job).await.outcome;
        assert_eq!(outcome.status, status);
        has(&outcome.error.unwrap().message, "Because.");
    }
    let twice = site.run([bare("give_up"), bare("give_up")]).await.outcome;
    assert_eq!(twice.status, Status::GaveUp);
    assert_eq!(twice.replans, 1);
}

#[tokio::test]
async fn an_answer_is_sent_back_a_bounded_number_of_times() {
    let site = Site::new("Shop").await;
    let rejected = |times| {
        (0..times).fold(Script::new([]), |script, _| {
            script.planner_says("check", json!({ "accept": false, "reason": "No price." }))
        })
    };
    let once = site.play(rejected(1), |job| job).await;
    assert_eq!(once.outcome.status, Status::Done);
    assert_eq!(once.outcome.steps, 2);
    has(
        &once.script.asked("step")[1],
        "SENT BACK by the planner: No price.",
    );
    let always = site.play(rejected(9), |job| job).await.outcome;
    assert_eq!(always.status, Status::CheckFailed);
    assert_eq!(always.steps, 3);
    assert_eq!(always.answer.as_deref(), Some("Finished."));
}

#[tokio::test]
async fn only_quotes_that_were_seen_on_their_page_are_verified() {
    let site = Site::new("<p>The kettle costs <a href=/b>24.50</a> today.")
        .await
        .page("/b", "Other words");
    let cite = |path, quote| json!({ "url": format!("{{origin}}{path}"), "quote": quote });
    let citations = [
        cite("/", "kettle costs 24.50 today"),
        cite("/", "kettle costs 24.60"),
        cite("/b", "kettle costs 24.50"),
    ];
    let done = json!({ "type": "done", "answer": "24.50", "citations": citations });
    let run = site.run([click("24.50"), done.clone(), done]).await;
    has(
        &run.script.asked("step")[2],
        "SENT BACK by code: - \"kettle costs 24.60\" NOT FOUND",
    );
    let verdicts: Vec<_> = run
        .outcome
        .citations
        .iter()
        .map(|citation| (citation.verified, citation.evidence))
        .collect();
    assert_eq!(
        verdicts,
        [
            (true, Evidence::Text),
            (false, Evidence::None),
            (false, Evidence::None)
        ]
    );
    has(
        &run.script.asked("check")[0],
        "\"kettle costs 24.60\" NOT FOUND",
    );
}

#[tokio::test]
async fn a_figure_is_in_a_source_or_derived_or_flagged() {
    let citations = [
        "Kettle 24.50",
        "Toaster 1,030",
        "(1,030 - 24.50) / 2 = 502.75",
    ]
    .map(|quote| json!({ "url": "{origin}", "quote": quote }));
    let answer =
        "1. Together 1054.5, and half the gap is 502.75.\n2. The toaster is 1030, with 37 left.";
    let done = json!({ "type": "done", "answer": answer, "citations": citations });
    let outcome = run("<p>Kettle 24.50<p>Toaster 1,030", [done]).await.outcome;
    let derived = outcome
        .citations
        .iter()
        .filter(|citation| citation.evidence == Evidence::Derived && citation.verified);
    let quotes: Vec<_> = derived.map(|citation| citation.quote.as_str()).collect();
    assert_eq!(
        quotes,
        ["(1,030 - 24.50) / 2 = 502.75", "1030 + 24.5 = 1054.5"]
    );
    assert_eq!(outcome.status, Status::Done);
    assert_eq!(outcome.unsupported_figures, ["37"]);
}

#[tokio::test]
async fn the_users_own_check_sends_the_run_back() {
    let site = Site::new("Shop").await;
    let guarded = |job: Job| {
        job.require("It names a currency").check(async |answer| {
            if answer.text.contains("EUR") {
                Ok(())
            } else {
                Err("Name the currency.".into())
            }
        })
    };
    let answers = ["Five", "Five EUR"].map(|answer| json!({ "type": "done", "answer": answer }));
    let mended = site.run_with(answers, guarded).await;
    assert_eq!(mended.outcome.status, Status::Done);
    assert_eq!(mended.outcome.answer.as_deref(), Some("Five EUR"));
    has(
        &mended.script.asked("step")[1],
        "SENT BACK by the user's check: Name the currency.",
    );
    has(
        &mended.script.asked("check")[0],
        "not accepted unless: It names a currency",
    );
    let never_mended = site.run_with([], guarded).await;
    assert_eq!(never_mended.outcome.status, Status::CheckFailed);
}

#[tokio::test]
async fn a_reply_stops_at_a_failure_at_a_new_page_and_before_an_unseen_done() {
    let site =
        Site::new(r#"<button onclick="tell('saved')">Save</button><a href="/?again">Again</a>"#)
            .await;
    let early = json!({ "type": "done", "answer": "A guess." });
    let run = site
        .run([
            json!([{ "type": "click", "mark": 77 }, click("Save")]),
            json!([click("Again"), click("Save")]),
            json!([click("Save"), early]),
        ])
        .await;
    has(&run.effects[0], "there is no mark 77");
    assert_eq!(run.told, ["saved"]);
    assert_eq!(run.outcome.answer.as_deref(), Some("Finished."));
    let last_request = &run.script.asked("step")[3];
    assert_eq!(last_request.matches("did not run").count(), 3);
}

#[tokio::test]
async fn broken_replies_are_told_back_and_cost_no_step() {
    let site = Site::new(COUNTER).await;
    let run = site
        .run([
            json!("Hmm."),
            json!(r#"{"actions": [{"type": "jump"}]}"#),
            json!("```json\n{actions: [{type: 'click', mark: '1'},]}\n```"),
        ])
        .await;
    has(&run.script.asked("step")[2], "unknown variant `jump`");
    assert_eq!(run.outcome.steps, 2);
    assert_eq!(run.effects.len(), 1);
    let hopeless = site.run(vec![json!("No."); 9]).await.outcome;
    assert_eq!(hopeless.status, Status::Failed);
    assert_eq!(hopeless.error.unwrap().kind, "model");
}

#[tokio::test]
async fn each_budget_ends_the_run_and_keeps_what_was_found() {
    let site = Site::new(COUNTER).await;
    type Budget = fn(Job) -> Job;
    let budgets: [(Budget, &str); 3] = [
        (|job| job.max_steps(2), "--max-steps"),
        (|job| job.token_budget(300), "--token-budget"),
        (|job| job.timeout(Duration::from_secs(20)), "--timeout"),
    ];
    for (budget, flag) in budgets {
        let steps = [
            noted(click("Next")),
            click("Next"),
            after_thinking(600_000, click("Next")),
        ];
        let outcome = site.run_with(steps, budget).await.outcome;
        assert_eq!(outcome.status, Status::OutOfBudget);
        assert_eq!(outcome.steps, 2);
        assert_eq!(outcome.answer.as_deref(), Some("Kettle: 24.50"));
        has(&outcome.error.unwrap().message, flag);
    }
}

#[tokio::test]
async fn a_run_can_be_spawned_and_cancelled_and_its_agents_can_have_different_models() {
    let web = Script::new([after_thinking(600_000, click("Next"))]);
    let planner = Script::new([]);
    let job = Site::new(COUNTER)
        .await
        .job(&web)
        .custom_planner_model(planner.clone())
        .screenshots(false);
    let canceller = job.canceller();
    let running = tokio::spawn(job.run());
    eventually("the web agent is asked", || !web.asked("step").is_empty()).await;
    canceller.cancel();
    assert_eq!(running.await.unwrap().unwrap().status, Status::Interrupted);
    assert_eq!(web.asked("plan").len(), 0);
    assert_eq!(planner.asked("plan").len(), 1);
    assert!(web.requests.lock().unwrap()[0].image.is_none());
}

#[tokio::test]
async fn prompts_can_be_replaced_and_a_missing_variable_fails() {
    let site = Site::new("{{task}}").await;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("plan.md"), "Plane auf Deutsch: {{page}}").unwrap();
    let run = site.run_with([], |job| job.prompts(folder.path())).await;
    let asked = run.script.asked("plan");
    assert!(
        asked[0].starts_with("Plane auf Deutsch: URL") && asked[0].ends_with("{{task}}"),
        "{asked:?}"
    );
    std::fs::write(folder.path().join("plan.md"), "{{tusk}}").unwrap();
    let job = site.job(&Script::new([])).prompts(folder.path());
    let error = job.run().await.unwrap_err();
    has(&error.to_string(), "plan.md uses {{tusk}}");
}

#[tokio::test]
async fn an_action_of_the_users_own_is_offered_checked_and_told_back() {
    let custom = |input| json!({ "type": "custom", "name": "stock", "input": input });
    let schema = json!({
        "type": "object",
        "properties": { "article": { "type": "string" } },
        "required": ["article"],
    });
    let stock = |call: browse_url::Call| async move {
        if call.input["article"] == "tea" {
            Ok(format!("7 on {}", call.url))
        } else {
            Err("unknown".into())
        }
    };
    let steps = [
        custom(r#"{"article": "tea"}"#),
        custom(r#"{"article": "jam"}"#),
        custom("{}"),
    ];
    let run = Site::new("Shop")
        .await
        .run_with(steps, |job| {
            job.action("stock", "Counts an article.", schema, stock)
        })
        .await;
    let expected = [
        "7 on http://127.0.0.1",
        "FAILED: unknown",
        "FAILED: the input does not fit",
    ];
    for (part, effect) in expected.iter().zip(&run.effects) {
        has(effect, part);
    }
    let request = run.script.requests.lock().unwrap()[3].clone();
    has(&request.schema.to_string(), r#""enum":["stock"]"#);
    for part in ["Counts an article.", "-> 7 on"] {
        has(&request.text, part);
    }
}

#[tokio::test]
async fn the_prompt_describes_the_actions_that_the_schema_offers() {
    let site = Site::new("A page").await;
    for screenshots in [true, false] {
        let run = site.run_with([], |job| job.screenshots(screenshots)).await;
        let request = run.script.requests.lock().unwrap()[1].clone();
        for (action, offered) in [("zoom", screenshots), ("run_code", true), ("custom", false)] {
            let in_prompt = request.system.contains(&format!("\n- {action}:"));
            let schema = request.schema.to_string();
            let in_schema = schema.contains(&format!("\"{action}\""));
            assert_eq!(in_prompt, offered, "{action}");
            assert_eq!(in_schema, offered, "{action}");
        }
    }
}
