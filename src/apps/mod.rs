//! Further ways in and out: batches, named sessions, the MCP server, reports and test scripts.
//!
//! Each builds on a job or on a stored run, and none prints.

pub(crate) mod batch;
mod bearer;
pub(crate) mod export;
#[cfg(feature = "mcp")]
pub(crate) mod mcp;
pub(crate) mod report;
pub(crate) mod serve;
pub(crate) mod session;
