//! A browser that stays open between commands and needs no model.
//!
//! The `session` command and the MCP server both work through it. A client's JSON is parsed once,
//! in `command`; everything else matches on the result.

mod capture;
mod command;
mod live;
mod named;
mod notices;
mod reply;
mod saved;
mod server_settings;
mod storage;
mod wire;

pub use command::{Arguments, Group};
#[cfg(feature = "mcp")]
pub(crate) use named::Closing;
pub use named::NamedSession;
pub use reply::Reply;
pub use saved::{SavedSession, check_name, delete_runs, idle_limit};
pub use server_settings::{ServerSettings, Trust};
