//! Each wire format against a loopback server that keeps what it is sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "sk-ant-api-c0ffee-c0ffee";

struct Sent {
    path: String,
    headers: HeaderMap,
    body: Value,
}

/// A status, headers and a body.
type Canned = (u16, &'static [(&'static str, &'static str)], Value);

/// One reply fits every request: a plan, a `done` and its acceptance.
fn success(path: &str) -> Value {
    let text = json!({
        "subgoals": ["Look"],
        "actions": [{ "type": "done", "answer": "Fine." }],
        "accept": true,
    })
    .to_string();
    match path.rsplit('/').next().unwrap() {
        "messages" => {
            json!({
                "content": [
                    { "type": "thinking", "thinking": "" },
                    { "type": "text", "text": text },
                ],
                "stop_reason": "end_turn",
                "usage": {
                    "input_tokens": 10,
                    "cache_read_input_tokens": 60,
                    "cache_creation_input_tokens": 30,
                    "output_tokens": 7,
                },
            })
        }
        "responses" => json!({
            "status": "completed",
            "error": null,
            "output": [
                { "type": "reasoning" },
                { "type": "message", "content": [{ "type": "output_text", "text": text }] },
            ],
            "usage": {
                "input_tokens": 100,
                "output_tokens": 7,
                "input_tokens_details": { "cached_tokens": 60 },
            },
        }),
        "completions" => {
            json!({
                "choices": [{ "message": { "content": text }, "finish_reason": "stop" }],
                "usage": {
                    "prompt_tokens": 100,
                    "completion_tokens": 7,
                    "prompt_tokens_details": { "cached_tokens": 60 },
                },
            })
        }
        "tags" => json!({ "models": [{ "name": "seer:8b" }] }),
        "show" => json!({ "capabilities": ["completion", "vision"] }),
        _ => {
            json!({
                "message": { "content": text },
                "done_reason": "stop",
                "prompt_eval_count": 100,
                "eval_count": 7,
            })
        }
    }
}

/// Runs a task against a server that gives the canned answers first. `{url}` in the flags and the
/// environment is that server.
async fn converse(
    flags: &str,
    env: &[(&'static str, &str)],
    canned: Vec<Canned>,
) -> (Ended, Vec<Sent>) {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let canned = Arc::new(Mutex::new(VecDeque::from(canned)));
    let log = sent.clone();
    let answer = move |uri: Uri, headers: HeaderMap, body: String| async move {
        log.lock().unwrap().push(Sent {
            path: uri.path().into(),
            headers,
            body: serde_json::from_str(&body).unwrap_or_default(),
        });
        let next = canned.lock().unwrap().pop_front();
        let (status, headers, body) = next.unwrap_or((200, &[], success(uri.path())));
        let headers: HeaderMap = headers
            .iter()
            .map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()))
            .collect();
        let status = StatusCode::from_u16(status).unwrap();
        (status, headers, body.to_string()).into_response()
    };
    let url = format!(
        "http://127.0.0.1:{}",
        serve(axum::Router::new().fallback(answer)).await
    );
    let machine = Machine::new();
    let dotenv: String = env
        .iter()
        .map(|(name, value)| format!("{name}={}\n", value.replace("{url}", &url)))
        .collect();
    machine.write(".env", dotenv);
    let machine = if env.iter().any(|(name, _)| *name == "OLLAMA_HOST") {
        machine.with("OLLAMA_HOST", "")
    } else {
        machine
    };
    let ended = machine
        .run(&format!(
            "--task Look --start-url about:blank --json {}",
            flags.replace("{url}", &url)
        ))
        .await;
    lacks(&format!("{}{}", ended.stdout, ended.stderr), "c0ffee");
    (ended, std::mem::take(&mut sent.lock().unwrap()))
}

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

fn error(status: u16, message: &str) -> Canned {
    (status, &[], json!({ "error": { "message": message } }))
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
