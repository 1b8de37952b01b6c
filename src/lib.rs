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

#![warn(missing_docs, clippy::unwrap_used, clippy::expect_used, clippy::print_stdout, clippy::print_stderr, clippy::panic)]

mod action;
mod address;
mod agent;
mod browser;
mod env;
mod error;
mod event;
mod fetch;
#[doc(hidden)]
pub mod internal;
mod job;
mod llm;
mod login;
mod marks;
mod observation;
mod os;
mod outcome;
mod page;
mod policy;
mod profile;
mod text;
mod visit;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For implementing [`Model`].
pub use async_trait::async_trait;
pub use browser::{Backend, BrowserKind, BrowserOptions};
pub use error::Error;
pub use event::{Cost, Event, Events, Phases, Subgoal};
pub use job::{Canceller, Job, browse_url};
pub use llm::{Model, ModelError, ModelErrorKind, Reply, Request, Tokens};
pub use marks::{Mark, MarkSource};
pub use observation::{Observation, observe};
pub use outcome::{Citation, Evidence, Outcome, Problem, Status, Usage};

/// What our locks guard stays whole through a panic, so poisoning is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
