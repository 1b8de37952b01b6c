//! Structured data: how rows are copied from a page, what they become, and the schema for them.

mod assemble;
pub(crate) mod copied;
mod dotted_path;
pub(crate) mod emitted;
mod mapping;
mod schema;
mod table;
mod totals;
mod values;

pub(crate) use assemble::{add_table, assemble};
pub(crate) use mapping::{Details, Field, Mapping, Take};
pub(crate) use schema::Schema;
pub use table::{Extraction, RowSource};
pub(crate) use table::{Table, WHOLE_PAGE};
pub(crate) use totals::TotalLabel;
pub(crate) use values::{figures_in, starts_with_scale};
