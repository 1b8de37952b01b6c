//! A restart that has not been finished.
//!
//! A restart takes its rows' earlier runs out of the batch before any row begins, so whatever the
//! store then has of those rows is of the new round. Until that round ends, a file lists their
//! keys, and a further `--restart` goes on with them.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::plan::Item;
use crate::storage::runs::RunStore;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Round {
    list: PathBuf,
    /// The keys of the rows that a restart has reached. Some may be of another job on the file.
    restarted: BTreeSet<String>,
}

impl Round {
    pub(super) fn of(batch_file: &Path) -> Result<Self> {
        let whole_path = batch_file.canonicalize().unwrap_or(batch_file.into());
        let name = Sha256::digest(whole_path.to_string_lossy().as_bytes());
        let list = Env::load()?.home()?.join(format!("restarts/{name:x}"));
        let restarted = match std::fs::read_to_string(&list) {
            Ok(text) => text.lines().map(String::from).collect(),
            Err(why) if why.kind() == ErrorKind::NotFound => BTreeSet::new(),
            Err(why) => return Err(Error::file(&list)(why)),
        };
        Ok(Self { list, restarted })
    }

    pub(super) fn is_open_for(&self, items: &[Item]) -> bool {
        items.iter().any(|item| self.restarted.contains(&item.key))
    }

    /// Starts anew the rows that the round does not have yet. The list is written last: if it is
    /// lost, no row has begun, and all of this is safe to do again.
    pub(super) fn restart(&mut self, items: &[Item], store: &RunStore) -> Result<()> {
        let keys = items.iter().map(|item| item.key.clone());
        let new: Vec<_> = keys.filter(|key| !self.restarted.contains(key)).collect();
        if new.is_empty() {
            return Ok(());
        }
        store.unfile(&new)?;
        self.restarted.extend(new);
        self.save()
    }

    pub(super) fn end(mut self, items: &[Item]) -> Result<()> {
        if !self.is_open_for(items) {
            return Ok(());
        }
        for item in items {
            self.restarted.remove(&item.key);
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        if self.restarted.is_empty() {
            return std::fs::remove_file(&self.list).map_err(Error::file(&self.list));
        }
        os::private_folder(os::folder_of(&self.list))?;
        let lines: String = self.restarted.iter().flat_map(|key| [key, "\n"]).collect();
        os::write_atomically(&self.list, lines.as_bytes())
    }
}
