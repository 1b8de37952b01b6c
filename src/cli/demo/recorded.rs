//! A stand-in for a model, which plays back `replies.json`.

use std::sync::atomic::{AtomicUsize, Ordering};

use browse_url::{Model, ModelError, ModelErrorKind, Reply, Request, async_trait};
use serde::Deserialize;
use serde_json::Value;

/// A reply names each mark by the start of its line in the listing, since numbers depend on the viewport.
#[derive(Deserialize)]
struct Turn {
    /// The kind of request that it answers.
    asked: String,
    /// What that request must hold, so that no reply claims what the browser did not show.
    shown: String,
    reply: Value,
}

pub struct Recorded {
    turns: Vec<Turn>,
    next: AtomicUsize,
}

impl Recorded {
    pub fn new(shop: &str) -> Self {
        Self {
            turns: serde_json::from_str(&include_str!("replies.json").replace("SHOP/", shop))
                .unwrap_or_default(),
            next: 0.into(),
        }
    }

    fn reply_to(&self, request: &Request) -> Option<Value> {
        let turn = self.turns.get(self.next.fetch_add(1, Ordering::Relaxed))?;
        let mut reply = (turn.asked == request.schema_name && request.text.contains(&turn.shown))
            .then(|| turn.reply.clone())?;
        let actions = reply
            .get_mut("actions")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        for mark in actions.filter_map(|action| action.get_mut("mark")) {
            let mut listed = request
                .text
                .lines()
                .filter_map(|line| line.strip_prefix('[')?.split_once("] "));
            let wanted = mark.as_str()?;
            *mark = listed
                .find(|(_, control)| control.starts_with(wanted))?
                .0
                .parse::<u32>()
                .ok()?
                .into();
        }
        Some(reply)
    }
}

#[async_trait]
impl Model for Recorded {
    async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
        let unfit = || {
            ModelError::new(
                ModelErrorKind::Other,
                "the recorded replies do not fit what the browser showed: use the default --viewport",
            )
        };
        self.reply_to(request)
            .map(|reply| Reply::new(reply.to_string()))
            .ok_or_else(unfit)
    }
}
