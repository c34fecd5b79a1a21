//! Reads the visible sheets of an `.xlsx` workbook.

use super::padding::Padding;
use super::{Row, TableError, merged};
use crate::input::limits;
use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use quick_xml::events::Event;
use std::io::{BufReader, Cursor, Read};
use zip::ZipArchive;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// The name and rows of each sheet that holds anything. A sheet is read only when its turn comes.
pub fn sheets(
    bytes: Vec<u8>,
) -> Result<impl Iterator<Item = (String, Result<Vec<Row>, TableError>)>, TableError> {
    let awaits_calculation = awaits_calculation(&bytes).unwrap_or(false);
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut shown = workbook.sheets_metadata().to_vec();
    shown.retain(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let sheets = shown.into_iter().map(move |sheet| {
        let rows = sheet_rows(&mut workbook, &sheet.name, awaits_calculation);
        (sheet.name, rows)
    });
    Ok(sheets.filter(|(_, rows)| !rows.as_ref().is_ok_and(Vec::is_empty)))
}

/// Whether the workbook asks for its formulas to be calculated on opening, as those written by scripts do.
/// The library does not expose this flag.
fn awaits_calculation(bytes: &[u8]) -> Option<bool> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let part = archive.by_name("xl/workbook.xml").ok()?.take(limits::FILE_BYTES);
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == "calcPr" => {
                let flag = tag.try_get_attribute("fullCalcOnLoad").ok()??;
                return Some(matches!(&*flag.value, "1" | "true"));
            }
            Event::Eof => return None,
            _ => {}
        }
        buffer.clear();
    }
}

fn sheet_rows(workbook: &mut Workbook, name: &str, awaits_calculation: bool) -> Result<Vec<Row>, TableError> {
    let mut rows = stored_rows(workbook, name, awaits_calculation)?;
    pad_numbers(workbook, name, &mut rows)?;
    merged::spread(workbook.merge_cells_by_sheet_name(name).map_err(unreadable)?, &mut rows)?;
    Ok(rows)
}

/// Goes cell by cell: one stray cell in a far corner would make the library's dense range enormous.
fn stored_rows(
    workbook: &mut Workbook,
    name: &str,
    awaits_calculation: bool,
) -> Result<Vec<Row>, TableError> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut rows: Vec<Row> = Vec::new();
    let (mut width, mut text_bytes) = (0, 0);
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(unreadable)? {
        let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        // XlsxWriter stores 0 in the place of each result.
        let is_zero = match &cell.value {
            DataRef::DateTime(time) => time.as_f64() == 0.0,
            value => matches!(value, DataRef::Int(0) | DataRef::Float(0.0)),
        };
        let is_placeholder = awaits_calculation && is_zero;
        if cell.formula.is_some() && (cell.value == DataRef::Empty || is_placeholder) {
            let message = "a formula was never calculated; open the file in a spreadsheet program, \
                recalculate it and save it";
            return Err(TableError::at(line, message));
        }
        let text = text(cell.value.into()).map_err(|message| TableError::at(line, message))?;
        if text.is_empty() {
            continue;
        }
        (width, text_bytes) = (width.max(column + 1), text_bytes + text.len());
        if (text_bytes + (rows.len() + 1) * width * size_of::<String>()) as u64 > limits::FILE_BYTES {
            return Err(TableError::too_large());
        }
        let mut row = rows.pop_if(|row| row.line == line).unwrap_or(Row::new(line));
        row.cells.resize(width, String::new());
        row.cells[column] = text;
        rows.push(row);
    }
    rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
    Ok(rows)
}

/// The library gives a cell's formula or its style, but not both in one pass.
fn pad_numbers(workbook: &mut Workbook, name: &str, rows: &mut [Row]) -> Result<(), TableError> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let formats = reader.styles().iter().map(|style| Padding::of(&style.number_format.as_ref()?.format_code));
    let paddings: Vec<Option<Padding>> = formats.collect();
    if paddings.iter().all(Option::is_none) {
        return Ok(());
    }
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let (line, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        if let Some(Some(padding)) = paddings.get(style)
            && matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_))
            && let Ok(position) = rows.binary_search_by_key(&line, |row| row.line)
            && let Some(text) = rows[position].cells.get_mut(column)
        {
            *text = padding.apply(text).map_err(|message| TableError::at(line, message))?;
        }
    }
    Ok(())
}

fn text(cell: Data) -> Result<String, String> {
    Ok(match cell {
        // A spreadsheet shows 15 digits, so its 0.1 + 0.2 is 0.3.
        Data::Float(number) if number.fract() != 0.0 => {
            format!("{number:.14e}").parse().unwrap_or(number).to_string()
        }
        Data::DateTime(time) => time_text(time),
        Data::Error(error) => return Err(format!("a cell holds the error {error}; mend its formula")),
        other => other.to_string().trim().to_owned(),
    })
}

/// A duration in seconds, and anything else as in ISO 8601.
fn time_text(time: ExcelDateTime) -> String {
    if time.is_duration() {
        return ((time.as_f64() * 86_400_000.0).round() / 1000.0).to_string();
    }
    let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let fraction = if millisecond == 0 { String::new() } else { format!(".{millisecond:03}") };
    let clock = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    match time.as_f64() {
        days if days < 1.0 => clock,
        days if days.fract() == 0.0 => date,
        _ => format!("{date}T{clock}"),
    }
}

fn unreadable(cause: XlsxError) -> TableError {
    TableError::whole(format!("it is not a readable .xlsx workbook: {cause}"))
}
