//! Making a run's data of its tables and of what the model wrote.

use serde_json::Value;

use super::dotted_path;
use super::schema::Schema;
use super::table::Table;

/// Adds the table, and drops the ones that it replaces.
pub(crate) fn add_table(tables: &mut Vec<Table>, table: Table) {
    tables.retain(|old| !replaces(&table, old));
    tables.push(table);
}

/// Tables for one property add up only if they are from different pages and have the same fields.
fn replaces(new: &Table, old: &Table) -> bool {
    let same_page = new.report.url == old.report.url;
    let same_fields = field_names(new).eq(field_names(old));
    new.mapping.into == old.mapping.into && (same_page || !same_fields || old.emitted)
}

fn field_names(table: &Table) -> impl Iterator<Item = &String> {
    table.mapping.fields.iter().map(|field| &field.name)
}

/// The run's data: what the model wrote, with the copied rows in their places.
pub(crate) fn assemble(
    written: Option<Value>,
    tables: &[Table],
    schema: Option<&Schema>,
) -> Option<Value> {
    let mut data = written.unwrap_or_default();
    for table in tables {
        let path = &table.mapping.into;
        dotted_path::set(&mut data, path, rows_for(path, tables, schema));
    }
    if let Some(schema) = schema {
        schema.omit_forbidden_nulls(&mut data);
    }
    (!data.is_null()).then_some(data)
}

/// A lone record stands by itself, unless the schema wants a list. Those of several pages make one.
fn rows_for(path: &str, tables: &[Table], schema: Option<&Schema>) -> Value {
    let mut parts: Vec<_> = tables
        .iter()
        .filter(|table| table.mapping.into == path)
        .collect();
    // Emitted rows are often those that were copied, filtered or joined.
    if parts.iter().any(|part| part.emitted) {
        parts.retain(|part| part.emitted);
    }
    let wants_list = schema.is_some_and(|schema| schema.wants_list_at(path));
    match parts[..] {
        [only] if only.is_record() && only.rows.len() <= 1 && !wants_list => {
            only.rows.first().cloned().unwrap_or_default()
        }
        _ => parts.iter().flat_map(|part| part.rows.clone()).collect(),
    }
}
