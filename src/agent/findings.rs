//! Taking in what an action found: a reading, rows, or what a video shows.

use super::Agent;
use super::sources::without_links;
use super::video::VideoAnswer;
use crate::media::document::{Reading, best_passages};
use crate::storage::output::cell_text;
use crate::types::data::{self, Table};
use crate::types::journal::{CopiedTable, JournalEntry};

/// A link with more words than this is a title, and no item of a menu.
const LONGEST_MENU_ITEM: usize = 3;

/// Markdown without its menus, and with each link as its words alone.
fn without_navigation(markdown: &str) -> String {
    let is_menu = |line: &str| {
        let links = line.matches("](").count();
        let outside = line.split('[').map(|part| {
            let after_link = part
                .split_once("](")
                .and_then(|(_, rest)| rest.split_once(')'));
            after_link.map_or(part, |(_, after)| after)
        });
        let has_own_words = outside.flat_map(str::chars).any(char::is_alphanumeric);
        let words = without_links(line);
        let words = words
            .split_whitespace()
            .filter(|word| word.contains(char::is_alphanumeric));
        links > 0 && !has_own_words && words.count() <= links * LONGEST_MENU_ITEM
    };
    let content = markdown.lines().filter(|line| !is_menu(line));
    content.map(without_links).collect::<Vec<_>>().join("\n")
}

impl Agent<'_> {
    /// Keeps a text that a model is shown, in the journal too, so that it can be quoted after a
    /// resume.
    pub(super) fn add_source(&mut self, url: &str, text: &str) {
        if self.sources.add(url, text) {
            self.session.policy.privacy.read(url, || text);
            self.reporter.record(JournalEntry::Source {
                url: url.into(),
                text: text.into(),
            });
        }
    }

    /// The same for a text that supports only figures.
    pub(super) fn add_figures(&mut self, text: &str) {
        self.sources.add_figures(text);
        self.reporter
            .record(JournalEntry::Figures { text: text.into() });
    }

    /// The same for an address whose content is shown as pictures.
    pub(super) fn add_pictured(&mut self, url: &str) {
        if self.sources.add_pictured(url) {
            self.reporter
                .record(JournalEntry::Pictured { url: url.into() });
        }
    }

    pub(super) fn take_in_table(&mut self, table: Table) {
        // The model is told these rows, and so may quote them.
        for row in [
            table.rows.first(),
            table.rows.last(),
            table.report.totals.last(),
        ]
        .into_iter()
        .flatten()
        {
            let fields = row.as_object().into_iter().flatten();
            let cells: Vec<_> = fields.map(|(_, value)| cell_text(value)).collect();
            self.add_source(&table.report.url, &cells.join("\n"));
        }
        self.coverage.read_rows(&table.report.url);
        if table.report.complete {
            self.coverage.reach_end(&table.report.url);
        }
        if self.reporter.journal.is_some() {
            self.reporter.record(JournalEntry::Table(CopiedTable {
                table: table.clone(),
            }));
        }
        data::add_table(&mut self.tables, table);
        if self.tables.len() > 1 {
            let rows: usize = self.tables.iter().map(|table| table.rows.len()).sum();
            self.remember(&format!(
                "The user now gets {rows} rows, of {} extractions.",
                self.tables.len()
            ));
        }
    }

    /// The whole reading is shown once. Its passage that best fits the query, or else the task,
    /// stays in the notes.
    pub(super) fn take_in_reading(&mut self, reading: Reading, query: Option<&str>) {
        for part in &reading.parts {
            self.add_source(&part.source, &part.text);
            self.add_figures(&part.place);
            if query.is_none_or(|query| query.trim().is_empty()) {
                self.coverage.read_rows(&part.source);
            }
        }
        if reading.has_words() {
            let parts = reading.parts.iter();
            let contents: Vec<_> = parts.map(|part| without_navigation(&part.text)).collect();
            let texts: Vec<_> = contents.iter().map(String::as_str).collect();
            let wanted = query
                .filter(|query| !query.trim().is_empty())
                .unwrap_or(&self.memory.task);
            let best = best_passages(&texts, wanted).into_iter().next();
            let (at, passage) = best.unwrap_or((0, texts[0].into()));
            let part = &reading.parts[at];
            self.memory
                .keep_excerpt(&format!("{}, {}", part.source, part.place), &passage);
        }
        if reading.picture.is_some()
            && let Some(pictured) = reading.parts.last()
        {
            self.add_pictured(&pictured.source);
        }
        self.memory.readings.push(reading);
    }

    pub(super) fn take_in_video(&mut self, url: &str, video: &VideoAnswer) {
        for speech in video.captions.iter().chain(&video.transcript) {
            self.add_source(url, speech);
        }
        self.add_pictured(url);
        self.memory
            .keep_excerpt(&format!("the video on {url}"), &video.answer);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_note_keeps_content_and_drops_menus() {
        let page = "- [Home](/)\n[Issues](/i) | [Pull requests](/p)\n\
            Open [late](/hours) on Fridays\n- [Refund mail has wrong total](/i/24)";
        assert_eq!(
            super::without_navigation(page),
            "Open late on Fridays\n- Refund mail has wrong total"
        );
    }
}
