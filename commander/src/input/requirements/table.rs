//! Requirements from the rows of a table, or of every sheet that lists some.

use super::Requirements;
use super::headings::{ID_HEADINGS, TEXT_HEADINGS, no_ids, plain};
use crate::input::table::WORKBOOK_SIGNATURE;
use crate::input::{Row, Table, TableError, is_totals_label, quoted};

/// These head ids in some tables, and the requirements' texts in others.
const DOUBTFUL_ID_HEADINGS: &[&str] = &["requirement", "requirements", "req", "reference", "ref"];
/// A row of group headings, or a few of notes, may stand above the true header.
const MOST_ROWS_ABOVE_HEADER: usize = 5;

enum SheetError {
    NoIds(String),
    Other(String),
}

impl<T: ToString> From<T> for SheetError {
    fn from(cause: T) -> Self {
        Self::Other(cause.to_string())
    }
}

pub fn read(bytes: &[u8], id_column: Option<&str>, found: &mut Requirements) -> Result<(), String> {
    if !bytes.starts_with(WORKBOOK_SIGNATURE) {
        return read_table(Table::read(bytes), 0, id_column, found)
            .map_err(|(SheetError::NoIds(cause) | SheetError::Other(cause))| cause);
    }
    let mut without_ids = Vec::new();
    let sheets = Table::sheets(bytes.to_vec()).map_err(|cause| cause.to_string())?;
    for (number, (name, table)) in sheets.enumerate() {
        let in_sheet = |cause| format!("sheet {}: {cause}", quoted(&name));
        match read_table(table, number, id_column, found) {
            Ok(()) => {}
            Err(SheetError::NoIds(cause)) => without_ids.push(in_sheet(cause)),
            Err(SheetError::Other(cause)) => return Err(in_sheet(cause)),
        }
    }
    if found.list.is_empty() && !without_ids.is_empty() { Err(without_ids.join("; ")) } else { Ok(()) }
}

fn read_table(
    table: Result<Table, TableError>,
    sheet: usize,
    id_column: Option<&str>,
    found: &mut Requirements,
) -> Result<(), SheetError> {
    let mut table = table?;
    let mut rows: Vec<Row> = table.by_ref().collect::<Result<_, _>>()?;
    let is_header = |cells: &[String]| names_ids_and_texts(cells, id_column);
    if !is_header(&table.columns)
        && let Some(position) = rows.iter().take(MOST_ROWS_ABOVE_HEADER).position(|row| is_header(&row.cells))
        && let Some(header) = rows.drain(..=position).next_back()
    {
        (table.columns, table.header_line) = (header.cells, header.line);
    }
    let headings: Vec<String> = table.columns.iter().map(|name| plain(name)).collect();
    let column = |name: &&str| headings.iter().position(|heading| heading == name);
    let holds_ids = |&at: &usize| rows.is_empty() || rows.iter().any(|row| is_one_word(&row.cells[at]));
    let ids = match id_column {
        Some(name) => table.column(&[name.trim()]).or_else(|| column(&plain(name).as_str())),
        None => ID_HEADINGS.iter().chain(DOUBTFUL_ID_HEADINGS).filter_map(column).find(holds_ids),
    };
    let names = table.columns.iter().map(String::as_str);
    let ids = ids.ok_or_else(|| SheetError::NoIds(no_ids("column", id_column, names)))?;
    if table.columns.iter().filter(|name| name.eq_ignore_ascii_case(&table.columns[ids])).count() > 1 {
        let message = format!("two columns are called {}", quoted(&table.columns[ids]));
        return Err(TableError::at(table.header_line, message).into());
    }
    let texts = TEXT_HEADINGS.iter().filter_map(column).find(|&at| at != ids);
    let ids_are_words = holds_ids(&ids);
    // An id that is merged over several rows is one requirement, whose text may be spread over them.
    rows.dedup_by(|lower, upper| {
        let is_continued = lower.merged_from_above.contains(&ids) && lower.cells[ids] == upper.cells[ids];
        if let Some(at) = texts.filter(|at| is_continued && !lower.merged_from_above.contains(at)) {
            upper.cells[at].extend([" ", &lower.cells[at]]);
        }
        is_continued
    });
    for Row { line, cells, .. } in &rows {
        let filled = || cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
        let is_section =
            ids_are_words && cells.len() > 1 && filled().count() == 1 && !is_one_word(&cells[ids]);
        let is_rule_or_footer = plain(&cells[ids]).is_empty() || is_totals_label(&cells[ids]);
        if is_section || is_rule_or_footer || *cells == table.columns {
            found.add((sheet, *line), "", &filled().collect::<Vec<_>>().join(" "))?;
        } else {
            found.add((sheet, *line), &cells[ids], texts.map_or("", |at| &cells[at]))?;
        }
    }
    Ok(())
}

fn names_ids_and_texts(cells: &[String], id_column: Option<&str>) -> bool {
    let has_one_of = |names: &[&str]| cells.iter().any(|cell| names.contains(&plain(cell).as_str()));
    match id_column {
        Some(name) => has_one_of(&[&plain(name)]),
        None => has_one_of(ID_HEADINGS) && has_one_of(TEXT_HEADINGS),
    }
}

/// Whether the cell is a single word, as an id in a case's `verifies` has to be.
fn is_one_word(cell: &str) -> bool {
    cell.split_whitespace().count() == 1
}
