//! A browser agent that reports only what it observed.
//!
//! A planner writes subgoals; a web agent looks at marked screenshots and acts; code detects stalls and has the plan revised.
//!
//! ```no_run
//! use browse_url::{Job, Status};
//!
//! # async fn example() -> Result<(), browse_url::Error> {
//! let outcome = Job::new("Which Rust version is the newest?", "https://www.rust-lang.org").max_steps(10).run().await?;
//! if outcome.status == Status::Done {
//!     println!("{}", outcome.answer.unwrap_or_default());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A [`Model`] of your own needs no key. This one reads the page's address, and says that all is well when the planner asks.
//!
//! ```
//! use browse_url::{Job, Model, ModelError, Reply, Request, Status, async_trait};
//! use serde_json::json;
//!
//! struct Reader;
//!
//! #[async_trait]
//! impl Model for Reader {
//!     async fn complete(&self, request: &Request) -> Result<Reply, ModelError> {
//!         let address = request.text.lines().find_map(|line| line.strip_prefix("URL: "));
//!         let reply = match request.schema_name.as_str() {
//!             "step" => json!({ "actions": [{ "type": "done", "answer": address }] }),
//!             _ => json!({ "subgoals": [{ "goal": "Read the address" }], "accept": true }),
//!         };
//!         Ok(Reply::new(reply.to_string()))
//!     }
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), browse_url::Error> {
//! let outcome = Job::new("Where are we?", "about:blank").custom_model(std::sync::Arc::new(Reader)).run().await?;
//! assert_eq!((outcome.status, outcome.answer.as_deref()), (Status::Done, Some("about:blank")));
//! # Ok(()) }
//! ```

#![warn(
    missing_docs,
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::print_stdout,
    clippy::print_stderr,
    clippy::panic
)]

mod action;
mod address;
mod agent;
#[doc(hidden)]
mod batch;
mod browser;
mod data;
mod deed;
mod document;
mod env;
mod error;
mod event;
#[doc(hidden)]
mod export;
mod fetch;
#[doc(hidden)]
pub mod internal;
mod job;
mod llm;
mod login;
mod marks;
#[doc(hidden)]
mod mcp;
mod observation;
#[doc(hidden)]
mod os;
mod outcome;
mod page;
#[doc(hidden)]
mod person;
mod policy;
mod profile;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod properties;
#[doc(hidden)]
mod recording;
#[doc(hidden)]
mod replay;
#[doc(hidden)]
mod report;
#[doc(hidden)]
mod session;
#[doc(hidden)]
mod store;
mod text;
mod usage;
mod vision;
mod visit;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use agent::{Call, VideoAnswer};
/// For implementing [`Model`].
pub use async_trait::async_trait;
pub use browser::{Backend, BrowserKind, BrowserOptions, Vision};
pub use data::Extraction;
pub use error::{Error, ModelError, ModelErrorKind};
pub use event::{Cost, Event, Events, Phases, Subgoal};
pub use job::{Canceller, Job, ask_video, browse_url};
pub use llm::{Model, Reply, Request};
pub use marks::{Mark, MarkSource};
pub use observation::{Observation, observe};
pub use outcome::{Answer, Citation, Evidence, Outcome, Problem, Status};
/// For [`Job::schema_of`].
pub use schemars;
pub use usage::{Tokens, Usage};

/// What our locks guard stays whole through a panic, so poisoning is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
