//! Taking a look at the current tab: the probe beside the screenshot, again if the page moved meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::try_join;

use super::Page;
use super::probe::{Item, Seen};
use super::view::{Line, PageSnapshot, Place, Target};
use super::watch::{Fault, Outcome};
use crate::browser;
use crate::browser::{BrowserError, BrowserState, Dialog};
use crate::types::address::without_login;
use crate::types::error::{Error, Result};
use crate::types::intercept::RequestInterceptor;
use crate::types::mark::{Mark, MarkSource};
use crate::types::text::{cut, one_line, quote};

/// A look that is older, because a model was thinking, is taken again.
const FRESH: Duration = Duration::from_millis(500);
/// A screenshot that was asked for just as the page changed process never comes.
const SCREENSHOT_AGAIN: Duration = Duration::from_secs(3);
const MOST_TRIES: usize = 10;
const MOST_MARKS: usize = 400;

impl Page {
    /// The current tab as it is now.
    pub(crate) async fn observe(&mut self, picture: bool) -> Result<Arc<PageSnapshot>> {
        let fresh = self.view.taken.is_some_and(|taken| taken.elapsed() < FRESH);
        if !fresh || (picture && self.view.screenshot.is_none()) {
            self.look(picture).await?;
        }
        Ok(self.view.clone())
    }

    pub(crate) fn last_view(&self) -> &Arc<PageSnapshot> {
        &self.view
    }

    /// Has the next [`observe`](Self::observe) look anew.
    pub(crate) fn forget_view(&mut self) {
        Arc::make_mut(&mut self.view).taken = None;
    }

    pub(super) fn open_dialog(&self) -> Option<Dialog> {
        self.browser
            .shared_state()
            .read(|state| state.tab(&self.tabs.current)?.dialog.clone())
            .filter(Dialog::needs_decision)
    }

    pub(super) async fn look(&mut self, picture: bool) -> Result<()> {
        let mut recovered = false;
        let mut trouble = "it keeps changing".to_owned();
        for tries in 0..MOST_TRIES {
            if self.follow_tabs().await? || tries > 0 {
                // What goes wrong while waiting goes wrong again below.
                if let Err(Fault::Hung(why)) = self.settle(None).await {
                    self.recover(why, !std::mem::replace(&mut recovered, true))
                        .await?;
                }
            }
            if let Some(dialog) = self.open_dialog() {
                self.show(PageSnapshot {
                    dialog: Some(dialog),
                    ..self.bare_view()
                });
                return Ok(());
            }
            match self.glance(picture).await {
                Ok((seen, _)) if seen.busy && !self.overdue && tries < 2 => {}
                // Not every browser can stop a request, so what came of one is at least kept from the model.
                Ok((seen, _)) if let Err(why) = self.policy.judge(&seen.url).await => {
                    trouble = why;
                    break;
                }
                Ok((seen, screenshot)) => {
                    let mut view = PageSnapshot {
                        screenshot,
                        loading: self.overdue,
                        ..view_of(seen, &self.tabs.current)
                    };
                    let room = MOST_MARKS - view.marks.len();
                    self.add_vision_marks(&mut view, room).await;
                    self.show(view);
                    return Ok(());
                }
                Err(Fault::Interrupted) => {}
                Err(Fault::Told(why)) => trouble = why,
                Err(Fault::Hung(why)) => {
                    self.recover(why, !std::mem::replace(&mut recovered, true))
                        .await?
                }
                Err(Fault::Fatal(error)) => return Err(error),
            }
        }
        // The model can still leave the page, as long as there is a browser.
        if let Some(why) = self.browser.shared_state().read(|state| state.gone.clone()) {
            return Err(Error::from(BrowserError::Gone(why)));
        }
        self.notice(format!("the page cannot be read: {trouble}"));
        self.show(self.bare_view());
        Ok(())
    }

    /// What is known of the tab without asking it.
    fn bare_view(&self) -> PageSnapshot {
        let same = self.view.tab == self.tabs.current && self.view.url == self.url();
        let (document, title) = if same {
            (self.view.document, self.view.title.clone())
        } else {
            Default::default()
        };
        PageSnapshot {
            url: self.url(),
            title,
            document,
            tab: self.tabs.current.clone(),
            frames: self.view.frames.clone(),
            ..PageSnapshot::default()
        }
    }

