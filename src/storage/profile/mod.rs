//! The files that keep a login: profiles, the user's cookie files, and user-data folders.
//!
//! A file that cannot be read is never overwritten, and a newer version's is never deleted.

mod cipher;
pub(crate) mod file;
pub(crate) mod formats;
mod keyring;
pub(crate) mod manage;
pub(crate) mod notes;
pub(crate) mod state;
pub(crate) mod user_data_dir;

pub(crate) use cipher::is_of_another_version;
