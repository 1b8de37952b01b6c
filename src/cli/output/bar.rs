//! Progress bars, and a way to write to stderr without tearing the one that is on screen.

use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle, WeakProgressBar};

/// At most one bar is shown at a time.
static CURRENT: Mutex<Option<WeakProgressBar>> = Mutex::new(None);

/// A bar in indicatif's `template`. It draws only on a terminal.
pub fn new(length: Option<u64>, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style);
    *CURRENT.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.downgrade());
    bar
}

/// Hides the current bar while `write` runs.
///
/// The bar is locked meanwhile, and a log line needs that lock. So nothing that logs may be called
/// from here, or from `ProgressBar::suspend`.
pub fn suspend<T>(write: impl FnOnce() -> T) -> T {
    match current() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

fn current() -> Option<ProgressBar> {
    let current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    current.as_ref()?.upgrade()
}
