//! The sheets of an xlsx workbook. A formula gives the value that was saved with it.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use serde_json::Value;

use super::archive::checked_archive;
use super::error::DocumentError;
use super::table::{DocumentTable, Slot};

/// In all sheets: the rows that hold something, times the columns that do.
const MOST_CELLS: usize = 5_000_000;
/// A spreadsheet shows and keeps no more, and what follows them is the noise of binary fractions.
const SIGNIFICANT_DIGITS: usize = 15;

/// A sheet that a person sees.
pub(crate) struct Sheet {
    pub name: String,
    /// Each by its number, from 1, with a value for each column that is used.
    rows: BTreeMap<usize, Vec<Slot>>,
}

impl Sheet {
    /// Each row's number, and its cells as texts.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (usize, Vec<String>)> {
        let text = |slot: &Slot| slot.text().unwrap_or_default();
        self.rows
            .iter()
            .map(move |(number, row)| (*number, row.iter().map(text).collect()))
    }
}

/// The sheets that are not hidden, and that hold something.
pub(crate) fn sheets_of(bytes: &[u8]) -> Result<Vec<Sheet>, DocumentError> {
    checked_archive(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(DocumentError::broken)?;
    let mut room = MOST_CELLS;
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.visible != SheetVisible::Visible || sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let merged = workbook
            .merge_cells_by_sheet_name(&sheet.name)
            .map_err(DocumentError::broken)?;
        // Cell by cell, since one stray cell in a far corner would make a range of billions.
        let mut reader = workbook
            .worksheet_cells_reader(&sheet.name)
            .map_err(DocumentError::broken)?;
        let mut cells = BTreeMap::new();
        while let Some(cell) = reader.next_cell().map_err(DocumentError::broken)? {
            if let filled @ Slot::Filled(_) = slot_of(cell.get_value()) {
                cells.insert(cell.get_position(), filled);
            }
            if cells.len() > room {
                return Err(DocumentError::TooManyCells { most: MOST_CELLS });
            }
        }
        let rows = lay_out(cells, &merged, &mut room)?;
        if !rows.is_empty() {
            sheets.push(Sheet {
                name: sheet.name,
                rows,
            });
        }
    }
    Ok(sheets)
}

/// The workbook as Markdown, and its sheets as tables.
pub(super) fn read(bytes: &[u8]) -> Result<(String, Vec<DocumentTable>), DocumentError> {
    let table_of = |sheet: Sheet| DocumentTable {
        place: format!("sheet {}", sheet.name),
        ..DocumentTable::of(sheet.rows.into_values().collect())
    };
    let tables: Vec<_> = sheets_of(bytes)?.into_iter().map(table_of).collect();
    let section = |table: &DocumentTable| format!("## {}\n\n{}", table.place, table.markdown());
    let sections: Vec<_> = tables.iter().map(section).collect();
    Ok((sections.join("\n\n"), tables))
}

/// Leaves out the rows and the columns that are empty, and fills in merged cells.
fn lay_out(
    cells: BTreeMap<(u32, u32), Slot>,
    merged: &[Dimensions],
    room: &mut usize,
) -> Result<BTreeMap<usize, Vec<Slot>>, DocumentError> {
    let mut columns: BTreeMap<u32, usize> = cells.keys().map(|(_, column)| (*column, 0)).collect();
    for (index, place) in columns.values_mut().enumerate() {
        *place = index;
    }
    let number = |row: u32| row as usize + 1;
    let mut rows: BTreeMap<_, _> = cells
        .keys()
        .map(|(row, _)| (number(*row), Vec::new()))
        .collect();
    let too_many = DocumentError::TooManyCells { most: MOST_CELLS };
    *room = room
        .checked_sub(rows.len() * columns.len())
        .ok_or(too_many)?;
    for row in rows.values_mut() {
        row.resize(columns.len(), Slot::Empty);
    }
    for Dimensions { start, end } in merged {
        let Some(first) = cells
            .get(start)
            .filter(|_| start.0 <= end.0 && start.1 <= end.1)
        else {
            continue;
        };
        for (_, row) in rows.range_mut(number(start.0)..=number(end.0)) {
            for (column, index) in columns.range(start.1..=end.1) {
                row[*index] = if *column == start.1 {
                    first.clone()
                } else {
                    Slot::Spanned
                };
            }
        }
    }
    for ((row, column), slot) in cells {
        if let Some(row) = rows.get_mut(&number(row)) {
            row[columns[&column]] = slot;
        }
    }
    Ok(rows)
}

fn slot_of(cell: &DataRef<'_>) -> Slot {
    match cell {
        DataRef::Int(whole) => Slot::Filled((*whole).into()),
        DataRef::Float(number) => Slot::Filled(number_of(*number)),
        DataRef::Bool(truth) => Slot::of(&truth.to_string()),
        DataRef::SharedString(text) => Slot::of(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Slot::of(text)
        }
        DataRef::DateTime(moment) => Slot::of(&moment_text(moment)),
        DataRef::Error(error) => Slot::of(&error.to_string()),
        DataRef::Empty => Slot::Empty,
    }
}

fn number_of(number: f64) -> Value {
    let decimals = SIGNIFICANT_DIGITS - 1;
    let rounded: f64 = format!("{number:.decimals$e}").parse().unwrap_or(number);
    rounded
        .to_string()
        .parse::<i64>()
        .map_or(rounded.into(), Value::from)
}

/// In ISO 8601, or as hours, minutes and seconds if it has no day.
fn moment_text(moment: &ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let seconds = (moment.as_f64() * 86_400.0).round() as i64;
        return format!(
            "{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    match (hour, minute, second) {
        (0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"),
    }
}
