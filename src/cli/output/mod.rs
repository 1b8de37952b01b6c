//! All that the command prints or writes, and its exit codes.
//!
//! Stdout holds only results. Progress, warnings and logs go to stderr.

pub mod bar;
pub mod event_stream;
pub mod exit;
pub mod failure;
pub mod files;
mod junit;
pub mod logging;
pub mod outcome;
pub mod print;
pub mod progress;
#[cfg(feature = "opentelemetry")]
mod spans;
pub mod terminal;
