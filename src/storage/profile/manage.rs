//! Listing, importing, exporting and deleting profiles.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::file::{LoginFile, profiles_folder};
use super::state::StorageState;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};

/// A profile, without any of its values.
#[derive(Serialize)]
pub struct ProfileSummary {
    /// As `--profile` takes it.
    pub name: String,
    /// How many have not expired.
    pub cookies: usize,
    /// The hosts that it has cookies or storage for.
    pub sites: BTreeSet<String>,
    /// Why it cannot be read.
    pub error: Option<String>,
}

fn existing(name: &str, env: &Env) -> Result<LoginFile> {
    let missing = || {
        Error::Input(format!(
            "there is no profile {name}: `browse-url profile list` shows those that exist"
        ))
    };
    Some(LoginFile::profile(name, env)?)
        .filter(|store| store.path.exists())
        .ok_or_else(missing)
}

/// In the order of their names.
pub fn list_profiles() -> Result<Vec<ProfileSummary>> {
    let env = Env::load()?;
    let files = std::fs::read_dir(profiles_folder(&env)?)
        .into_iter()
        .flatten()
        .flatten();
    let names: BTreeSet<_> = files
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
        .collect();
    let summary = |name: String| {
        let read = LoginFile::profile(&name, &env).and_then(|store| store.read());
        let (state, error) = read.map_or_else(
            |why| (StorageState::default(), Some(why.to_string())),
            |document| (document.contents().state, None),
        );
        let cookies: Vec<_> = state
            .cookies
            .values()
            .filter(|cookie| !cookie.has_expired())
            .collect();
        let origins = state
            .origins
            .keys()
            .filter_map(|origin| Some(url::Url::parse(origin).ok()?.host_str()?.to_owned()));
        let sites = cookies
            .iter()
            .map(|cookie| cookie.domain.trim_start_matches('.').to_owned())
            .chain(origins)
            .collect();
        ProfileSummary {
            name,
            cookies: cookies.len(),
            sites,
            error,
        }
    };
    Ok(names.into_iter().map(summary).collect())
}

/// Adds a file's cookies and storage to a profile. Returns how many cookies were imported, had expired and were rejected.
pub fn import_profile(name: &str, file: &Path, site: Option<&str>) -> Result<[usize; 3]> {
    let store = LoginFile::profile(name, &Env::load()?)?;
    let site = site.map(crate::types::address::start).transpose()?;
    file.metadata().map_err(Error::file(file))?;
    let mut contents = LoginFile::users(file, site.as_ref()).read()?.contents();
    let all = contents.state.cookies.len();
    if contents.state == StorageState::default() {
        return Err(Error::Input(format!(
            "{} holds no usable cookie: export it again",
            file.display()
        )));
    }
    contents
        .state
        .cookies
        .retain(|_, cookie| !cookie.has_expired());
    store.load()?;
    store.save(
        &contents.state.changes_since(&StorageState::default()),
        true,
    )?;
    Ok([
        contents.state.cookies.len(),
        all - contents.state.cookies.len(),
        contents.rejected,
    ])
}

/// Writes a profile to a new file in Playwright's format, not encrypted.
pub fn export_profile(name: &str, file: &Path) -> Result<()> {
    let mut state: serde_json::Value =
        serde_json::from_slice(&existing(name, &Env::load()?)?.read()?.render())
            .unwrap_or_default();
    if file.symlink_metadata().is_ok() {
        return Err(Error::Input(format!(
            "{} exists: name a new file",
            file.display()
        )));
    }
    state
        .as_object_mut()
        .map(|fields| fields.shift_remove("version"));
    os::write_whole(file, format!("{state:#}\n").as_bytes())
}

/// Removes its file, even one that cannot be read.
pub fn delete_profile(name: &str) -> Result<()> {
    let store = existing(name, &Env::load()?)?;
    std::fs::remove_file(&store.path).map_err(Error::file(&store.path))
}
