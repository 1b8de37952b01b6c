//! Taking in what an action found: a reading, rows, or what a video shows.

use serde_json::json;

use super::{Agent, video};
use crate::media::document::{Reading, best_passages};
use crate::page::{ActionOutput, ActionResult};
use crate::types::data;
use crate::types::error::Result;
use crate::types::text::{cut, quote};

impl Agent<'_> {
    pub(super) fn saw(&mut self, url: &str, text: &str) {
        if self.sources.saw(url, text) {
            self.reporter
                .keep(|| (json!({ "event": "source", "url": url, "text": text }), None));
        }
    }

    pub(super) fn take_in(&mut self, found: ActionOutput, query: Option<&str>) {
        match found {
            ActionOutput::Reading(reading) => self.remember(reading, query),
            ActionOutput::Structures(_)
            | ActionOutput::Chosen(_)
            | ActionOutput::Address(_)
            | ActionOutput::Unmet => {}
            ActionOutput::Table(table) => {
                for row in [table.rows.first(), table.rows.last()]
                    .into_iter()
                    .flatten()
                {
                    let cells: Vec<_> = row
                        .as_object()
                        .into_iter()
                        .flatten()
                        .map(|(_, value)| crate::storage::output::cell_text(value))
                        .collect();
                    self.saw(&table.report.url, &cells.join("\n"));
                }
                self.reporter
                    .keep(|| (json!({ "event": "table", "table": table }), None));
                data::keep(&mut self.tables, *table);
            }
        }
    }

    /// The whole reading is shown once. Its passage that best fits the query, or else the task, stays in the notes.
    fn remember(&mut self, reading: Reading, query: Option<&str>) {
        for part in &reading.parts {
            self.saw(&part.source, &part.text);
            self.sources.know_figures(&part.place);
        }
        let texts: Vec<_> = reading
            .parts
            .iter()
            .map(|part| part.text.as_str())
            .collect();
        let wanted = query
            .filter(|query| !query.trim().is_empty())
            .unwrap_or(&self.memory.task);
        let (at, passage) = best_passages(&texts, wanted)
            .into_iter()
            .next()
            .unwrap_or((0, texts.first().copied().unwrap_or_default().into()));
        if let Some(part) = reading.parts.get(at).filter(|_| reading.has_words()) {
            self.memory
                .excerpt(&format!("{}, {}", part.source, part.place), &passage);
        }
        if let Some(scan) = reading.parts.last().filter(|_| reading.picture.is_some()) {
            self.sources.saw_pictures_of(&scan.source);
        }
        self.memory.readings.push(reading);
    }

    pub(super) async fn ask_video(&mut self, question: &str) -> Result<ActionResult> {
        let url = self.page.url();
        Ok(
            match video::ask_video(self.page, &mut self.web, question).await? {
                Err(why) => ActionResult::of(false, why),
                Ok(found) => {
                    found
                        .captions
                        .iter()
                        .chain(&found.transcript)
                        .for_each(|text| self.saw(&url, text));
                    self.sources.saw_pictures_of(&url);
                    self.memory
                        .excerpt(&format!("the video on {url}"), &found.answer);
                    let heard = [
                        (&found.captions, " and the captions"),
                        (&found.transcript, " and the sound"),
                    ];
                    let heard: String = heard
                        .into_iter()
                        .filter_map(|(text, what)| text.as_ref().map(|_| what))
                        .collect();
                    ActionResult::of(
                        true,
                        format!(
                            "from {} frames{heard}: {}",
                            found.frame_times.len(),
                            quote(&cut(&found.answer, 2500))
                        ),
                    )
                }
            },
        )
    }
}
