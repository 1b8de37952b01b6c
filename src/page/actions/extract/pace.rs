//! How fast pages are asked for: as fast as was wished, until the site says that it is too many.

use std::time::Duration;

use tokio::time::Instant;

/// A site that asks for a longer pause is not waited for.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_mins(5);
/// How often one page is asked for.
pub(super) const MOST_TRIES: u32 = 6;
const FIRST_GAP: Duration = Duration::from_millis(250);
const WIDEST_GAP: Duration = Duration::from_secs(10);
/// So many pages in a row earn one step back towards the full pace.
const PAGES_TO_SPEED_UP: u32 = 20;

/// The site's own figure, or else one that doubles with each try.
pub(super) fn pause_after(tries: u32, retry_after: Option<Duration>) -> Duration {
    retry_after.unwrap_or(Duration::from_secs(1 << tries.saturating_sub(1)))
}

pub(super) struct Pace {
    most_tabs: usize,
    /// How many pages may be on their way.
    pub tabs: usize,
    /// No page is asked for before this.
    pub next_start: Instant,
    /// Between two starts, once one tab has been too many.
    gap: Duration,
    slowed_at: Instant,
    pages_since: u32,
}

impl Pace {
    pub(super) fn new(tabs: usize) -> Self {
        Self {
            most_tabs: tabs,
            tabs,
            next_start: Instant::now(),
            gap: Duration::ZERO,
            slowed_at: Instant::now(),
            pages_since: 0,
        }
    }

    pub(super) fn on_start(&mut self) {
        self.next_start = Instant::now() + self.gap;
    }

    pub(super) fn on_answer(&mut self) {
        self.pages_since += 1;
        if self.pages_since < PAGES_TO_SPEED_UP {
            return;
        }
        self.pages_since = 0;
        if self.gap.is_zero() {
            self.tabs = (self.tabs + 1).min(self.most_tabs);
        }
        self.gap = Some(self.gap / 2)
            .filter(|gap| *gap >= FIRST_GAP)
            .unwrap_or_default();
    }

    /// For a page that was asked for at `started`, and refused as one too many.
    pub(super) fn on_refusal(&mut self, started: Instant, pause: Duration) {
        self.next_start = self.next_start.max(Instant::now() + pause);
        self.pages_since = 0;
        // Pages that were on their way together say one thing.
        if started < self.slowed_at {
            return;
        }
        self.slowed_at = Instant::now();
        if self.tabs == 1 {
            self.gap = (self.gap * 2).clamp(FIRST_GAP, WIDEST_GAP);
        }
        self.tabs = self.tabs.div_ceil(2);
    }
}
