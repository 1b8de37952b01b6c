//! Structured data: how rows are copied from a page, what they become, and the schema for them.

mod assemble;
mod dotted_path;
pub(crate) mod emitted;
mod mapping;
mod numbers;
mod schema;
mod table;

pub(crate) use assemble::{add_table, assemble};
pub(crate) use mapping::Mapping;
pub(crate) use numbers::{NumberStyle, figures_in};
pub(crate) use schema::Schema;
pub use table::Extraction;
pub(crate) use table::Table;
