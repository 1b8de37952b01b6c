//! Each wire format against a loopback server that keeps what it is sent.

use serde_json::{Value, json};

use crate::support::provider::*;
use crate::support::*;

/// The web agent's request of a run that went well.
async fn step_request(flags: &str, env: &[(&'static str, &str)]) -> Sent {
    let (ended, mut sent) = converse(flags, env, vec![]).await;
    let usage = &ended.was(0, "").json()["usage"];
    assert_eq!(usage["web_agent"]["input_tokens"], 100);
    assert_eq!(usage["planner"]["output_tokens"], 14);
    let step = sent.remove(sent.len() - 2);
    for refused in ["temperature", "top_p", "tools", "stop", "n"] {
        assert!(step.body.get(refused).is_none());
    }
    step
}

/// The subset of JSON Schema that every provider's strict mode takes. Returns how many fields may
/// be null.
fn strict(schema: &Value) -> usize {
    let known = [
        "type",
        "properties",
        "required",
        "additionalProperties",
        "items",
        "enum",
        "anyOf",
    ];
    for key in schema.as_object().unwrap().keys() {
        assert!(known.contains(&key.as_str()), "{schema}");
    }
    let fields = schema["properties"].as_object();
    if let Some(fields) = fields {
        assert_eq!(schema["required"], json!(fields.keys().collect::<Vec<_>>()));
        assert_eq!(schema["additionalProperties"], false);
    }
    let inner = fields
        .into_iter()
        .flat_map(|fields| fields.values())
        .chain(schema.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten());
    inner.map(strict).sum::<usize>() + usize::from(schema["type"].is_array())
}

fn is_jpeg(data: &Value, prefix: &str) -> bool {
    data.as_str().unwrap().starts_with(&format!("{prefix}/9j/"))
}

#[tokio::test]
async fn anthropic_is_chosen_by_its_key_and_gets_a_cached_prefix() {
    let env = [("ANTHROPIC_API_KEY", KEY), ("ANTHROPIC_BASE_URL", "{url}")];
    let Sent {
        path,
        headers,
        body,
        ..
    } = step_request("", &env).await;
    assert_eq!(path, "/v1/messages");
    assert_eq!(headers["x-api-key"], KEY);
    assert_eq!(headers["anthropic-version"], "2026-10-21");
    assert_eq!(body["system"][0]["cache_control"]["type"], "ephemeral");
    let picture = &body["messages"][0]["content"][1]["source"]["data"];
    assert!(is_jpeg(picture, ""));
    assert!(body["max_tokens"].as_u64() >= Some(8000));
    assert!(strict(&body["output_config"]["format"]["schema"]) < 16);
}

#[tokio::test]
async fn responses_are_not_stored() {
    let Sent {
        path,
        headers,
        body,
        ..
    } = step_request(
        "--model responses/gpt --base-url {url}/v1",
        &[("OPENAI_API_KEY", KEY)],
    )
    .await;
    assert_eq!(path, "/v1/responses");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(body["store"], false);
    assert_eq!(body["text"]["format"]["strict"], true);
    assert_eq!(body["model"], "gpt");
    let picture = &body["input"][0]["content"][1]["image_url"];
    assert!(is_jpeg(picture, "data:image/jpeg;base64,"));
    strict(&body["text"]["format"]["schema"]);
}

#[tokio::test]
async fn chat_completions_serves_the_named_providers_and_any_other() {
    for (flags, variable, path, model, limit) in [
        (
            "--model openai/m --base-url {url}/v1/",
            "OPENAI_API_KEY",
            "/v1/chat/completions",
            "m",
            "max_tokens",
        ),
        (
            "--model gemini/g --base-url {url}/v1beta/openai",
            "GEMINI_API_KEY",
            "/v1beta/openai/chat/completions",
            "g",
            "max_tokens",
        ),
        (
            "--model openrouter/v/m --base-url {url}/api/v1",
            "OPENROUTER_API_KEY",
            "/api/v1/chat/completions",
            "v/m",
            "max_tokens",
        ),
        (
            "--model azure/d --base-url {url}",
            "AZURE_OPENAI_API_KEY",
            "/openai/v1/chat/completions",
            "d",
            "max_completion_tokens",
        ),
    ] {
        let sent = step_request(flags, &[(variable, KEY)]).await;
        assert_eq!(sent.path, path);
        assert_eq!(sent.body["model"], model);
        assert!(sent.body[limit].is_u64());
        has(sent.headers["authorization"].to_str().unwrap(), KEY);
        let picture = &sent.body["messages"][1]["content"][1]["image_url"]["url"];
        assert!(is_jpeg(picture, "data:image/jpeg;base64,"));
        strict(&sent.body["response_format"]["json_schema"]["schema"]);
    }
}

#[tokio::test]
async fn a_running_ollama_is_found_and_given_room() {
    let Sent { path, body, .. } = step_request("", &[("OLLAMA_HOST", "{url}")]).await;
    assert_eq!(path, "/api/chat");
    assert_eq!(body["model"], "seer:8b");
    assert_eq!(body["stream"], false);
    assert_eq!(body["truncate"], false);
    assert!(body["options"]["num_ctx"].as_u64() > Some(16_000));
    assert!(is_jpeg(&body["messages"][1]["images"][0], ""));
    strict(&body["format"]);
}

#[tokio::test]
async fn each_lasting_failure_has_its_own_message_and_is_not_retried() {
    let fine = |body: Value| (200, &[][..], body);
    for (provider, canned, said) in [
        (
            "anthropic",
            error(401, &format!("invalid key {KEY}")),
            "set ANTHROPIC_API_KEY to a valid one",
        ),
        (
            "anthropic",
            fine(json!({ "content": [], "stop_reason": "refusal" })),
            "refused to answer",
        ),
        (
            "anthropic",
            fine(json!({ "content": [], "stop_reason": "max_tokens" })),
            "was cut off",
        ),
        (
            "responses",
            error(404, "no such model"),
            "does not know the model m",
        ),
        (
            "responses",
            (
                429,
                &[],
                json!({ "error": { "code": "insufficient_quota" } }),
            ),
            "out of credit",
        ),
        (
            "responses",
            fine(json!({
                "output": [
                    {
                        "type": "message",
                        "content": [{ "type": "refusal", "refusal": "No." }],
                    },
                ],
            })),
            "refused to answer (No.)",
        ),
        (
            "responses",
            fine(json!({
                "status": "incomplete",
                "incomplete_details": { "reason": "max_output_tokens" },
            })),
            "was cut off",
        ),
        (
            "openai",
            error(
                500,
                "image input is not supported - hint: provide the mmproj",
            ),
            "--no-screenshots",
        ),
        (
            "openai",
            fine(json!({ "choices": [{ "finish_reason": "length" }] })),
            "was cut off",
        ),
        (
            "openai",
            fine(json!({ "error": { "code": 402, "message": "no funds" } })),
            "out of credit",
        ),
        (
            "openai",
            (429, &[("retry-after", "7200")], json!({})),
            "a wait of 7200 s",
        ),
        (
            "ollama",
            (404, &[], json!({ "error": "model 'm' not found" })),
            "does not know the model m",
        ),
        (
            "ollama",
            fine(json!({ "message": { "content": "{" }, "done_reason": "length" })),
            "was cut off",
        ),
    ] {
        let flags = format!("--model {provider}/m --base-url {{url}}");
        let (ended, sent) = converse(&flags, &[("ANTHROPIC_API_KEY", KEY)], vec![canned]).await;
        let outcome = ended.was(3, said).json();
        assert_eq!(outcome["error"]["kind"], "model", "{said}");
        assert_eq!(sent.len(), 1, "{said}");
    }
}

#[tokio::test]
async fn passing_failures_are_retried_and_cost_no_step() {
    let canned = vec![
        (429, &[("retry-after", "0.3")][..], json!({})),
        (529, &[("retry-after-ms", "100")], json!({})),
        error(503, "loading"),
    ];
    let (ended, sent) = converse("--model openai/m --base-url {url}", &[], canned).await;
    ended.was(0, "trying again in 0.3 s");
    has(&ended.stderr, "trying again in 0.1 s");
    assert_eq!(sent.len(), 6);
    assert_eq!(ended.json()["steps"], 1);
}

#[tokio::test]
async fn a_server_that_rejects_schemas_is_asked_in_words() {
    let canned = vec![
        error(400, "response_format json_schema is not supported"),
        error(400, "use max_completion_tokens instead"),
    ];
    let (ended, sent) = converse(
        "--model openai/m --base-url {url} --no-screenshots",
        &[],
        canned,
    )
    .await;
    ended.was(0, "");
    let step = &sent[3].body;
    assert!(step.get("response_format").is_none());
    assert!(step["max_completion_tokens"].is_u64());
    assert!(step["messages"][1]["content"].is_string());
    has(
        step["messages"][0]["content"].as_str().unwrap(),
        "must fit this JSON Schema:\n{",
    );
}

#[tokio::test]
async fn rows_that_are_refused_a_schema_at_the_same_moment_all_ask_again() {
    let all_have_asked = std::sync::Arc::new(tokio::sync::Barrier::new(3));
    let answer = move |body: String| async move {
        if !body.contains("response_format") {
            return (
                axum::http::StatusCode::OK,
                success("completions").to_string(),
            );
        }
        all_have_asked.wait().await;
        (
            axum::http::StatusCode::BAD_REQUEST,
            "response_format is not supported".into(),
        )
    };
    let port = serve(axum::Router::new().fallback(answer)).await;
    let machine = Machine::new();
    machine.write(
        "rows.csv",
        "task,start_url\nA,about:blank\nB,about:blank\nC,about:blank\n",
    );
    let words = format!("batch rows.csv -j 3 --model openai/m --base-url http://127.0.0.1:{port}");
    machine.run(&words).await.was(0, "3 of 3 tasks are done");
}

#[tokio::test]
async fn the_output_limit_is_renamed_or_lowered_as_the_refusal_asks() {
    for (refusal, name, limit) in [
        (
            "Unsupported parameter: 'max_tokens'",
            "max_completion_tokens",
            16_000,
        ),
        (
            "'max_tokens' or 'max_completion_tokens' is too large",
            "max_tokens",
            4_000,
        ),
    ] {
        let (ended, sent) = converse(
            "--model openai/m --base-url {url}",
            &[],
            vec![error(400, refusal)],
        )
        .await;
        ended.was(0, "");
        assert_eq!(sent[1].body[name], limit);
    }
}

#[tokio::test]
async fn a_reply_that_misses_its_schema_is_resent_once_and_then_a_broken_reply() {
    let missed = json!({
        "content": [],
        "stop_reason": "schema_enforcement_failed",
        "usage": { "input_tokens": 1000, "output_tokens": 1 },
    });
    let flags = "--model anthropic/m --base-url {url}";
    let (ended, sent) = converse(flags, &[], vec![(200, &[], missed); 2]).await;
    let outcome = ended.was(0, "did not keep to its schema").json();
    assert_eq!(outcome["usage"]["input_tokens"], 2300);
    assert_eq!(sent[0].body, sent[1].body);
    has(&sent[2].text, "could not be used");
}

#[tokio::test]
async fn newer_gpt_models_cache_the_instructions_and_nothing_after_them() {
    let explicit = json!({ "mode": "explicit" });
    for (provider, list) in [("responses", "input"), ("azure", "messages")] {
        let flags = format!("--model {provider}/gpt-6.2-sol --base-url {{url}}");
        let body = step_request(&flags, &[("AZURE_OPENAI_API_KEY", KEY)])
            .await
            .body;
        assert_eq!(body["prompt_cache_options"], explicit);
        assert_eq!(
            body[list][0]["content"][0]["prompt_cache_breakpoint"],
            explicit
        );
        has(&body[list][0].to_string(), "You work a web browser");
    }
    let older = step_request("--model responses/gpt-5.5 --base-url {url}", &[]).await;
    lacks(&older.text, "prompt_cache");

    let refusal = error(400, "Unknown parameter: 'prompt_cache_options'");
    let (ended, sent) = converse(
        "--model responses/gpt-6-sol --base-url {url}",
        &[],
        vec![refusal],
    )
    .await;
    ended.was(0, "");
    lacks(&sent[1].text, "prompt_cache");
}

#[tokio::test]
async fn the_cause_that_a_provider_names_reaches_the_user() {
    let filtered =
        json!({ "choices": [{ "finish_reason": "content_filter: PROHIBITED_CONTENT" }] });
    let metadata =
        json!({ "provider_name": "Acme", "raw": r#"{"error":{"message":"region is closed"}}"# });
    let routed = json!({ "error": { "message": "Provider returned error", "metadata": metadata } });
    for (canned, said) in [
        (
            (200, &[][..], filtered),
            "a content filter stopped it: PROHIBITED_CONTENT",
        ),
        ((400, &[], routed), "Acme says: region is closed"),
    ] {
        let (ended, sent) =
            converse("--model openrouter/v/m --base-url {url}", &[], vec![canned]).await;
        ended.was(3, said);
        assert_eq!(sent.len(), 1);
    }
}

#[tokio::test]
async fn a_rate_limit_with_no_time_is_waited_out_with_a_line_that_says_so() {
    let (ended, _) = converse(
        "--model openai/m --base-url {url}",
        &[],
        vec![error(429, "slow down")],
    )
    .await;
    ended.was(0, "this rate limit is waited out for about 4 minutes");
}

#[tokio::test]
async fn a_key_that_is_not_anthropics_goes_as_a_key_and_a_token_as_a_bearer() {
    for (variable, is_key) in [("ANTHROPIC_API_KEY", true), ("ANTHROPIC_AUTH_TOKEN", false)] {
        let sent = step_request(
            "--model anthropic/m --base-url {url}",
            &[(variable, "c0ffee-c0ffee")],
        )
        .await;
        assert_eq!(sent.headers.contains_key("x-api-key"), is_key);
        assert_eq!(sent.headers["authorization"], "Bearer c0ffee-c0ffee");
    }
}

#[tokio::test]
async fn headers_go_to_the_models_server_and_nowhere_else() {
    let provider = Provider::start(vec![error(401, "bad gate-c0ffee")]).await;
    let machine = Machine::new().with("OPENAI_CUSTOM_HEADERS", "X-Team: blue\nX-Gate: old");
    let flags = "--model openai/m --base-url {url} --model-header 'X-Gate: Bearer gate-c0ffee'";
    provider.task(&machine, flags).await.was(3, "bad [key]");
    let headers = provider.sent().remove(0).headers;
    assert_eq!(headers["x-team"], "blue");
    assert_eq!(headers["x-gate"], "Bearer gate-c0ffee");
    machine
        .run("runs resume last")
        .await
        .was(2, "--model-header, which was not kept");

    machine.write(".env", format!("OPENAI_BASE_URL={}", provider.url));
    let ended = provider
        .task(&machine, "--model openai/m --model-header 'X-Gate: c0ffee'")
        .await;
    ended.was(2, "not sent to an address in .env");
    provider.task(&machine, "--model openai/m").await.was(0, "");
    assert!(!provider.sent()[0].headers.contains_key("x-team"));
}

#[tokio::test]
async fn requests_with_an_effort_fit_the_types_of_the_official_sdks() {
    let mut requests = Vec::new();
    for (model, format, effort_at) in [
        (
            "anthropic/claude-sonnet-5-6",
            "messages",
            "/output_config/effort",
        ),
        ("responses/gpt-6.2-sol", "responses", "/reasoning/effort"),
        ("responses/gpt-5.5", "responses", "/reasoning/effort"),
        ("azure/gpt-6.2-sol", "chat", "/reasoning_effort"),
        ("gemini/gemini-3.8-flash", "chat", "/reasoning_effort"),
        ("ollama/qwen3-vl", "ollama", "/think"),
    ] {
        let flags = format!("--model {model} --base-url {{url}} --reasoning-effort low");
        let (ended, sent) = converse(&flags, &[("AZURE_OPENAI_API_KEY", KEY)], vec![]).await;
        ended.was(0, "");
        assert_eq!(sent[1].body.pointer(effort_at).unwrap(), "low");
        requests.extend(sent.into_iter().map(|sent| json!([format, sent.body])));
    }
    let mut misspelt = requests[0].clone();
    misspelt[1]["system"][0]["cache_control"]["type"] = "lasting".into();
    requests.push(misspelt);
    let machine = Machine::new();
    machine.write("requests.json", json!(requests).to_string());
    let misfits = tool(
        &machine.path(""),
        "python {root}/tests/sdks.py misfits requests.json",
        &[],
    )
    .await;
    assert_eq!(misfits.trim(), "18 system");
}

#[tokio::test]
async fn an_effort_that_the_model_lacks_is_not_taken_for_a_refused_schema() {
    let refusal = error(400, "output_config.effort: max is not supported");
    let flags = "--model anthropic/m --base-url {url} --reasoning-effort max";
    let (ended, sent) = converse(flags, &[], vec![refusal]).await;
    ended.was(3, "choose another --reasoning-effort");
    assert_eq!(sent.len(), 1);
}

#[tokio::test]
async fn doctor_makes_one_call_with_a_picture_and_a_schema() {
    let says = |text| {
        (
            200,
            &[][..],
            json!({ "choices": [{ "message": { "content": text } }] }),
        )
    };
    for (canned, code, said) in [
        (
            vec![],
            0,
            "read a picture and kept to a schema (107 tokens, cost unknown)",
        ),
        (
            vec![error(401, "no")],
            1,
            "set OPENAI_API_KEY to a valid one",
        ),
        (vec![says("Hello")], 1, "did not keep to a schema"),
        (
            vec![says(r#"{"colour":"red"}"#)],
            0,
            "did not see the picture",
        ),
    ] {
        let provider = Provider::start(canned).await;
        let ended = Machine::new()
            .run(&format!(
                "doctor --model openai/m --base-url {}",
                provider.url
            ))
            .await;
        has(&ended.was(code, "").stdout, said);
        let sent = provider.sent();
        assert_eq!(sent.len(), 1);
        has(&sent[0].text, "data:image/jpeg");
        strict(&sent[0].body["response_format"]["json_schema"]["schema"]);
    }
}
