//! What is kept on disk: runs, recordings, logins and output files.
//!
//! Every released format opens in every later version. `tests/stored/` holds a sample of each, so
//! a stored field that is renamed must keep its old name with `#[serde(rename)]`.

pub(crate) mod output;
pub(crate) mod profile;
#[doc(hidden)]
pub(crate) mod recording;
#[doc(hidden)]
pub(crate) mod runs;
