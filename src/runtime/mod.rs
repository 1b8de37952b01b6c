//! A browser with its login and its limits, and the one way to perform an action in it.
//!
//! Agents, people, replays and named sessions all act through [`perform`], so that each action
//! is journalled before it is done. Nothing here asks a model.

pub(crate) mod browser_session;
pub(crate) mod code;
pub(crate) mod human;
mod passwords;
pub(crate) mod perform;
mod resumed;
pub(crate) mod storage_state;
