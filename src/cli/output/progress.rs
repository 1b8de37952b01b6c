//! A run's events as live progress on stderr.

use std::time::Duration;

use browse_url::{Cost, Event, Events, Subgoal};
use indicatif::{DecimalBytes, ProgressBar};

use super::bar;
use super::print::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, line, note};

const DOWNLOAD_BAR: &str = "{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left";

pub fn format_duration(time: Duration) -> String {
    if time < Duration::from_secs(1) {
        format!("{} ms", time.as_millis())
    } else {
        format!("{:.1} s", time.as_secs_f64())
    }
}

/// Does the work, and shows its events meanwhile.
pub async fn show_during<T>(events: Events, work: impl Future<Output = T>) -> T {
    let (result, ()) = tokio::join!(work, show(events));
    result
}

/// Shows the events until they end.
pub async fn show(mut events: Events) {
    let mut progress = Progress::default();
    while let Some(event) = events.recv().await {
        progress.show(event);
    }
}

#[derive(Default)]
struct Progress {
    download: Option<Download>,
}

struct Download {
    name: String,
    bar: ProgressBar,
}

impl Progress {
    fn show(&mut self, event: Event) {
        match event {
            Event::Notice { text, .. } => note(&text),
            Event::Downloading {
                name, done, total, ..
            } => self.show_download(name, done, total),
            Event::Planned {
                subgoals,
                trouble,
                cost,
                ..
            } => {
                show_plan(&subgoals, trouble.as_deref(), &cost);
            }
            Event::Decided { step, cost, .. } => {
                line(&[(BOLD, &format!("Step {step}")), (DIM, &format_cost(&cost))]);
            }
            Event::Acted {
                description,
                ok,
                effect,
                phases,
                by_person,
                in_code,
                ..
            } => {
                let actor = match (by_person, in_code) {
                    (true, _) => "  you: ",
                    (false, true) => "    code: ",
                    (false, false) => "  ",
                };
                let arrow = if ok {
                    (GOOD, " -> ")
                } else {
                    (BAD, " -> failed: ")
                };
                let time = format_duration(phases.act + phases.wait + phases.look);
                line(&[
                    (PLAIN, actor),
                    (PLAIN, &description),
                    arrow,
                    (PLAIN, &effect),
                    (DIM, &format!("  ({time})")),
                ]);
            }
            Event::Checked {
                accepted,
                reason,
                cost,
                ..
            } => {
                let verdict = if accepted {
                    (GOOD, "Answer accepted: ")
                } else {
                    (WARN, "Answer sent back: ")
                };
                line(&[verdict, (PLAIN, &reason), (DIM, &format_cost(&cost))]);
            }
            _ => {}
        }
    }

    fn show_download(&mut self, name: String, done: u64, total: Option<u64>) {
        let same_file = self.download.take().filter(|shown| shown.name == name);
        let download = same_file.unwrap_or_else(|| Download::begin(name, total));
        download.bar.set_position(done);
        if total == Some(done) {
            download.bar.finish();
        } else {
            self.download = Some(download);
        }
    }
}

impl Download {
    /// The bar draws only on a terminal, so a plain line comes first.
    fn begin(name: String, total: Option<u64>) -> Self {
        let size = match total {
            Some(bytes) => format!(" ({})", DecimalBytes(bytes)),
            None => String::new(),
        };
        line(&[(PLAIN, &format!("downloading {name}{size}"))]);
        Self {
            name,
            bar: bar::new(total, DOWNLOAD_BAR),
        }
    }
}

fn show_plan(subgoals: &[Subgoal], replan_reason: Option<&str>, cost: &Cost) {
    let mut title = "Plan";
    if let Some(reason) = replan_reason {
        line(&[(WARN, "Replanning: "), (PLAIN, reason)]);
        title = "New plan";
    }
    line(&[(BOLD, title), (DIM, &format_cost(cost))]);
    for (number, subgoal) in (1..).zip(subgoals) {
        line(&[(PLAIN, &format!("  {number}. {}", subgoal.goal))]);
    }
}

fn format_cost(cost: &Cost) -> String {
    let time = format_duration(cost.time);
    format!("  ({time}, {} tokens)", cost.tokens.total())
}
