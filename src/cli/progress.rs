//! A run's events as live progress on stderr.

use std::time::Duration;

use browse_url::{Cost, Event, Events};
use indicatif::{ProgressBar, ProgressStyle};

use super::print::{BAD, BOLD, DIM, GOOD, PLAIN, WARN, line};

pub fn time(time: Duration) -> String {
    if time < Duration::from_secs(1) {
        format!("{} ms", time.as_millis())
    } else {
        format!("{:.1} s", time.as_secs_f64())
    }
}

fn cost(cost: &Cost) -> String {
    format!("  ({}, {} tokens)", time(cost.time), cost.tokens.total())
}

/// Shows the events until they end.
pub async fn show(mut events: Events) {
    let mut download: Option<(String, ProgressBar)> = None;
    while let Some(event) = events.recv().await {
        match event {
            Event::Notice { text, .. } => line(&[(DIM, &text)]),
            Event::Downloading {
                name, done, total, ..
            } => {
                let (_, bar) = download
                    .take()
                    .filter(|(shown, _)| *shown == name)
                    .unwrap_or_else(|| (name.clone(), new_bar(&name, total)));
                bar.set_position(done);
                download = if total == Some(done) {
                    (bar.finish(), None).1
                } else {
                    Some((name, bar))
                };
            }
            Event::Planned {
                subgoals,
                trouble,
                cost: took,
                ..
            } => {
                if let Some(trouble) = &trouble {
                    line(&[(WARN, "Replanning: "), (PLAIN, trouble)]);
                }
                line(&[
                    (
                        BOLD,
                        if trouble.is_some() {
                            "New plan"
                        } else {
                            "Plan"
                        },
                    ),
                    (DIM, &cost(&took)),
                ]);
                for (number, subgoal) in (1..).zip(subgoals) {
                    line(&[(PLAIN, &format!("  {number}. {}", subgoal.goal))]);
                }
            }
            Event::Decided {
                step, cost: took, ..
            } => line(&[(BOLD, &format!("Step {step}")), (DIM, &cost(&took))]),
            Event::Acted {
                description,
                ok,
                effect,
                phases,
                by_person,
                ..
            } => {
                let (style, arrow) = if ok {
                    (GOOD, " -> ")
                } else {
                    (BAD, " -> failed: ")
                };
                let took = format!("  ({})", time(phases.act + phases.wait + phases.look));
                line(&[
                    (PLAIN, if by_person { "  you: " } else { "  " }),
                    (PLAIN, &description),
                    (style, arrow),
                    (PLAIN, &effect),
                    (DIM, &took),
                ]);
            }
            Event::Checked {
                accepted,
                reason,
                cost: took,
                ..
            } => {
                let verdict = if accepted {
                    (GOOD, "Answer accepted: ")
                } else {
                    (WARN, "Answer sent back: ")
                };
                line(&[verdict, (PLAIN, &reason), (DIM, &cost(&took))]);
            }
            _ => {}
        }
    }
}

/// The bar draws only on a terminal, so a plain line comes first.
fn new_bar(name: &str, total: Option<u64>) -> ProgressBar {
    let size = total
        .map(|bytes| format!(" ({})", indicatif::DecimalBytes(bytes)))
        .unwrap_or_default();
    line(&[(PLAIN, &format!("downloading {name}{size}"))]);
    let style = ProgressStyle::with_template(
        "{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left",
    );
    total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
