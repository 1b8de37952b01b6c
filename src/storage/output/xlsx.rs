//! Data as an xlsx workbook. Numbers and dates are real ones, and a text is never a formula.

use jiff::civil::DateTime;
use lazy_regex::regex_is_match;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use serde_json::Value;

use super::{Grid, cell_text};
use crate::types::text::cut;

/// Excel's limit, less room for characters that count twice there.
const LONGEST_CELL: usize = 32_000;
/// Excel keeps 15 digits, and would change a longer id without a word.
const LARGEST_EXACT: u64 = 999_999_999_999_999;
const WIDEST_COLUMN_PX: u32 = 400;

pub(super) fn workbook(grid: &Grid) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let bold = Format::new().set_bold();
    for (column, name) in (0..u16::MAX).zip(&grid.names) {
        sheet.write_string_with_format(0, column, name, &bold)?;
        for (row, values) in (1..).zip(&grid.rows) {
            write(sheet, row, column, values.get(name).unwrap_or(&Value::Null))?;
        }
    }
    sheet.set_freeze_panes(1, 0)?;
    sheet.set_autofit_max_width(WIDEST_COLUMN_PX).autofit();
    workbook.save_to_buffer()
}

fn write(sheet: &mut Worksheet, row: u32, column: u16, value: &Value) -> Result<(), XlsxError> {
    let whole = value.as_i64().map(i64::unsigned_abs).or(value.as_u64());
    let number = value
        .as_f64()
        .filter(|_| whole.is_none_or(|whole| whole <= LARGEST_EXACT));
    if let Some(number) = number {
        sheet.write_number(row, column, number)?;
    } else if let Some(truth) = value.as_bool() {
        sheet.write_boolean(row, column, truth)?;
    } else if let Some((moment, format)) = value.as_str().and_then(moment_of) {
        sheet.write_datetime_with_format(
            row,
            column,
            moment,
            &Format::new().set_num_format(format),
        )?;
    } else if !value.is_null() {
        sheet.write_string(row, column, cut(&cell_text(value), LONGEST_CELL))?;
    }
    Ok(())
}

/// An ISO date, with its format. Excel has no time zones and no year before 1900, so those stay text.
fn moment_of(text: &str) -> Option<(ExcelDateTime, &'static str)> {
    if !regex_is_match!(r"^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d)?$", text) {
        return None;
    }
    text.parse::<DateTime>().ok()?;
    let format = if text.contains('T') {
        "yyyy-mm-dd hh:mm:ss"
    } else {
        "yyyy-mm-dd"
    };
    Some((ExcelDateTime::parse_from_str(text).ok()?, format))
}
