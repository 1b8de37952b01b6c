//! What tells an action of code on one record from the same action on another.
//!
//! Keys are stored with a run, so that code which runs again after a stop does no record twice.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordKey {
    pub url: String,
    /// A digest of the action, and of what was typed and chosen before it.
    pub input: String,
    /// The query for its control as the code wrote it, and among how many that chose by place.
    pub query: String,
    pub among: usize,
    /// The control's role and name, and the first words of its row.
    pub control: String,
    pub row: String,
}

impl RecordKey {
    /// An action may have changed its own row, and a list that has lost its finished rows has other
    /// records at the same places. So either way of naming the control is enough.
    pub(crate) fn may_be(&self, other: &Self) -> bool {
        let same_place = self.query == other.query && self.among == other.among;
        let same_row = self.control == other.control && self.row == other.row;
        self.url == other.url && self.input == other.input && (same_place || same_row)
    }
}
