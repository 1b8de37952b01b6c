//! `extract`: copies rows, and follows the list to its end.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::survey::Or;
use super::view::Place;
use super::watch::{Fault, Outcome, told, unless_interrupted};
use super::{ActionOutput, Page};
use crate::browser::Button;
use crate::types::data::{Extraction, Mapping, NumberStyle, Table};
use crate::types::text::quote;

const MOST_ROWS: usize = 100_000;
const MOST_FIELDS: usize = 100;
const MOST_CLICKS: usize = 1_000;
const LONGEST: Duration = Duration::from_secs(1200);
/// How long rows may come after the page seems idle: when it was scrolled, and when a control was clicked for them.
const LATE: [Duration; 2] = [Duration::from_millis(1200), Duration::from_secs(6)];
const STRUCTURES_SHOWN: usize = 8;

#[derive(Deserialize)]
struct Structure {
    selector: String,
    worth: f64,
    rows: usize,
    hidden: usize,
    sampled: usize,
    columns: Vec<Column>,
}

#[derive(Deserialize)]
struct Column {
    selector: String,
    caption: String,
    rows: usize,
    samples: Map<String, Value>,
}

#[derive(Deserialize)]
struct Harvest {
    rows: Vec<Vec<Value>>,
    matched: usize,
    /// None of the earlier rows is left.
    replaced: bool,
    /// Rows were scrolled past unseen.
    gap: bool,
    numbers: Option<NumberStyle>,
}

#[derive(Default, Deserialize)]
struct Scrolled {
    moved: bool,
    wheel: bool,
}

#[derive(Deserialize)]
struct Pager {
    id: u64,
    near: bool,
}

/// An extraction under way.
struct Run {
    table: Table,
    place: Place,
    limit: usize,
    /// The hashes of the pages of rows so far.
    pages: HashSet<u64>,
    hasher: RandomState,
    gap: bool,
}

impl Structure {
    fn describe(&self) -> String {
        let hidden = if self.hidden > 0 {
            format!(", {} of them hidden or folded away", self.hidden)
        } else {
            String::new()
        };
        let count = if self.selector == "body" {
            "the whole page as one record".into()
        } else {
            format!("{} rows here{hidden}", self.rows)
        };
        let columns = self.columns.iter().map(
            |Column {
                 selector,
                 caption,
                 rows,
                 samples,
             }| {
                let caption = if caption.is_empty() {
                    String::new()
                } else {
                    format!(" under {}", quote(caption))
                };
                let share = if *rows < self.sampled {
                    format!(" (in {rows} of {} sampled rows)", self.sampled)
                } else {
                    String::new()
                };
                let samples: Vec<_> = samples
                    .iter()
                    .map(|(name, values)| format!("{name} {values}"))
                    .collect();
                format!(
                    "\n  {}{caption}{share}: {}",
                    quote(selector),
                    samples.join(", ")
                )
            },
        );
        format!(
            "rows {}: {count}{}",
            quote(&self.selector),
            columns.collect::<String>()
        )
    }
}

impl Page {
    async fn repeated_structures(&self) -> Outcome<String> {
        let frames = self
            .survey::<Vec<Structure>>("findStructures", Value::Null)
            .await?;
        let (mut whole, mut repeated): (Vec<_>, Vec<_>) = frames
            .into_iter()
            .flat_map(|(_, found)| found)
            .partition(|found| found.selector == "body");
        repeated.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        let shown: Vec<_> = repeated
            .into_iter()
            .take(STRUCTURES_SHOWN)
            .chain(whole.pop())
            .map(|structure| structure.describe())
            .collect();
        Ok(self.policy.secrets.redact(&shown.join("\n")))
    }

