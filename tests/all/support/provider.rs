//! A stand-in for a model's provider, in each wire format.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::{Ended, Machine, lacks, serve};

pub const KEY: &str = "sk-ant-api-c0ffee-c0ffee";

pub struct Sent {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
    /// The body as it came.
    pub text: String,
}

/// A status, headers and a body.
pub type Canned = (u16, &'static [(&'static str, &'static str)], Value);

/// One reply fits every request: a plan, a `done` and its acceptance.
pub fn success(path: &str) -> Value {
    let text = json!({
        "subgoals": ["Look"],
        "actions": [{ "type": "done", "answer": "Fine." }],
        "accept": true,
        "colour": "green",
    })
    .to_string();
    match path.rsplit('/').next().unwrap() {
        last if last == "messages" || last == "invoke" || last.ends_with(":rawPredict") => {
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

/// A provider's server, which keeps what it is sent.
pub struct Provider {
    pub url: String,
    sent: Arc<Mutex<Vec<Sent>>>,
}

impl Provider {
    /// It gives the canned answers first.
    pub async fn start(canned: Vec<Canned>) -> Self {
        let sent = Arc::new(Mutex::new(Vec::new()));
        let canned = Arc::new(Mutex::new(VecDeque::from(canned)));
        let log = sent.clone();
        let answer = move |uri: Uri, headers: HeaderMap, body: String| async move {
            log.lock().unwrap().push(Sent {
                path: uri.path().into(),
                headers,
                body: serde_json::from_str(&body).unwrap_or_default(),
                text: body,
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
        Self { url, sent }
    }

    /// What it was sent since the last call.
    pub fn sent(&self) -> Vec<Sent> {
        std::mem::take(&mut self.sent.lock().unwrap())
    }

    /// Runs a task. `{url}` in the flags is this server.
    pub async fn task(&self, machine: &Machine, flags: &str) -> Ended {
        let flags = flags.replace("{url}", &self.url);
        let ended = machine
            .run(&format!(
                "--task Look --start-url about:blank --json {flags}"
            ))
            .await;
        lacks(&format!("{}{}", ended.stdout, ended.stderr), "c0ffee");
        ended
    }
}

/// Runs a task against a server that gives the canned answers first. `{url}` in the flags and in
/// `.env` is that server.
pub async fn converse(
    flags: &str,
    env: &[(&'static str, &str)],
    canned: Vec<Canned>,
) -> (Ended, Vec<Sent>) {
    let provider = Provider::start(canned).await;
    let machine = Machine::new();
    let dotenv: String = env
        .iter()
        .map(|(name, value)| format!("{name}={}\n", value.replace("{url}", &provider.url)))
        .collect();
    machine.write(".env", dotenv);
    let machine = if env.iter().any(|(name, _)| *name == "OLLAMA_HOST") {
        machine.with("OLLAMA_HOST", "")
    } else {
        machine
    };
    (provider.task(&machine, flags).await, provider.sent())
}

pub fn error(status: u16, message: &str) -> Canned {
    (status, &[], json!({ "error": { "message": message } }))
}
