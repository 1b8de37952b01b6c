//! A file that keeps a login. Each save merges one run's changes into what the file holds at that moment.

use std::fs::File;
use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use url::Url;

use super::cipher::{Cipher, KEY_VARIABLE};
use super::formats::{Contents, Document};
use super::state::Change;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

const LARGEST: u64 = 256 << 20;
const LONGEST_NAME: usize = 64;
const LOCK_WAIT: Duration = Duration::from_secs(10);

pub(crate) struct LoginFile {
    pub path: PathBuf,
    /// Our own files have an envelope; the user's keep their format.
    cipher: Option<Cipher>,
    site: Option<Url>,
}

pub(crate) fn profiles_folder(env: &Env) -> Result<PathBuf> {
    Ok(env.home()?.join("profiles"))
}

impl LoginFile {
    pub(crate) fn profile(name: &str, env: &Env) -> Result<Self> {
        let plain = name
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.@+".contains(c))
            && name.starts_with(char::is_alphanumeric);
        if !plain || name.chars().count() > LONGEST_NAME || name.len() > 200 {
            return Err(Error::Input(format!(
                "{name:?} cannot name a profile: use up to {LONGEST_NAME} letters, digits, dots, - and _"
            )));
        }
        Ok(Self::own(
            profiles_folder(env)?.join(format!("{name}.json")),
            env,
        ))
    }

    pub(crate) fn own(path: PathBuf, env: &Env) -> Self {
        Self {
            path,
            cipher: Some(Cipher::new(env.exact(KEY_VARIABLE))),
            site: None,
        }
    }

    /// A cookie file of the user's. `site` owns its cookies that name no domain.
    pub(crate) fn users(path: &Path, site: Option<&Url>) -> Self {
        Self {
            path: path.into(),
            cipher: None,
            site: site.cloned(),
        }
    }

    fn refuse(&self, why: impl std::fmt::Display) -> Error {
        Error::Input(format!(
            "{} cannot be used, and was left as it is: {why}",
            self.path.display()
        ))
    }

    /// A file that is not there is an empty one.
    pub(crate) fn read(&self) -> Result<Document> {
        let mut bytes = Vec::new();
        match self.path.metadata() {
            Err(why) if why.kind() == io::ErrorKind::NotFound => {}
            Ok(file) if !file.is_file() || file.len() > LARGEST => {
                return Err(self.refuse("it must be a file of at most 256 MB"));
            }
            _ => drop(
                File::open(&self.path)
                    .and_then(|mut file| file.read_to_end(&mut bytes))
                    .map_err(|why| self.refuse(why))?,
            ),
        }
        let bytes = match &self.cipher {
            Some(cipher) => cipher.open(bytes).map_err(|why| self.refuse(why))?,
            None => bytes,
        };
        Document::parse(&bytes, self.site.as_ref()).map_err(|why| self.refuse(why))
    }

    /// Reads the file, and makes it if it is not there, so that a place that cannot be written to is known at once.
    pub(crate) fn load(&self) -> Result<Contents> {
        let contents = self.read()?.contents();
        if !self.path.exists() {
            os::private_folder(os::folder_of(&self.path))?;
            self.save(&[], false)?;
        }
        Ok(contents)
    }

    /// The lock is on the folder, since the file is replaced. The system drops it when its holder ends, so none is ever stale.
    fn lock(&self) -> Result<File> {
        let real = self
            .path
            .canonicalize()
            .ok()
            .and_then(|file| Some(file.parent()?.to_owned()))
            .unwrap_or(os::folder_of(&self.path).into());
        let folder = os::folder_lock(&real).map_err(Error::file(&real))?;
        let began = Instant::now();
        while matches!(folder.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            if began.elapsed() > LOCK_WAIT {
                return Err(self.refuse("another program keeps its folder locked"));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(folder)
    }

    /// What another run has changed meanwhile stands, unless we `insist`. False if the format has no place for a change.
    pub(crate) fn save(&self, changes: &[Change], insist: bool) -> Result<bool> {
        let _lock = self.lock()?;
        let mut document = self.read()?;
        let before = document.render();
        let held = document.contents().state;
        let removes = |change: &Change| {
            matches!(
                change,
                Change::Cookie { now: None, .. } | Change::Item { now: None, .. }
            )
        };
        let fit = document.apply(
            &changes
                .iter()
                .filter(|change| !held.conflicts_with(change) || (insist && !removes(change)))
                .collect::<Vec<_>>(),
        );
        let after = document.render();
        if after != before || !self.path.exists() {
            let bytes = self
                .cipher
                .as_ref()
                .map_or(Ok(after.clone()), |cipher| cipher.seal(&after))
                .map_err(|why| self.refuse(why))?;
            os::sweep_drafts(os::folder_of(&self.path));
            os::write_whole(&self.path, &bytes)?;
        }
        Ok(fit)
    }
}
