//! One module for each command. A command returns its exit code, or the error that ended it.

pub mod batch;
pub mod completions;
pub mod demo;
pub mod doctor;
mod driver;
pub mod interrupt;
pub mod login;
pub mod manual;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod observe;
pub mod profile;
pub mod replay;
pub mod run;
pub mod runs;
pub mod serve;
pub mod session;
pub mod setup;
mod token;
