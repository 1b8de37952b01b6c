//! What runs with a profile have learned of how its sites work.
//!
//! Each profile has a file of its own, in which the notes are filed by origin. A file that cannot be
//! read is never overwritten.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::file::{LoginFile, lock_beside};
use crate::sys::env::Env;
use crate::sys::{blocking, os};
use crate::types::address;
use crate::types::error::{Error, Result};

const VERSION: u64 = 1;
const MOST_PER_SITE: usize = 60;
const LONGEST_NOTE: usize = 1200;
/// How many characters of notes a prompt gets.
const ROOM_IN_PROMPT: usize = 3000;

/// The notes of each origin, the oldest first.
pub type NotesBySite = BTreeMap<String, Vec<String>>;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    sites: NotesBySite,
}

/// A profile's notes, as they were when a run began.
pub(crate) struct SiteNotes {
    file: PathBuf,
    sites: NotesBySite,
}

fn file_of(profile: &str, env: &Env) -> Result<PathBuf> {
    // It checks the name.
    LoginFile::profile(profile, env)?;
    Ok(env.home()?.join("notes").join(format!("{profile}.json")))
}

/// None for a page of no site, such as a file.
fn origin_of(url: &str) -> Option<String> {
    let origin = Url::parse(url).ok()?.origin();
    origin.is_tuple().then(|| origin.ascii_serialization())
}

fn is_newer(stored: &Value) -> bool {
    stored["version"]
        .as_u64()
        .is_some_and(|version| version > VERSION)
}

fn read(file: &Path) -> Result<NotesBySite> {
    if !file.exists() {
        return Ok(NotesBySite::new());
    }
    let unusable = |why: &str| Error::Input(format!("the notes in {} {why}", file.display()));
    let stored: Value = serde_json::from_str(&os::read_text(file)?).unwrap_or_default();
    if is_newer(&stored) {
        return Err(unusable("were written by a newer browse-url: upgrade"));
    }
    let stored = Stored::deserialize(stored);
    let stored = stored.map_err(|_| {
        unusable("cannot be read: `browse-url profile notes NAME --delete` removes them")
    })?;
    Ok(stored.sites)
}

/// Runs of one profile may end at once, so each changes what the file holds at that moment.
fn change(file: &Path, edit: impl FnOnce(&mut NotesBySite)) -> Result<()> {
    os::private_folder(os::folder_of(file))?;
    let _lock = lock_beside(file)?;
    let mut sites = read(file)?;
    edit(&mut sites);
    let stored = serde_json::json!(Stored {
        version: VERSION,
        sites
    });
    os::write_atomically(file, format!("{stored:#}\n").as_bytes())
}

/// The beginnings of its longer words, so that `labels` meets `label`.
fn stems(text: &str) -> BTreeSet<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.chars().count() > 3);
    words
        .map(|word| word.to_lowercase().chars().take(5).collect())
        .collect()
}

impl SiteNotes {
    pub(crate) fn load(profile: &str, env: &Env) -> Result<Self> {
        let file = file_of(profile, env)?;
        Ok(Self {
            sites: read(&file)?,
            file,
        })
    }

    /// Those of this page's site that share the most words with the task, and then the newest.
    pub(crate) fn fitting(&self, url: &str, task: &str) -> Vec<&str> {
        let of_site = origin_of(url).and_then(|origin| self.sites.get(&origin));
        let mut notes: Vec<_> = of_site
            .into_iter()
            .flatten()
            .rev()
            .map(String::as_str)
            .collect();
        let wanted = stems(task);
        notes.sort_by_cached_key(|note| {
            std::cmp::Reverse(stems(note).intersection(&wanted).count())
        });
        let mut room = ROOM_IN_PROMPT;
        notes.retain(|note| {
            let left = room.checked_sub(note.chars().count());
            room = left.unwrap_or(room);
            left.is_some()
        });
        notes
    }

    /// Files them under this page's site, whose oldest notes make room.
    pub(crate) async fn add(&self, url: &str, mut notes: Vec<String>) -> Result<()> {
        notes.retain(|note| (1..=LONGEST_NOTE).contains(&note.chars().count()));
        let Some(origin) = origin_of(url).filter(|_| !notes.is_empty()) else {
            return Ok(());
        };
        let add = |sites: &mut NotesBySite| {
            let known = sites.entry(origin).or_default();
            for note in notes {
                known.retain(|old| *old != note);
                known.push(note);
            }
            known.drain(..known.len().saturating_sub(MOST_PER_SITE));
        };
        let file = self.file.clone();
        blocking(move || change(&file, add)).await
    }
}

fn origin_named(site: &str) -> Result<String> {
    let origin = origin_of(address::start(site)?.as_str());
    origin.ok_or_else(|| Error::Input("--site needs an http or https address".into()))
}

/// Those of one site, or of all.
pub fn list_notes(profile: &str, site: Option<&str>) -> Result<NotesBySite> {
    let mut sites = read(&file_of(profile, &Env::load()?)?)?;
    if let Some(origin) = site.map(origin_named).transpose()? {
        sites.retain(|known, _| *known == origin);
    }
    Ok(sites)
}

/// Those of one site, or the whole file, even a damaged one, but not a newer version's.
pub fn delete_notes(profile: &str, site: Option<&str>) -> Result<()> {
    let file = file_of(profile, &Env::load()?)?;
    if !file.exists() {
        return Ok(());
    }
    if let Some(origin) = site.map(origin_named).transpose()? {
        return change(&file, |sites| drop(sites.remove(&origin)));
    }
    let bytes = std::fs::read(&file).map_err(Error::file(&file))?;
    if is_newer(&serde_json::from_slice(&bytes).unwrap_or_default()) {
        return read(&file).map(drop);
    }
    std::fs::remove_file(&file).map_err(Error::file(&file))
}
