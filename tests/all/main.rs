//! Black-box tests: real browsers against loopback servers, with scripted models. They prove
//! mechanics, never task success.

mod acting;
mod agents;
mod batches;
mod browsers;
mod command_line;
mod controls;
mod editing;
mod enduring;
mod exporting;
mod extracting;
mod glancing;
mod installing;
mod keeping;
mod layout;
mod leaks;
mod limits;
mod logging;
mod logins;
mod mcp;
mod providers;
mod reading;
mod repeating;
mod replaying;
mod resuming;
mod runs;
mod seeing;
mod sessions;
mod snapshots;
mod stepping_in;
mod support;
mod telling;
mod upgrading;
mod vision;
mod waiting;
mod widgets;
