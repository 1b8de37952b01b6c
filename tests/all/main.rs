//! Black-box tests: real browsers against loopback servers, with scripted models. They prove
//! mechanics, never task success.

mod acting;
mod agents;
mod batches;
mod browsers;
mod command_line;
mod exporting;
mod extracting;
mod installing;
mod layout;
mod limits;
mod logging;
mod logins;
mod mcp;
mod providers;
mod reading;
mod replaying;
mod runs;
mod seeing;
mod sessions;
mod snapshots;
mod stepping_in;
mod support;
mod upgrading;
mod vision;
mod waiting;
mod widgets;
