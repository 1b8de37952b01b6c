//! A running browser's login, to a file and from one.

use std::path::Path;

use url::Url;

use super::{StorageStateSync, Strength};
use crate::browser::Browser;
use crate::storage::profile::file::LoginFile;
use crate::storage::profile::formats::Document;
use crate::storage::profile::state::StorageState;
use crate::types::error::{Error, Result};

impl StorageStateSync {
    fn check_is_kept(&self) -> Result<()> {
        if self.stores.is_empty() {
            Err(Error::Input(
                "this browser's state can be saved and loaded only with a --profile".into(),
            ))
        } else {
            Ok(())
        }
    }

    pub(crate) async fn export(&mut self, browser: &dyn Browser) -> Result<Vec<u8>> {
        self.check_is_kept()?;
        let in_passing = std::mem::take(&mut self.in_passing);
        self.finish(browser).await;
        self.in_passing = in_passing;
        let mut document = Document::parse(&[], None).map_err(Error::Input)?;
        document.apply(
            &self
                .seen
                .changes_since(&StorageState::default())
                .iter()
                .collect::<Vec<_>>(),
        );
        Ok(document.render())
    }

    pub(crate) async fn import(
        &mut self,
        browser: &dyn Browser,
        file: &Path,
        site: Option<&Url>,
    ) -> Result<()> {
        self.check_is_kept()?;
        file.metadata().map_err(Error::file(file))?;
        self.loaded.push((
            LoginFile::users(file, site).read()?.contents(),
            Strength::Whole,
        ));
        // What comes in is a change, which the session's own files are to get.
        let saved = self.saved.clone();
        self.restore(browser).await?;
        self.saved = saved;
        self.signed_in = true;
        Ok(())
    }
}
