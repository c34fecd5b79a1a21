//! One table of a case: a label and parameters for each row.

use super::{Parameters, layout};
use crate::expression::Expression;
use crate::input::{Row, Table, TableError, limits, quoted};
use crate::schedule::read::is_built_in;
use crate::schedule::{Case, Step, all_steps};
use bytes::Bytes;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// A table of a case, checked and ready to be expanded into cases.
pub struct Data {
    columns: Vec<String>,
    id_column: Option<usize>,
    titles: Vec<Row>,
    header_line: u64,
    rows: Vec<Row>,
    file: Bytes,
}

impl Data {
    pub fn read(file: &Bytes) -> Result<Self, Vec<TableError>> {
        let table = Table::read(&file[..]).map_err(|error| vec![error])?;
        let (id_column, columns) = (table.column(&["id"]), table.columns.clone());
        let (header_line, titles) = (table.header_line, table.titles.clone());
        let mut errors: Vec<TableError> =
            column_faults(&columns).map(|message| TableError::at(header_line, message)).collect();
        // One row past the limit on steps is enough to refuse the table by.
        let rows = table.take(limits::STEPS as usize + 1);
        let rows: Vec<Row> =
            rows.filter_map(|row| row.and_then(whole).map_err(|error| errors.push(error)).ok()).collect();
        let misfit = layout::refuse_repeated_header(&columns, &rows)
            .and_then(|()| layout::refuse_units(&rows))
            .and_then(|()| layout::refuse_totals(&rows));
        let data = Self { columns, id_column, titles, header_line, rows, file: file.clone() };
        // A row that is no case has no proper id either, which is not worth a second message.
        errors.extend(misfit.map_or_else(|error| vec![error], |()| data.id_faults()));
        if data.rows.is_empty() && errors.is_empty() {
            errors.push(TableError::at(header_line, "the table has no rows below this header"));
        }
        if errors.is_empty() { Ok(data) } else { Err(errors) }
    }

    /// A table that is written in the schedule, whose reader has already checked it.
    pub fn of_rows(columns: &[String], rows: &[Vec<String>]) -> Self {
        let row = |cells: &Vec<String>| Row {
            line: 0,
            cells: cells.clone(),
            missing_cells: 0,
            merged_from_above: Vec::new(),
        };
        Self {
            columns: columns.to_vec(),
            id_column: columns.iter().position(|column| column.eq_ignore_ascii_case("id")),
            titles: Vec::new(),
            header_line: 0,
            rows: rows.iter().map(row).collect(),
            file: Bytes::new(),
        }
    }

    /// Reports a header that was detected in the wrong row. That is so if the case names a cell just above or
    /// below the header, and either names no column or the headings are spread over two rows.
    pub fn misplaced_header(&self, case: &Case) -> Option<TableError> {
        let in_steps = case.parts().into_iter().flat_map(all_steps).flat_map(Step::expressions);
        let read = case.condition.iter().chain(in_steps).flat_map(Expression::names).map(|name| &*name.text);
        let used: Vec<&str> = case.mentioned.iter().map(String::as_str).chain(read).collect();
        let is_used = |cell: &String| used.iter().any(|name| name.eq_ignore_ascii_case(cell.trim()));
        let is_missed = |cell: &String| {
            is_used(cell) && !self.columns.iter().any(|name| name.eq_ignore_ascii_case(cell.trim()))
        };
        let names_no_column = !self.columns.iter().any(is_used);
        if names_no_column && let Some(sheet) = self.sheet_with_heading(is_used) {
            let message = format!(
                "the columns that the case uses are in the sheet {}, but the first sheet is read; \
                 move that one to the front, or hide those before it",
                quoted(&sheet)
            );
            return Some(TableError::whole(message));
        }
        // A heading that is merged over several columns stands above the first of them only.
        let fills_a_gap = |row: &&Row| {
            row.cells.iter().zip(&self.columns).any(|(cell, name)| name.is_empty() && !cell.is_empty())
        };
        let above = self.titles.iter().filter(|_| names_no_column);
        let below = self.rows.first().filter(|row| names_no_column || fills_a_gap(row));
        // If nothing shows that the header is one, the lines above it may as well begin a table of one column.
        let is_unconfirmed = names_no_column && self.id_column.is_none();
        let lone_cell = self.titles.first().filter(|row| is_unconfirmed && row.cells.len() == 1);
        let meant = above.chain(below).find(|row| row.cells.iter().any(is_missed)).or(lone_cell)?;
        let message = format!(
            "this looks like the header, but line {} is the first with several cells; \
             give each column one heading, all in one row, and quote a cell that holds a comma or a semicolon, \
             or remove this line if it is a title",
            self.header_line
        );
        Some(TableError::at(meant.line, message))
    }

