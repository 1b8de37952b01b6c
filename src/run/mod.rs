//! A whole run, from its options to its outcome: by the agents, from a recording, or by a person.
//!
//! Flags, library calls, MCP calls and batch rows all become a [`job::Job`], and `Job::run` is the
//! one way from there to a run.

pub(crate) mod job;
pub(crate) mod login;
pub(crate) mod observation;
mod player;
#[doc(hidden)]
pub(crate) mod replay;
pub(crate) mod start;
pub(crate) mod trial;
