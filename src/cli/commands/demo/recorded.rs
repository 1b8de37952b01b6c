//! A stand-in for a model, which plays back `replies.json`.

use std::sync::atomic::{AtomicUsize, Ordering};

use browse_url::{Model, ModelError, ModelErrorKind, Reply, Request, async_trait};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Turn {
    /// The kind of request that it answers.
    asked: String,
    /// What that request must hold, so that no reply claims what the browser did not show.
    shown: String,
    /// It names each mark by the start of its line in the listing, since numbers depend on the
    /// viewport.
    reply: Value,
}

pub struct RecordedModel {
    turns: Vec<Turn>,
    next: AtomicUsize,
}

impl RecordedModel {
    pub fn new(shop_url: &str) -> Self {
        let replies = include_str!("replies.json").replace("SHOP/", shop_url);
        Self {
            turns: serde_json::from_str(&replies).unwrap_or_default(),
            next: AtomicUsize::new(0),
        }
    }

    fn reply_to(&self, request: &Request) -> Option<Value> {
        let turn = self.turns.get(self.next.fetch_add(1, Ordering::Relaxed))?;
        if turn.asked != request.schema_name || !request.text.contains(&turn.shown) {
            return None;
        }
        let mut reply = turn.reply.clone();
        if let Some(Value::Array(actions)) = reply.get_mut("actions") {
            for mark in actions
                .iter_mut()
                .filter_map(|action| action.get_mut("mark"))
            {
                *mark = find_mark(&request.text, mark.as_str()?)?.into();
            }
        }
        Some(reply)
    }
}

/// Reads the listing as a model would: the number of the first control whose line starts so.
fn find_mark(listing: &str, start: &str) -> Option<u32> {
    let (number, _) = listing
        .lines()
        .filter_map(|line| line.strip_prefix('[')?.split_once("] "))
        .find(|(_, control)| control.starts_with(start))?;
    number.parse().ok()
}

#[async_trait]
impl Model for RecordedModel {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        match self.reply_to(request) {
            Some(reply) => Ok(Reply::new(reply.to_string())),
            None => Err(ModelError::new(
                ModelErrorKind::Other,
                "the recorded replies do not fit what the browser showed: \
                 use the default --viewport",
            )),
        }
    }
}
