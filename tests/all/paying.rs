//! What a run costs, and the budget of money.

use serde_json::{Value, json};

use crate::support::provider::*;
use crate::support::*;

/// Each call of the stand-in reads 100 tokens, 60 of them from the cache, and writes 7.
const CENT_A_CALL: &str = "--model openai/m --base-url {url} --price m=100/0";

fn with_usage(usage: Value) -> Value {
    let mut reply = success("completions");
    reply["usage"] = usage;
    reply
}

#[tokio::test]
async fn a_listed_model_is_priced_with_its_cache_reads_and_writes() {
    let provider = Provider::start(vec![]).await;
    let machine = Machine::new();
    let flags = "--model anthropic/claude-sonnet-5-6 --base-url {url} --report r.html";
    let ended = provider.task(&machine, flags).await;
    let usage = &ended.was(0, "321 tokens, $0.0005").json()["usage"];
    // 10 at $2, 60 read at $0.10, 30 written at $2.50, and 7 at $10.
    assert_eq!(usage["web_agent"]["cost_usd"], 0.000171);
    assert_eq!(usage["cost_usd"], 0.000513);
    has(&machine.read("r.html"), "<dt>Cost</dt><dd>$0.0005");

    let ended = provider
        .task(
            &machine,
            &format!("{flags} --price anthropic/claude-sonnet-5-6=1/0/0/0"),
        )
        .await;
    assert_eq!(ended.json()["usage"]["cost_usd"], 0.00003);
    provider
        .task(&machine, &format!("{flags} --price m=1,5"))
        .await
        .was(2, "write MODEL=INPUT/OUTPUT");
}

#[tokio::test]
async fn an_unknown_price_is_shown_as_unknown_and_keeps_no_budget() {
    let flags = "--model anthropic/claude-sonnet-5-60 --base-url {url}";
    let (ended, _) = converse(flags, &[], vec![]).await;
    assert_eq!(
        ended.was(0, "cost unknown").json()["usage"].get("cost_usd"),
        Some(&Value::Null)
    );
    let (ended, sent) = converse(&format!("{flags} --cost-budget 5"), &[], vec![]).await;
    assert_eq!(
        ended.was(1, "give it as --price").json()["status"],
        "out_of_budget"
    );
    assert_eq!(sent.len(), 1);
}

#[tokio::test]
async fn the_providers_own_figure_wins_and_a_failed_call_counts() {
    let mut cut_off = with_usage(json!({ "prompt_tokens": 5, "cost": 4.0 }));
    cut_off["choices"][0]["finish_reason"] = "length".into();
    let canned = vec![
        (
            200,
            &[][..],
            with_usage(json!({ "prompt_tokens": 5, "cost": 0.25 })),
        ),
        (
            200,
            &[("x-litellm-response-cost", "1.5")],
            success("completions"),
        ),
        (200, &[], cut_off),
    ];
    let (ended, _) = converse(CENT_A_CALL, &[], canned).await;
    assert_eq!(ended.was(3, "$5.75").json()["usage"]["cost_usd"], 5.75);
}

#[tokio::test]
async fn thinking_that_is_only_in_the_total_counts_as_output() {
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 607 });
    let (ended, _) = converse(
        "--model gemini/g --base-url {url}",
        &[],
        vec![(200, &[], with_usage(usage))],
    )
    .await;
    assert_eq!(
        ended.was(0, "").json()["usage"]["planner"]["output_tokens"],
        507 + 7
    );
}

#[tokio::test]
async fn a_budget_ends_a_run_which_goes_on_with_a_new_one() {
    let provider = Provider::start(vec![]).await;
    let machine = Machine::new();
    let ended = provider
        .task(&machine, &format!("{CENT_A_CALL} --cost-budget 0.01"))
        .await;
    assert_eq!(
        ended.was(1, "$0.0100 was spent of $0.0100").json()["status"],
        "out_of_budget"
    );
    let resumed = machine.run("runs resume last --json").await;
    assert_eq!(resumed.was(0, "").json()["usage"]["cost_usd"], 0.03);
}

#[tokio::test]
async fn a_batch_has_one_budget_for_all_its_rows_and_gives_its_total() {
    let provider = Provider::start(vec![]).await;
    let machine = Machine::new();
    machine.write(
        "rows.csv",
        "task,start_url\nA,about:blank\nB,about:blank\nC,about:blank\n",
    );
    let flags = CENT_A_CALL.replace("{url}", &provider.url);
    let ended = machine
        .run(&format!("batch rows.csv -j 1 --cost-budget 0.035 {flags}"))
        .await;
    ended.was(1, "1 of 3 tasks are done; 1 were not begun");
    has(&ended.stderr, "(428 tokens, $0.0400)");
    has(ended.stdout.lines().nth(1).unwrap(), "out_of_budget");
}
