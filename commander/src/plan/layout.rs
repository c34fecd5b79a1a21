//! Tells the rows of a case's table from those that a spreadsheet puts around them: totals, units and headings.
//!
//! A table of test data may hold anything, so a row is suspected only if it differs from all the others.

use crate::input::{Row, TableError, is_totals_label};
use regex::Regex;
use std::sync::LazyLock;

/// With fewer other rows than this, nothing is known of what a column usually holds.
const LEAST_OTHER_ROWS: usize = 2;

/// Refuses a last row that may be one of totals. Passing over it could lose a case without a word.
pub fn refuse_totals(rows: &[Row]) -> Result<(), TableError> {
    let Some((last, above)) = rows.split_last().filter(|(_, above)| above.len() >= LEAST_OTHER_ROWS) else {
        return Ok(());
    };
    let mut filled = last.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let is_label =
        |cell: &str| is_totals_label(cell) || cell.trim_end_matches(':').eq_ignore_ascii_case("sum");
    if !filled.next().is_some_and(|(_, first)| is_label(first)) {
        return Ok(());
    }
    let Some(figures) =
        filled.map(|(column, cell)| Some((column, number(cell)?))).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let is_sum = |&(column, figure): &(usize, f64)| {
        let sum: f64 = above.iter().filter_map(|row| number(&row.cells[column])).sum();
        (sum - figure).abs() <= figure.abs() * 1e-9
    };
    let is_gap = |column: usize| {
        last.cells[column].is_empty() && above.iter().all(|row| !row.cells[column].is_empty())
    };
    if figures.iter().any(|&(_, figure)| figure != 0.0)
        && (figures.iter().all(is_sum) || (0..last.cells.len()).any(is_gap))
    {
        let message = "this looks like a row of totals; remove it or, if it is a case, move it further up";
        return Err(TableError::at(last.line, message));
    }
    Ok(())
}

/// Refuses a first row that gives the units of the columns of numbers, and nothing else.
pub fn refuse_units(rows: &[Row]) -> Result<(), TableError> {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        let symbol =
            "([pnuµμmckKMG]?(V|A|W|s|Hz|m|g|Pa|bar|N|J|K|Ω|[oO]hm|B|rad)|°[CF]?|deg[CF]?|dBm?|min|h|rpm|%)";
        Regex::new(&format!(r"^([-–]|\[.+\]|\(.+\)|{symbol}(/{symbol})?)$")).expect("a valid pattern")
    });
    let Some((first, below)) = rows.split_first().filter(|(_, below)| below.len() >= LEAST_OTHER_ROWS) else {
        return Ok(());
    };
    let holds_numbers = |column: usize| below.iter().all(|row| number(&row.cells[column]).is_some());
    let mut filled = first.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    if first.cells.len() > 1
        && filled.clone().all(|(_, cell)| number(cell).is_none() && cell != "N/A")
        && filled.clone().any(|(column, _)| holds_numbers(column))
        && filled.all(|(column, cell)| {
            UNIT.is_match(cell) && (holds_numbers(column) || !cell.starts_with(char::is_alphabetic))
        })
    {
        let message = "this looks like a row of units; remove it or, if it is a case, move it further down";
        return Err(TableError::at(first.line, message));
    }
    Ok(())
}

/// Refuses the header where it comes again, as it does in tables that were joined end to end.
pub fn refuse_repeated_header(columns: &[String], rows: &[Row]) -> Result<(), TableError> {
    match rows.iter().find(|row| columns.len() > 1 && row.cells == columns) {
        Some(row) => Err(TableError::at(row.line, "this row repeats the header; remove it")),
        None => Ok(()),
    }
}

/// Reads a number that is written with a decimal point or a decimal comma.
fn number(cell: &str) -> Option<f64> {
    cell.replace(',', if cell.contains('.') { "" } else { "." })
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}
