//! The files that a run may upload, and the folder that its downloads go to.
//!
//! Paths are compared with their links resolved, and a download never replaces a file.

mod draft;
mod log;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use self::draft::Draft;
use self::log::DownloadLog;
use crate::types::denial::Denial;
use crate::types::error::{Error, Result};

/// In bytes. Together they leave room for a copy's number within the 255 that file systems take.
const LONGEST_STEM: usize = 200;
const LONGEST_EXTENSION: usize = 16;
const LONGEST_SWEEP: Duration = Duration::from_secs(10);
const LONGEST_COPY: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(crate) struct Files {
    /// Files and folders, with links resolved.
    allowed: Vec<PathBuf>,
    download_dir: PathBuf,
    pub downloads: Vec<PathBuf>,
    pub log: DownloadLog,
}

impl Files {
    pub(crate) fn new(allowed: &[PathBuf], download_dir: &Path) -> Result<Self> {
        let resolve = |path: &PathBuf| {
            path.canonicalize()
                .map_err(|why| Error::Input(format!("--allow-file {}: {why}", path.display())))
        };
        let download_dir = std::path::absolute(download_dir).map_err(Error::file(download_dir))?;
        if let Some(file) = download_dir
            .ancestors()
            .find(|path| path.exists())
            .filter(|path| !path.is_dir())
        {
            return Err(Error::Input(format!(
                "downloads cannot be saved: {} is not a folder; give another --download-dir",
                file.display()
            )));
        }
        Ok(Self {
            allowed: allowed.iter().map(resolve).collect::<Result<_>>()?,
            download_dir,
            downloads: Vec::new(),
            log: DownloadLog::default(),
        })
    }

    pub(crate) fn allowed(&self) -> &[PathBuf] {
        &self.allowed
    }

    /// The file that a model named by its path or by its name alone.
    pub(crate) fn upload(&self, named: &str) -> Result<PathBuf, Denial> {
        self.find_allowed(named, Path::is_file)
    }

    /// The same, or a folder. A browser follows the links in one, so none may lead out of it.
    pub(crate) fn upload_or_folder(&self, named: &str) -> Result<PathBuf, Denial> {
        let is_closed_folder = |folder: &Path| {
            let stays_inside = |entry: Result<walkdir::DirEntry, _>| {
                let real = entry
                    .ok()
                    .and_then(|entry| entry.path().canonicalize().ok());
                real.is_some_and(|real| real.starts_with(folder))
            };
            folder.is_dir() && walkdir::WalkDir::new(folder).into_iter().all(stays_inside)
        };
        self.upload(named)
            .or_else(|_| self.find_allowed(named, is_closed_folder))
    }

    fn find_allowed(&self, named: &str, fits: impl Fn(&Path) -> bool) -> Result<PathBuf, Denial> {
        // The newest download comes first, since two may have had the same name.
        let known = || self.allowed.iter().chain(self.downloads.iter().rev());
        let by_name = known()
            .flat_map(|path| [path.join(named), path.clone()])
            .filter(|path| !named.is_empty() && path.ends_with(named));
        std::iter::once(PathBuf::from(named))
            .chain(by_name)
            .filter_map(|path| path.canonicalize().ok())
            .find(|path| known().any(|allowed| path.starts_with(allowed)) && fits(path))
            .ok_or(Denial::FileNotUploadable)
    }

    /// A file in the download folder, or one that may be uploaded.
    pub(crate) fn readable(&self, named: &str) -> Result<PathBuf, Denial> {
        if let Ok(file) = self.download_dir.join(named).canonicalize()
            && let Ok(folder) = self.download_dir.canonicalize()
            && file.is_file()
            && file.starts_with(folder)
        {
            return Ok(file);
        }
        self.upload(named).map_err(|_| Denial::FileNotReadable)
    }

    /// The download that a model named.
    pub(crate) fn download(&self, named: &str) -> Result<&Path, Denial> {
        if let Some(path) = self.downloads.iter().rfind(|path| path.ends_with(named)) {
            return Ok(path);
        }
        let names = self.downloads.iter().filter_map(|path| path.file_name());
        Err(Denial::NoSuchDownload {
            downloads: names.map(Into::into).collect(),
        })
    }

