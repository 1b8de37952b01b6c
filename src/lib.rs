//! A browser agent that reports only what it observed.
//!
//! A planner writes subgoals; a web agent looks at marked screenshots and acts; code detects stalls
//! and has the plan revised.
//!
//! ```no_run
//! use browse_url::{Job, Status};
//!
//! # async fn example() -> Result<(), browse_url::Error> {
//! let job = Job::new("Which Rust version is the newest?", "https://www.rust-lang.org");
//! let outcome = job.max_steps(10).run().await?;
//! if outcome.status == Status::Done {
//!     println!("{}", outcome.answer.unwrap_or_default());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A [`Model`] of your own needs no key. This one reads the page's address, and says that all is
//! well when the planner asks.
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
//! let job = Job::new("Where are we?", "about:blank").custom_model(std::sync::Arc::new(Reader));
//! let outcome = job.run().await?;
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

mod agent;
#[doc(hidden)]
mod apps;
mod browser;
#[doc(hidden)]
pub mod internal;
mod llm;
mod media;
mod page;
mod policy;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod properties;
mod run;
#[doc(hidden)]
mod runtime;
mod storage;
#[doc(hidden)]
mod sys;
mod types;

pub use agent::{Call, VideoAnswer};
/// For implementing [`Model`].
pub use async_trait::async_trait;
pub use browser::{Backend, BrowserKind, BrowserOptions};
pub use llm::{Model, Reply, Request};
pub use run::job::{Canceller, Job, ask_video, browse_url};
pub use run::observation::{Observation, observe};
/// For [`Job::schema_of`].
pub use schemars;
pub use types::data::{Extraction, RowSource};
pub use types::error::{Error, ModelError, ModelErrorKind};
pub use types::event::{Cost, Event, Events, Phases, Subgoal};
pub use types::mark::{Mark, MarkSource};
pub use types::outcome::{Answer, Citation, Evidence, Outcome, Problem, Status};
pub use types::usage::{Tokens, Usage};
pub use types::vision::Vision;
pub use types::write::{HeldWrite, WriteDecision};
