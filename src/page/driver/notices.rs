//! The notices that no one has been told yet.
//!
//! Each is told once, and only a few are kept, so a page that raises alerts without end cannot fill
//! a request.

use std::sync::Mutex;

use crate::browser::SharedBrowserState;
use crate::sys::lock;
use crate::types::notice::Notice;

const MOST_NOTICES: usize = 8;

#[derive(Default)]
pub(in crate::page) struct Notices(Mutex<Vec<Notice>>);

impl Notices {
    pub(in crate::page) fn add(&self, notice: Notice) {
        let mut notices = lock(&self.0);
        if notices.len() < MOST_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub(in crate::page) fn any(&self, test: impl Fn(&Notice) -> bool) -> bool {
        lock(&self.0).iter().any(test)
    }

    /// These, and then the backend's.
    pub(in crate::page) fn take(&self, browser: &SharedBrowserState) -> Vec<Notice> {
        for notice in browser.take_notices() {
            self.add(notice);
        }
        std::mem::take(&mut lock(&self.0))
    }
}