    /// Removes what killed runs have left in the download folder.
    pub(crate) async fn sweep_drafts(&self) {
        let folder = self.download_dir.clone();
        let sweeping = tokio::task::spawn_blocking(move || draft::sweep(&folder));
        let _ = tokio::time::timeout(LONGEST_SWEEP, sweeping).await;
    }

    /// Moves a finished download to the folder, under a safe name that no other file has.
    pub(crate) fn save_download(&mut self, staged: &Path, suggested: &str) -> io::Result<PathBuf> {
        let draft = Draft::of(staged, &self.download_dir, &CancellationToken::new())?;
        self.name_draft(draft, staged, suggested)
    }

    /// The same, with any copying done on another thread. If it is dropped, nothing has moved.
    pub(crate) async fn save_download_async(
        &mut self,
        staged: &Path,
        suggested: &str,
    ) -> io::Result<PathBuf> {
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        let source = staged.to_owned();
        let folder = self.download_dir.clone();
        let copying = tokio::task::spawn_blocking(move || Draft::of(&source, &folder, &cancel));
        let draft = tokio::time::timeout(LONGEST_COPY, copying).await???;
        self.name_draft(draft, staged, suggested)
    }

    fn name_draft(&mut self, draft: Draft, staged: &Path, suggested: &str) -> io::Result<PathBuf> {
        let folder = self.download_dir.canonicalize()?;
        let Draft(mut draft) = draft;
        let (stem, extension) = safe_name(suggested);
        for copy in 1.. {
            let path = folder.join(if copy == 1 {
                format!("{stem}{extension}")
            } else {
                format!("{stem} ({copy}){extension}")
            });
            match draft.persist_noclobber(&path) {
                Ok(_) => {
                    let _ = std::fs::remove_file(staged);
                    self.downloads.push(path.clone());
                    return Ok(path);
                }
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    draft = taken.file
                }
                Err(other) => return Err(other.error),
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

/// Such a character can make `gpj.exe` look like `exe.jpg`.
fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The stem and the extension of a name that is no path, no hidden file and no option.
fn safe_name(suggested: &str) -> (String, String) {
    let last = suggested.rsplit(['/', '\\']).next().unwrap_or_default();
    let options = sanitize_filename::Options {
        windows: true,
        truncate: false,
        replacement: "_",
    };
    let name = sanitize_filename::sanitize_with_options(last.replace(is_bidi_control, ""), options);
    let name = name.trim_start_matches(['.', '-', ' ']);
    let dot = name
        .rfind('.')
        .filter(|at| name.len() - at <= LONGEST_EXTENSION);
    let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
    let stem = &stem[..stem.floor_char_boundary(LONGEST_STEM)];
    (
        if stem.is_empty() { "download" } else { stem }.into(),
        extension.into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_the_folder() {
        let name = |suggested| <[String; 2]>::from(safe_name(suggested)).concat();
        assert_eq!(name("../../.bashrc"), "bashrc");
        assert_eq!(name("..\\a:b\n.txt"), "a_b_.txt");
        assert_eq!(name(""), "download");
        assert_eq!(name("gpj.\u{202e}exe"), "gpj.exe");
        assert_eq!(name(&format!("{}.csv", "é".repeat(300))).len(), 204);
    }

    #[test]
    fn a_link_does_not_lead_out_of_an_allowed_folder() {
        let root = tempfile::tempdir().unwrap();
        let open = root.path().join("open");
        let private = root.path().join("private.txt");
        std::fs::create_dir(&open).unwrap();
        std::fs::write(open.join("cv.txt"), "cv").unwrap();
        std::fs::write(&private, "diary").unwrap();
        std::os::unix::fs::symlink(&private, open.join("link.txt")).unwrap();
        let files = Files::new(std::slice::from_ref(&open), root.path()).unwrap();
        assert!(files.upload("cv.txt").unwrap().ends_with("open/cv.txt"));
        for named in ["link.txt", "../private.txt", private.to_str().unwrap(), ""] {
            assert!(files.upload_or_folder(named).is_err(), "{named}");
        }
        assert!(files.upload_or_folder("open").is_err());
        std::fs::remove_file(open.join("link.txt")).unwrap();
        assert!(files.upload_or_folder("open").unwrap().ends_with("open"));
    }
}
