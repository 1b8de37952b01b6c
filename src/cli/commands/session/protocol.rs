//! What goes over a session's socket: on each connection, one line of JSON and one answer,
//! which `Reply` encodes.

use browse_url::internal::{Arguments, Group};
use serde::{Deserialize, Serialize};

use crate::cli::args::flags::Flags;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub group: Group,
    pub command: Arguments,
    /// Those of `open`.
    pub flags: Flags,
}
