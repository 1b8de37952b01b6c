//! `emit`: adding the rows of one piece of code to the run's data.
//!
//! Code that is mended and run again emits its first rows again, which must not double them.

use std::collections::HashMap;

use serde_json::Value;

use super::host::Parts;
use crate::types::data::emitted;
use crate::types::journal::JournalEntry;

const MOST_ROWS: usize = 100_000;
const MOST_MB: usize = 64;

#[derive(Debug, thiserror::Error)]
pub(super) enum EmitError {
    #[error("the row does not fit the schema: {0}")]
    Misfit(String),
    #[error("a run takes {MOST_ROWS} emitted rows, and {MOST_MB} MB from one piece of code")]
    TooMuch,
}

#[derive(Default)]
pub(super) struct Emitter {
    /// Those of this code.
    pub rows: Vec<Value>,
    bytes: usize,
    /// How often earlier code emitted each row, by its JSON.
    earlier: HashMap<String, usize>,
}

impl Emitter {
    pub(super) fn emit(&mut self, parts: &mut Parts<'_>, row: Value) -> Result<(), EmitError> {
        if let Some(why) = parts
            .schema
            .and_then(|schema| emitted::misfit(&row, schema))
        {
            return Err(EmitError::Misfit(why));
        }
        if self.rows.is_empty() {
            self.meet_earlier_rows(parts, &row);
        }
        let json = row.to_string();
        self.bytes += json.len();
        let count = emitted::rows(parts.tables).len().max(self.rows.len());
        if self.bytes > MOST_MB << 20 || count >= MOST_ROWS {
            return Err(EmitError::TooMuch);
        }
        self.rows.push(row.clone());
        if let Some(times @ 1..) = self.earlier.get_mut(&json) {
            *times -= 1;
            return Ok(());
        }
        let url = parts.page.url();
        emitted::add(parts.tables, row.clone(), &url, parts.schema);
        parts
            .session
            .reporter
            .record(JournalEntry::Emitted { url, row });
        Ok(())
    }

    /// Rows with other fields are a new try, and take the place of the earlier ones.
    fn meet_earlier_rows(&mut self, parts: &mut Parts<'_>, first: &Value) {
        let earlier = emitted::rows(parts.tables);
        if !earlier.is_empty()
            && !earlier
                .iter()
                .any(|row| emitted::have_same_fields(row, first))
        {
            return self.clear(parts);
        }
        for row in earlier {
            *self.earlier.entry(row.to_string()).or_default() += 1;
        }
    }

    pub(super) fn clear(&mut self, parts: &mut Parts<'_>) {
        emitted::clear(parts.tables);
        parts.session.reporter.record(JournalEntry::EmittedCleared);
        *self = Self::default();
    }
}
