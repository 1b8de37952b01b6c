//! Making a run's data of its tables and of what the model wrote.

use std::collections::HashSet;

use serde_json::Value;

use super::dotted_path;
use super::schema::Schema;
use super::table::Table;

/// Adds the table to the others. It replaces only those that it was made again for.
pub(crate) fn add_table(tables: &mut Vec<Table>, table: Table) {
    tables.retain(|old| old.mapping.into != table.mapping.into || !replaces(&table, old));
    let has_its_rows =
        |old: &Table| old.mapping.into == table.mapping.into && includes(old, &table);
    if !tables.iter().any(has_its_rows) {
        tables.push(table);
    }
}

fn replaces(new: &Table, old: &Table) -> bool {
    if new.mapping.replace || old.emitted || includes(new, old) {
        return true;
    }
    let is_same_list = new.report.url == old.report.url && new.mapping.rows == old.mapping.rows;
    // An application shows other rows at one address, when another of its tabs is chosen.
    let has_other_rows = || {
        let has_same_fields = new.mapping.all_fields().eq(old.mapping.all_fields());
        has_same_fields && sourced_rows(new).is_disjoint(&sourced_rows(old))
    };
    is_same_list && !has_other_rows()
}

/// Whether `table` has each row of `other`, from the same address.
fn includes(table: &Table, other: &Table) -> bool {
    table.rows.len() >= other.rows.len() && sourced_rows(other).is_subset(&sourced_rows(table))
}

fn sourced_rows(table: &Table) -> HashSet<(&str, &Value)> {
    table.report.row_urls().zip(&table.rows).collect()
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