    async fn glance(&self, picture: bool) -> Outcome<(Seen, Option<Arc<[u8]>>)> {
        let screenshot = async {
            Ok(if picture {
                Some(self.screenshot().await?.into())
            } else {
                None
            })
        };
        let probe = || self.probe(Place::top(self.top()), [0.0, 0.0, 1.0, 1.0]);
        let both = async {
            if self.policy.secrets.is_empty() {
                return try_join(probe(), screenshot).await;
            }
            // A secret may move or appear while the picture is taken, so its places before and after are both masked.
            let before = if picture {
                probe().await?.masks
            } else {
                Vec::new()
            };
            let screenshot = screenshot.await?;
            let mut seen = probe().await?;
            seen.masks.extend(before);
            seen.redact_across_lines(&self.policy.secrets);
            Ok((seen, screenshot))
        };
        let leaves = |state: &BrowserState| {
            state
                .tab(&self.tabs.current)
                .filter(|tab| tab.navigating)
                .map(drop)
        };
        let unless_it_leaves = async {
            tokio::select! {
                () = self.browser.shared_state().until(leaves) => Err(BrowserError::Stale),
                both = both => both,
            }
        };
        self.watched(unless_it_leaves).await
    }

    pub(super) async fn screenshot(&self) -> browser::Result<Vec<u8>> {
        let again = async {
            tokio::time::sleep(SCREENSHOT_AGAIN).await;
            self.browser.screenshot(&self.tabs.current).await
        };
        tokio::select! {
            first = self.browser.screenshot(&self.tabs.current) => first,
            second = again => second,
        }
    }

    /// Completes the view with what the browser knows, and makes it the current one.
    fn show(&mut self, mut view: PageSnapshot) {
        self.browser.shared_state().read(|state| {
            for tab in &state.tabs {
                let current = tab.id == self.tabs.current;
                let title = if current { &view.title } else { &tab.title };
                let name = quote(&cut(
                    &one_line(&without_login(if title.is_empty() {
                        &tab.url
                    } else {
                        title
                    })),
                    60,
                ));
                view.tabs.extend(self.tabs.number(&tab.id).map(|number| {
                    format!("{number} {name}{}", if current { " (current)" } else { "" })
                }));
                if current && let Some(why) = &tab.load_error {
                    view.load_error = Some(why.clone());
                }
            }
        });
        self.browser
            .shared_state()
            .write_tab(&self.tabs.current, |tab| {
                (tab.title, tab.unseen) = (view.title.clone(), false)
            });
        // An error page has an address of the browser's own.
        view.url = if view.url.starts_with("http") {
            without_login(&view.url)
        } else {
            self.url()
        };
        self.redact_view(&mut view);
        self.numbering
            .iter_mut()
            .for_each(|numbering| numbering.apply(&mut view));
        view.taken = Some(Instant::now());
        self.view = Arc::new(view);
        self.collect_downloads();
    }
}

fn view_of(seen: Seen, tab: &str) -> PageSnapshot {
    let Seen {
        document,
        url,
        title,
        status,
        size,
        extent,
        blind,
        captions,
        frames,
        masks,
        prose,
        ..
    } = seen;
    let size = (size.0 as u32, size.1 as u32);
    let extent = extent.unwrap_or_default();
    let mut view = PageSnapshot {
        tab: tab.into(),
        document,
        url,
        title,
        status,
        size,
        extent,
        blind,
        captions,
        frames,
        masks,
        prose,
        ..PageSnapshot::default()
    };
    for item in seen.lines {
        match item {
            Item::Text { text, steady } => {
                let words = one_line(&text);
                view.lines.push(Line {
                    steady: steady.unwrap_or_else(|| words.clone()),
                    words,
                    mark: None,
                    focused: false,
                });
            }
            Item::Control(_) if view.marks.len() == MOST_MARKS => view.unmarked += 1,
            Item::Control(control) => {
                let Some(place) = control.place else { continue };
                let id = view.marks.len() as u32 + 1;
                let words = |name: &str| {
                    format!("{} {} {}", control.role, quote(name), control.state)
                        .trim_end()
                        .to_owned()
                };
                let plain = words(&control.name);
                let steady = words(control.steady.as_ref().unwrap_or(&control.name));
                view.lines.push(Line {
                    words: plain,
                    steady,
                    mark: Some(id),
                    focused: control.focused,
                });
                view.targets.push(Target {
                    place,
                    element: control.id,
                    name: control.name.clone(),
                    spot: None,
                });
                let bounds = control.bounds.map(|length| length.round() as i32);
                view.marks.push(Mark {
                    id,
                    role: control.role,
                    name: control.name,
                    state: control.state,
                    bounds,
                    source: MarkSource::Dom,
                });
            }
            Item::Frame { .. } => {}
        }
    }
    view
}