    fn sheet_with_heading(&self, is_wanted: impl Fn(&String) -> bool) -> Option<String> {
        let mut sheets = Table::sheets(self.file.to_vec()).ok()?;
        let (name, _) = sheets
            .find(|(_, table)| table.as_ref().is_ok_and(|table| table.columns.iter().any(&is_wanted)))?;
        Some(name)
    }

    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// `mentioned` are the names that the case writes as `${name}`.
    pub fn rows(&self, mentioned: &[String]) -> impl Iterator<Item = (String, Parameters)> {
        let names: Vec<Arc<str>> =
            self.columns.iter().map(|name| self.spelling(name, mentioned).into()).collect();
        self.rows.iter().enumerate().map(move |(index, row)| {
            let label =
                self.id_column.map_or_else(|| (index + 1).to_string(), |column| row.cells[column].clone());
            let mut parameters = Vec::with_capacity(names.len());
            let named = names.iter().zip(&row.cells).filter(|(name, _)| !name.is_empty());
            parameters.extend(named.map(|(name, cell)| (name.clone(), cell.as_str().into())));
            (label, parameters.into())
        })
    }

    /// Returns a heading in the letter case in which the case writes it. Otherwise a variable of that name
    /// could silently take the column's place in every row.
    fn spelling<'a>(&self, heading: &'a String, mentioned: &'a [String]) -> &'a str {
        if mentioned.contains(heading) {
            return heading;
        }
        let is_meant = |name: &&str| {
            name.to_lowercase() == heading.to_lowercase() && self.columns.iter().all(|column| column != name)
        };
        mentioned.iter().map(String::as_str).chain(["id"]).find(is_meant).unwrap_or(heading)
    }

    fn id_faults(&self) -> Vec<TableError> {
        let Some(column) = self.id_column else { return Vec::new() };
        let mut lines = HashMap::new();
        let faults = self.rows.iter().enumerate().filter_map(|(index, row)| {
            let id = &row.cells[column];
            let message = if id.is_empty() {
                if index == 0 {
                    "this row has no id; if it holds more headings, put all of them into one row"
                } else {
                    "this row has no id"
                }
                .to_owned()
            } else if id.contains(char::is_control) {
                format!("the id {} holds a line break or a control character", quoted(id))
            } else {
                format!("the id {} is also that of line {}", quoted(id), lines.insert(id, row.line)?)
            };
            Some(TableError::at(row.line, message))
        });
        faults.collect()
    }
}

fn column_faults(columns: &[String]) -> impl Iterator<Item = String> {
    let mut seen = HashSet::new();
    columns.iter().filter(|name| !name.is_empty()).filter_map(move |name| {
        if is_built_in(name) {
            return Some(format!("the column {} has the name of a built-in value", quoted(name)));
        }
        (!seen.insert(name)).then(|| format!("two columns are called {}", quoted(name)))
    })
}

/// A short row may be a footer or a line cut off, and must not quietly become a case.
fn whole(row: Row) -> Result<Row, TableError> {
    if row.missing_cells > 0 {
        let message =
            "this row has fewer cells than the header; add separators for the empty ones, or remove it";
        return Err(TableError::at(row.line, message));
    }
    Ok(row)
}
