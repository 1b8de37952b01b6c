//! A running browser's login, to a file and from one.

use std::path::Path;

use url::Url;

use super::{RestoreScope, StorageStateSync};
use crate::browser::Browser;
use crate::storage::profile::file::LoginFile;
use crate::storage::profile::formats::Document;
use crate::sys::blocking;
use crate::types::error::{Error, Result};

impl StorageStateSync {
    /// The whole login, in Playwright's format.
    pub(crate) async fn export(&mut self, browser: &dyn Browser) -> Result<Vec<u8>> {
        self.require_a_file()?;
        // An export is worth a spare tab.
        let only_for_resume = std::mem::replace(&mut self.only_for_resume, false);
        self.finish(browser).await;
        self.only_for_resume = only_for_resume;
        if let Some(why) = &self.read_failure {
            return Err(why.clone().into());
        }

        let empty = Document::parse(&[], None);
        let mut document = empty.map_err(|why| Error::Input(why.to_string()))?;
        let additions = self.current.as_additions();
        document.apply(&additions.iter().collect::<Vec<_>>());
        Ok(document.render())
    }

    /// `site` owns the file's cookies that name no domain.
    pub(crate) async fn import(
        &mut self,
        browser: &dyn Browser,
        file: &Path,
        site: Option<&Url>,
    ) -> Result<()> {
        self.require_a_file()?;
        // A missing file would read as an empty one.
        file.metadata().map_err(Error::file(file))?;
        let file = LoginFile::cookie_file(file, site);
        let contents = blocking(move || file.read().map(|read| read.contents())).await?;
        self.pending.push((contents, RestoreScope::All));
        // What comes in is a change, which the session's own files are to get.
        let saved = self.saved.clone();
        self.restore(browser).await?;
        self.saved = saved;
        self.signed_in = true;
        Ok(())
    }

    fn require_a_file(&self) -> Result<()> {
        if self.files.is_empty() {
            return Err(Error::Input(
                "this browser's state can be saved and loaded only with a --profile".into(),
            ));
        }
        Ok(())
    }
}