    /// Without a selector for the rows, it finds what there is to choose from.
    pub(super) async fn extract(&mut self, mapping: &Mapping) -> Outcome<String> {
        if mapping.rows.is_empty() {
            self.found = Some(ActionOutput::Structures(self.repeated_structures().await?));
            return Ok(
                "found the repeated structures; name `rows` and `fields` to copy one".into(),
            );
        }
        if !(1..=MOST_FIELDS).contains(&mapping.fields.len()) {
            return told(format!("name from 1 to {MOST_FIELDS} fields"));
        }
        let limit = mapping
            .limit
            .filter(|limit| *limit > 0)
            .unwrap_or(MOST_ROWS)
            .min(MOST_ROWS);
        let table = Table {
            mapping: mapping.clone(),
            report: Extraction {
                url: self.url(),
                ..Extraction::default()
            },
            ..Table::default()
        };
        let place = self
            .frame_with(&mapping.rows)
            .await?
            .ok_or_else(|| Fault::Told(format!("nothing matches {}", quote(&mapping.rows))))?;
        let mut run = Run {
            table,
            place,
            limit,
            pages: HashSet::new(),
            hasher: RandomState::new(),
            gap: false,
        };
        let unfinished = match self.follow(&mut run).await {
            Ok(unfinished) => unfinished,
            Err(Fault::Told(why)) if !run.table.rows.is_empty() => Some(why),
            Err(Fault::Hung(why)) if !run.table.rows.is_empty() => Some(why.into()),
            Err(Fault::Interrupted) if !run.table.rows.is_empty() => {
                Some("the page changed or opened a dialog".into())
            }
            Err(fault) => return Err(fault),
        };
        let unfinished = unfinished.or(run
            .gap
            .then(|| "rows were skipped while the list scrolled".into()));
        let report = &mut run.table.report;
        report.complete = unfinished.is_none();
        report.problems.splice(0..0, unfinished);
        let summary = run.table.summary();
        self.found = Some(ActionOutput::Table(Box::new(run.table)));
        Ok(summary)
    }

    /// The frame with the most rows.
    async fn frame_with(&self, rows: &str) -> Outcome<Option<Place>> {
        let counts = self
            .survey::<Or<usize>>("countRows", json!({ "rows": rows }))
            .await?;
        let counts = counts
            .into_iter()
            .map(|(place, count)| Ok((count.given()?, place)))
            .collect::<Outcome<Vec<_>>>()?;
        Ok(counts
            .into_iter()
            .rev()
            .filter(|(count, _)| *count > 0)
            .max_by_key(|(count, _)| *count)
            .map(|(_, place)| place))
    }

    /// Returns why the end was not reached, if it was not.
    async fn follow(&mut self, run: &mut Run) -> Outcome<Option<String>> {
        let began = Instant::now();
        let mut clicks = 0;
        self.harvest(run, "nothing").await?;
        if run.table.rows.is_empty() {
            return told("the rows that match hold none of the fields, or are hidden");
        }
        if run.table.is_record() || run.table.mapping.follow == Some(false) {
            return Ok((!run.table.is_record()).then(|| "further rows were not looked for".into()));
        }
        // A virtual list that was scrolled no longer has its first rows.
        if self.scroll_rows(run, "start").await?.moved {
            run.table = Table {
                mapping: run.table.mapping.clone(),
                report: Extraction {
                    url: self.url(),
                    ..Extraction::default()
                },
                ..Table::default()
            };
            run.pages.clear();
            self.harvest(run, "nothing").await?;
        }
        loop {
            if run.table.rows.len() > run.limit {
                run.table.rows.truncate(run.limit);
                run.table.report.rows = run.limit;
                return Ok(Some(format!(
                    "it stopped at the limit of {} rows",
                    run.limit
                )));
            }
            if clicks >= MOST_CLICKS || began.elapsed() > LONGEST {
                return Ok(Some(format!(
                    "it stopped at the limit of {MOST_CLICKS} pages or {} minutes",
                    LONGEST.as_secs() / 60
                )));
            }
            let scrolled = self.scroll_rows(run, "last").await?;
            if scrolled.moved && self.harvest(run, "scroll").await? {
                continue;
            }
            let pager: Option<Pager> = self
                .ask(
                    &run.place.frame,
                    "findPager",
                    json!({ "next": run.table.mapping.next }),
                )
                .await?;
            match pager {
                Some(pager) if !self.turn_page(run, &pager).await? => return Ok(None),
                Some(_) => clicks += 1,
                None if self.await_rows(run, "scroll", LATE[0]).await? => {}
                None if self.scroll_rows(run, "end").await?.moved
                    && self.await_rows(run, "scroll", LATE[0]).await? => {}
                None if scrolled.wheel => {
                    return Ok(Some(
                        "the list moves only by the mouse wheel, which is not followed".into(),
                    ));
                }
                None => return Ok(self.overdue.then(|| "the page was still loading".into())),
            }
        }
    }

