//! Everything that depends on the operating system.
//!
//! `unix` and `windows` offer the same names, and `facts` holds what differs only as data.

mod facts;
mod files;
mod process;
mod scratch;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use facts::SYSTEM;
pub(crate) use files::{draft_in, folder_of, read_bytes, read_text_within, sweep_drafts};
pub use files::{free_name, output_kind, private_folder, read_text, write_atomically};
pub(crate) use process::{Process, free_port};
pub(crate) use scratch::Scratch;
pub(crate) use system::folder_lock;
pub use system::private_file;
pub use system::process::{detach_from_terminal, end_process, interruption, is_root};
pub(crate) use system::process::{is_a_browser, protocol_pipes};
pub use system::socket::{Connection, Listener, connect};
