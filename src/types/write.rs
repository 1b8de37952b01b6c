//! A request that would change a site, as a person is asked about it.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;

use crate::types::text::quote;

/// A write that has not left the browser. Secrets in it are masked, and all its texts are a page's.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HeldWrite {
    /// The address of the page.
    pub page: String,
    /// The action that caused it, in words.
    pub action: String,
    /// The HTTP method, or `SEND` for a message over a WebSocket.
    pub method: String,
    /// Where it goes.
    pub url: String,
    /// The names and values in its body. A long value is cut, and so is a long list.
    pub fields: Vec<(String, String)>,
}

/// What a person says to a [`HeldWrite`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteDecision {
    /// It is sent, with the further writes of the same action.
    Approve,
    /// The same, and so is each later write with this method to this path, whatever its ids.
    ApproveKind,
    /// It is not sent. The agent is told these words, if there are any.
    Refuse(String),
    /// Nobody is there. It is not sent, and the run ends as [`NeedsInput`](crate::Status::NeedsInput).
    NoAnswer,
}

pub(crate) type Approver =
    Arc<dyn Fn(HeldWrite) -> BoxFuture<'static, WriteDecision> + Send + Sync>;

impl fmt::Display for HeldWrite {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "On {}", self.page)?;
        write!(
            out,
            "{} would send {} {}",
            self.action, self.method, self.url
        )?;
        for (name, value) in &self.fields {
            write!(out, "\n  {} = {}", quote(name), quote(value))?;
        }
        Ok(())
    }
}
