//! Asking a client's user about a held write, by elicitation.
//!
//! Up to the protocol of 2025-11-25 the server asks in a request of its own. From 2026-07-28 on it
//! answers the call with the question, and the call waits here until it is made again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ElicitRequest, ElicitRequestParams,
    InputRequest, InputRequiredResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use crate::sys::lock;
use crate::types::write::{Approver, HeldWrite, WriteDecision};

const LONGEST_PARKED: Duration = Duration::from_secs(3600);
/// The name of our one question among a result's.
const QUESTION: &str = "write";

type Question = (HeldWrite, oneshot::Sender<WriteDecision>);

/// A tool's call that is under way, which is cancelled when this is dropped.
pub(super) struct Call {
    work: JoinHandle<CallToolResult>,
    questions: mpsc::Receiver<Question>,
    cancel: CancellationToken,
    _cancel_on_drop: DropGuard,
}

impl Call {
    /// `start` gets what asks this call's client, and what cancels the call.
    pub(super) fn begin(
        start: impl FnOnce(Approver, CancellationToken) -> JoinHandle<CallToolResult>,
    ) -> Self {
        let (sender, questions) = mpsc::channel(1);
        let approver: Approver = Arc::new(move |write| {
            let sender = sender.clone();
            Box::pin(async move {
                let (answer, answered) = oneshot::channel();
                let _ = sender.send((write, answer)).await;
                answered.await.unwrap_or(WriteDecision::NoAnswer)
            })
        });
        let cancel = CancellationToken::new();
        Self {
            work: start(approver, cancel.clone()),
            questions,
            _cancel_on_drop: cancel.clone().drop_guard(),
            cancel,
        }
    }
}

/// The calls that wait for their clients to come back with an answer, by an id that only those know.
#[derive(Clone, Default)]
pub(super) struct Parked(Arc<Mutex<HashMap<String, ParkedCall>>>);

struct ParkedCall {
    call: Call,
    answer: oneshot::Sender<WriteDecision>,
}

impl Parked {
    /// The call that this request goes on with, if it is no new one.
    pub(super) fn resume(
        &self,
        request: &CallToolRequestParams,
    ) -> Result<Option<Call>, ErrorData> {
        let Some(id) = &request.request_state else {
            return Ok(None);
        };
        let ParkedCall { call, answer } = lock(&self.0)
            .remove(id)
            .ok_or_else(|| ErrorData::invalid_params("that question is no longer open", None))?;
        let response = request
            .input_responses
            .as_ref()
            .and_then(|all| all.get(QUESTION));
        let _ = answer.send(response.map_or(WriteDecision::NoAnswer, decision_in));
        Ok(Some(call))
    }

    /// Follows a call until it ends, or until it has to be parked.
    pub(super) async fn follow(
        &self,
        mut call: Call,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let can_elicit = context
            .client_capabilities()
            .is_some_and(|can| can.elicitation.is_some());
        let is_stateless = context
            .protocol_version()
            .is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
        loop {
            let (write, answer) = tokio::select! {
                result = &mut call.work => {
                    let broke_down = |why| ErrorData::internal_error(format!("the call broke down: {why}"), None);
                    return result.map(Into::into).map_err(broke_down);
                }
                () = context.ct.cancelled(), if !call.cancel.is_cancelled() => {
                    call.cancel.cancel();
                    continue;
                }
                Some(question) = call.questions.recv() => question,
            };
            // Dropping `answer` says that nobody is there.
            if !can_elicit {
                continue;
            }
            if is_stateless {
                let question = InputRequest::Elicitation(ElicitRequest::new(form(&write)?));
                let id = self.park(ParkedCall { call, answer });
                let result =
                    InputRequiredResult::new(Some([(QUESTION.into(), question)].into()), Some(id));
                return Ok(CallToolResponse::InputRequired(result));
            }
            let asking = context
                .peer
                .create_elicitation_with_timeout(form(&write)?, Some(LONGEST_PARKED));
            if let Some(Ok(response)) = context.ct.run_until_cancelled(asking).await {
                let _ = answer.send(decision_in(&json!(response)));
            }
        }
    }

    fn park(&self, call: ParkedCall) -> String {
        let id = Uuid::new_v4().to_string();
        lock(&self.0).insert(id.clone(), call);
        let (parked, expiring) = (self.clone(), id.clone());
        tokio::spawn(async move {
            tokio::time::sleep(LONGEST_PARKED).await;
            lock(&parked.0).remove(&expiring);
        });
        id
    }
}

fn form(write: &HeldWrite) -> Result<ElicitRequestParams, ErrorData> {
    let form = json!({
        "mode": "form",
        "message": format!("{write}\nSend it?"),
        "requestedSchema": {
            "type": "object",
            "properties": {
                "decision": {
                    "type": "string",
                    "description": "`always` also approves later writes of this kind",
                    "enum": ["refuse", "once", "always"],
                },
                "words": { "type": "string", "description": "For the agent, if you refuse" },
            },
            "required": ["decision"],
        },
    });
    serde_json::from_value(form).map_err(|why| ErrorData::internal_error(why.to_string(), None))
}

fn decision_in(response: &Value) -> WriteDecision {
    let content = &response["content"];
    match (response["action"].as_str(), content["decision"].as_str()) {
        (Some("accept"), Some("once")) => WriteDecision::Approve,
        (Some("accept"), Some("always")) => WriteDecision::ApproveKind,
        (Some("accept" | "decline"), _) => {
            WriteDecision::Refuse(content["words"].as_str().unwrap_or_default().into())
        }
        _ => WriteDecision::NoAnswer,
    }
}
