//! The rows that code adds to a run's data. They make one table, however often code has run.

use serde_json::Value;

use super::assemble::assemble;
use super::mapping::{Field, Mapping};
use super::schema::Schema;
use super::table::{Extraction, Table, WHOLE_PAGE};

const UNFINISHED: &str = "the code that emitted them did not run to its end";

pub(crate) fn rows(tables: &[Table]) -> &[Value] {
    let table = tables.iter().find(|table| table.emitted);
    table.map_or(&[], |table| &table.rows)
}

pub(crate) fn clear(tables: &mut Vec<Table>) {
    tables.retain(|table| !table.emitted);
}

fn names(row: &Value) -> impl Iterator<Item = &String> {
    row.as_object().into_iter().flatten().map(|(name, _)| name)
}

pub(crate) fn have_same_fields(row: &Value, other: &Value) -> bool {
    names(row).all(|name| other.get(name).is_some()) && names(row).count() == names(other).count()
}

/// Where the schema has a place for rows like this one: its one list, or else the whole of it.
fn mapping_for(row: &Value, schema: Option<&Schema>) -> Mapping {
    let field = |name: &String| Field {
        name: name.clone(),
        ..Field::default()
    };
    let mut mapping = Mapping {
        fields: names(row).map(field).collect(),
        ..Mapping::default()
    };
    let Some(schema) = schema.filter(|schema| !schema.wants_list_at("")) else {
        return mapping;
    };
    let properties = &schema.json["properties"];
    let lists: Vec<_> = names(properties)
        .filter(|name| schema.wants_list_at(name))
        .collect();
    let is_whole = names(row).all(|name| properties.get(name).is_some());
    match lists[..] {
        [list] if !is_whole => mapping.into.clone_from(list),
        _ => mapping.rows = WHOLE_PAGE.into(),
    }
    mapping
}

fn new_table(row: &Value, url: &str, schema: Option<&Schema>) -> Table {
    Table {
        mapping: mapping_for(row, schema),
        report: Extraction {
            url: url.into(),
            ..Extraction::default()
        },
        emitted: true,
        ..Table::default()
    }
}

/// Why the row does not fit the schema. What no row can bring, such as a total, is left to the
/// answer.
pub(crate) fn misfit(row: &Value, schema: &Schema) -> Option<String> {
    let mut table = new_table(row, "", Some(schema));
    table.rows.push(row.clone());
    let under = match table.mapping.into.as_str() {
        "" => "/".into(),
        list => format!("/{list}/"),
    };
    let data = assemble(None, &[table], Some(schema))?;
    schema.violations(&data, &under)
}

/// The table counts as incomplete until [`finish`].
pub(crate) fn add(tables: &mut Vec<Table>, row: Value, url: &str, schema: Option<&Schema>) {
    if !tables.iter().any(|table| table.emitted) {
        tables.push(new_table(&row, url, schema));
    }
    if let Some(table) = tables.iter_mut().find(|table| table.emitted) {
        table.push(row, url);
        table.report.complete = false;
        table.report.problems = vec![UNFINISHED.into()];
    }
}

/// For when code that emits has run to its end.
pub(crate) fn finish(tables: &mut [Table]) {
    for table in tables.iter_mut().filter(|table| table.emitted) {
        table.report.complete = true;
        table.report.problems.clear();
    }
}
