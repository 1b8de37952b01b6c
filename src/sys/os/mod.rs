//! Everything that depends on the operating system.
//!
//! `unix` and `windows` offer the same names, and `facts` holds what differs only as data.

mod facts;
mod files;
mod output;
mod process;
mod reserve;
mod scratch;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use facts::SYSTEM;
pub(crate) use files::{folder_of, read_bytes, read_text_within, sweep_drafts};
pub use files::{free_name, private_folder, read_text};
pub use output::{OutputFile, is_stream, output_kind, write_atomically};
pub(crate) use process::{Process, free_port};
pub(crate) use reserve::Reserve;
pub(crate) use scratch::Scratch;
pub(crate) use system::folder_lock;
pub use system::private_file;
pub use system::process::{
    detach_from_terminal, end_process, ignores_hangup, interruption, is_root,
    survive_file_size_limit,
};
pub(crate) use system::process::{is_a_browser, protocol_pipes};
pub use system::socket::{Connection, Listener, connect};
