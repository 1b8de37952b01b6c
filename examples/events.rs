//! Follows a run's events, and cancels it after three failed actions.
//!
//! `cargo run --example events -- "TASK" URL`

use browse_url::{Error, Event, Job};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let mut words = std::env::args().skip(1);
    let mut job = Job::new(
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    )
    .max_steps(15);
    let (mut events, canceller) = (job.events(), job.canceller());
    let running = tokio::spawn(job.run());

    let mut failures = 0;
    while let Some(event) = events.recv().await {
        match event {
            Event::Planned { subgoals, .. } => subgoals
                .iter()
                .for_each(|subgoal| println!("plan: {}", subgoal.goal)),
            Event::Acted {
                step,
                description,
                effect,
                ok,
                ..
            } => {
                println!("{step}: {description} -> {effect}");
                failures += u32::from(!ok);
                if failures == 3 {
                    canceller.cancel();
                }
            }
            _ => {}
        }
    }
    let outcome = running.await.expect("the run does not panic")?;
    println!(
        "{}: {}",
        outcome.status.name(),
        outcome.answer.unwrap_or_default()
    );
    Ok(())
}
