//! The MCP server: a tool for a whole job, and tools for the commands of a session.
//!
//! A client is held to the `ServerSettings` that the server was started with. On stdio, nothing but the
//! protocol is written to stdout.

mod bounded;
mod browsers;
mod content;
mod elicit;
mod serve;
mod server;
mod slots;

pub use serve::{serve_http, serve_stdio};
