//! Going to addresses and through the history, and answering dialogs.

use tokio::time::timeout;
use url::Url;

use crate::browser::{BrowserError, DialogKind};
use crate::page::Page;
use crate::page::watch::{Fault, Outcome, PROMPTLY, told, unless_interrupted};

impl Page {
    pub(super) async fn navigate(&mut self, typed: &str) -> Outcome<String> {
        let url = self
            .policy
            .destination(typed.trim(), &self.view.url)
            .await
            .map_err(Fault::Told)?;
        self.found = Some(crate::page::ActionOutput::Address(
            crate::types::address::without_login(url.as_str()),
        ));
        self.begin_if_possible().await;
        self.go_to(&url).await.map(|()| String::new())
    }

    pub(in crate::page) async fn go_to(&mut self, url: &Url) -> Outcome<()> {
        self.browser
            .shared_state()
            .write_tab(&self.tabs.current, |tab| tab.load_error = None);
        unless_interrupted(
            self.watched(self.browser.navigate(&self.tabs.current, url))
                .await,
        )?;
        self.arrive().await
    }

    pub(super) async fn traverse(&mut self, delta: i64) -> Outcome<String> {
        self.begin_if_possible().await;
        let step = async |page: &mut Self, delta| match unless_interrupted(
            page.watched(page.browser.traverse(&page.tabs.current, delta))
                .await,
        )? {
            Some(false) => Ok(false),
            _ => page.arrive().await.map(|()| true),
        };
        match step(self, delta).await? {
            // The blank page that a tab starts on is no place to go back to.
            true if delta < 0 && self.real_url() == "about:blank" => drop(step(self, 1).await?),
            true => return Ok(String::new()),
            false => {}
        }
        told(format!(
            "this tab has no {} page",
            if delta < 0 { "earlier" } else { "later" }
        ))
    }

    pub(super) async fn reload(&mut self) -> Outcome<String> {
        unless_interrupted(self.watched(self.browser.reload(&self.tabs.current)).await)?;
        self.arrive().await.map(|()| String::new())
    }

    /// A page that changes its view without loading must know that an action began. One that is broken must not keep us.
    async fn begin_if_possible(&self) {
        let _ = timeout(PROMPTLY, self.begin()).await;
    }

    async fn arrive(&mut self) -> Outcome<()> {
        let error = |page: &Self| {
            page.browser
                .shared_state()
                .read(|state| state.tab(&page.tabs.current)?.load_error.clone())
        };
        self.settle(None).await?;
        error(self).map_or(Ok(()), |why| told(format!("the page did not load ({why})")))
    }

    pub(super) async fn answer(&mut self, accept: bool, text: Option<&str>) -> Outcome<String> {
        let Some(dialog) = self.open_dialog() else {
            return told(
                "no browser dialog is open; a dialog that is drawn in the page is worked with click",
            );
        };
        let text =
            (dialog.kind == DialogKind::Prompt).then(|| text.unwrap_or(&dialog.default_text));
        self.browser
            .shared_state()
            .write_tab(&self.tabs.current, |tab| tab.dialog = None);
        timeout(
            PROMPTLY,
            self.browser.answer_dialog(&self.tabs.current, accept, text),
        )
        .await
        .unwrap_or(Err(BrowserError::Timeout))?;
        self.settle(None).await?;
        Ok(if accept {
            "the dialog was accepted"
        } else {
            "the dialog was dismissed"
        }
        .into())
    }
}
