//! Listing, importing, exporting and deleting profiles.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::file::{LoginFile, OnConflict, profiles_folder};
use super::notes::delete_notes;
use super::state::StorageState;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::address;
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

/// In the order of their names.
pub fn list_profiles() -> Result<Vec<ProfileSummary>> {
    let env = Env::load()?;
    let names = profile_names(&profiles_folder(&env)?).into_iter();
    Ok(names.map(|name| summarize(name, &env)).collect())
}

fn profile_names(folder: &Path) -> BTreeSet<String> {
    let Ok(files) = std::fs::read_dir(folder) else {
        return BTreeSet::new();
    };
    files
        .flatten()
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
        .collect()
}

fn summarize(name: String, env: &Env) -> ProfileSummary {
    let document = LoginFile::profile(&name, env).and_then(|file| file.read());
    let (mut state, error) = match document {
        Ok(document) => (document.contents().state, None),
        Err(why) => (StorageState::default(), Some(why.to_string())),
    };
    state.remove_expired_cookies();
    let cookie_hosts = state
        .cookies
        .values()
        .map(|cookie| cookie.domain.trim_start_matches('.').to_owned());
    let storage_hosts = state
        .origins
        .keys()
        .filter_map(|origin| Some(Url::parse(origin).ok()?.host_str()?.to_owned()));
    ProfileSummary {
        name,
        cookies: state.cookies.len(),
        sites: cookie_hosts.chain(storage_hosts).collect(),
        error,
    }
}

/// Adds a file's cookies and storage to a profile.
///
/// Returns how many cookies were imported, had expired and were rejected.
pub fn import_profile(name: &str, file: &Path, site: Option<&str>) -> Result<[usize; 3]> {
    let profile = LoginFile::profile(name, &Env::load()?)?;
    let site = site.map(address::start).transpose()?;
    // A missing file would read as an empty one.
    file.metadata().map_err(Error::file(file))?;
    let document = LoginFile::cookie_file(file, site.as_ref()).read()?;
    let contents = document.contents();
    let mut state = contents.state;
    if state == StorageState::default() {
        return Err(Error::Input(format!(
            "{} holds no usable cookie: export it again",
            file.display()
        )));
    }
    let total = state.cookies.len();
    state.remove_expired_cookies();
    let imported = state.cookies.len();
    profile.read_or_create()?;
    profile.save(&state.as_additions(), OnConflict::Overwrite)?;
    Ok([imported, total - imported, contents.rejected])
}

/// Writes a profile to a new file in Playwright's format, not encrypted.
pub fn export_profile(name: &str, file: &Path) -> Result<()> {
    let document = existing_profile(name)?.read()?;
    let mut state: Value = serde_json::from_slice(&document.render()).unwrap_or_default();
    if file.symlink_metadata().is_ok() && !os::is_stream(file) {
        return Err(Error::Input(format!(
            "{} exists: name a new file",
            file.display()
        )));
    }
    if let Some(fields) = state.as_object_mut() {
        fields.shift_remove("version");
    }
    os::write_atomically(file, format!("{state:#}\n").as_bytes())
}

/// Removes its notes and its file, even one that is damaged or whose key is lost, but not a newer version's.
pub fn delete_profile(name: &str) -> Result<()> {
    let profile = existing_profile(name)?;
    profile.check_removable()?;
    delete_notes(name, None)?;
    std::fs::remove_file(&profile.path).map_err(Error::file(&profile.path))
}

fn existing_profile(name: &str) -> Result<LoginFile> {
    let profile = LoginFile::profile(name, &Env::load()?)?;
    if !profile.path.exists() {
        return Err(Error::Input(format!(
            "there is no profile {name}: `browse-url profile list` shows those that exist"
        )));
    }
    Ok(profile)
}
