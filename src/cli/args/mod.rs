//! From the words of the command line to a job.
//!
//! The clap types hold flags as they were typed, and parsing them has no effects. `resolve` is the
//! one place that reads the files that flags name and makes a `Job`.
//!
//! A doc comment on a clap type or field is `--help` text, so notes on those use `//`.

pub mod command_line;
pub mod config;
pub mod fields;
pub mod flags;
pub mod options;
pub mod page_action;
pub mod parse;
pub mod resolve;
pub mod session;
mod values;