    /// False if the control turned out to lead to no further rows.
    async fn turn_page(&mut self, run: &mut Run, pager: &Pager) -> Outcome<bool> {
        let (target, _) = self.pin(&run.place, pager.id).await?;
        let url = self.real_url();
        self.click(&target, Button::Left, 1).await?;
        if self.await_rows(run, "click", LATE[1]).await? {
            return Ok(true);
        }
        self.look(false).await.map_err(Fault::Fatal)?;
        let listed = self.frame_with(&run.table.mapping.rows).await?.is_some();
        let still_offered = self
            .ask::<Option<Pager>>(
                &run.place.frame,
                "findPager",
                json!({ "next": run.table.mapping.next }),
            )
            .await?
            .is_some();
        match self
            .view
            .load_error
            .clone()
            .or((self.view.status >= 400).then(|| format!("HTTP status {}", self.view.status)))
        {
            Some(why) => told(format!("the next page failed ({why})")),
            None if !listed && pager.near => told(format!(
                "{} led to a page without such rows",
                quote(&target.name)
            )),
            None if listed && still_offered && url == self.real_url() => told(format!(
                "{} is still offered, and brought no rows",
                quote(&target.name)
            )),
            None => Ok(false),
        }
    }

    async fn scroll_rows(&mut self, run: &Run, to: &str) -> Outcome<Scrolled> {
        self.ask::<Value>(&run.place.frame, "begin", Value::Null)
            .await?;
        let scrolled: Scrolled = self
            .ask(&run.place.frame, "scrollRows", json!({ "to": to }))
            .await?;
        if scrolled.moved {
            self.settle(Some(&run.place.frame)).await?;
        }
        Ok(scrolled)
    }

    async fn await_rows(&mut self, run: &mut Run, after: &str, time: Duration) -> Outcome<bool> {
        let deadline = Instant::now() + time;
        loop {
            // The click may have replaced the frame along with the page.
            if !run.place.owners.is_empty() && after == "click" {
                run.place = self
                    .frame_with(&run.table.mapping.rows)
                    .await?
                    .unwrap_or(Place::top(self.top()));
            }
            if unless_interrupted(self.harvest(run, after).await)? == Some(true) {
                return Ok(true);
            }
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || self.open_dialog().is_some() {
                return Ok(false);
            }
            unless_interrupted(
                self.ask::<Value>(
                    &run.place.frame,
                    "nextChange",
                    json!({ "capMs": left.as_millis() as u64 }),
                )
                .await,
            )?;
            self.settle(Some(&run.place.frame)).await?;
        }
    }

    /// Takes the new rows, in one call. False if there were none.
    async fn harvest(&self, run: &mut Run, after: &str) -> Outcome<bool> {
        let Mapping {
            rows,
            fields,
            hidden,
            ..
        } = &run.table.mapping;
        let room = run.limit.saturating_sub(run.table.rows.len());
        // Rows that hold nothing take some of the room, and one more than the limit shows that there are more.
        let request = json!({ "rows": rows, "fields": fields, "hidden": hidden, "after": after, "most": room + 1000 });
        let Harvest {
            rows,
            matched,
            replaced,
            gap,
            numbers,
        } = self
            .ask_patiently::<Or<_>>(&run.place.frame, "harvest", request)
            .await?
            .given()?;
        // Some sites answer a page beyond the last with the last again, or with the first.
        if matched == 0
            || rows.is_empty()
            || (replaced && !run.pages.insert(run.hasher.hash_one(&rows)) && rows.len() > 1)
        {
            return Ok(false);
        }
        run.gap |= gap;
        run.table.turned_pages |= replaced && after == "click";
        let style = numbers.unwrap_or_default();
        for mut row in rows {
            row.iter_mut()
                .for_each(|value| self.policy.secrets.redact_json(value));
            run.table.add(row, &style);
        }
        Ok(true)
    }
}
