//! Reads the tables of a case: its `data` attribute and its `<data>` elements.

use super::attributes::{self, fixed, is_built_in};
use crate::input::{Diagnostic, Element, quoted};
use crate::schedule::{DataSource, DataTable};
use std::collections::HashMap;

/// The attribute's table comes first. A table with a mistake is kept as [`DataSource::Faulty`].
pub fn tables(case: Element, children: &[Element]) -> Vec<DataTable> {
    let of_attribute = case.has("data").then(|| file(case, "data"));
    let elements = children.iter().filter(|child| child.name() == "data");
    of_attribute.into_iter().chain(elements.map(|&element| table(element))).collect()
}

fn file(element: Element, attribute: &str) -> DataTable {
    let path = element.filled(attribute, |text| attributes::path(element, text));
    let place = element.place().attribute(attribute);
    DataTable { place, source: path.map_or(DataSource::Faulty, DataSource::File) }
}

fn table(element: Element) -> DataTable {
    let errors_before = element.diagnostics().count();
    element.allow(&[&["file"]]);
    let rows: Vec<Element> = element.children_named(&["row"]).collect();
    let source = match (element.has("file"), rows.is_empty()) {
        (true, true) => return file(element, "file"),
        (false, false) => written_rows(&rows),
        (true, false) => {
            let help = "keep one of the two, or move the rows into that file";
            element.error(Diagnostic::new("<data> has both a `file` and <row> elements", help));
            DataSource::Faulty
        }
        (false, true) => {
            let help = "give it a `file`, or rows such as <row volts=\"28\"/>";
            element.error(Diagnostic::new("<data> has no rows", help));
            DataSource::Faulty
        }
    };
    let is_sound = element.diagnostics().count() == errors_before;
    DataTable { place: element.place(), source: if is_sound { source } else { DataSource::Faulty } }
}

/// The first row's attributes are the columns.
fn written_rows(rows: &[Element]) -> DataSource {
    let columns: Vec<&str> = rows[0].attributes().map(|(name, _)| name).collect();
    if columns.is_empty() {
        let help = "give it an attribute for each column, as in <row volts=\"28\"/>";
        rows[0].error(Diagnostic::new("this row has no columns", help));
        return DataSource::Faulty;
    }
    for column in columns.iter().filter(|column| is_built_in(column)) {
        let message = format!("the column {} has the name of a built-in value", quoted(column));
        rows[0].error_at(column, Diagnostic::new(message, "choose another name"));
    }
    if let Some(column) = columns.iter().find(|column| column.eq_ignore_ascii_case("id")) {
        check_ids(rows, column);
    }
    DataSource::Rows {
        rows: rows.iter().map(|&row| cells(row, &columns)).collect(),
        columns: columns.into_iter().map(str::to_owned).collect(),
    }
}

/// A row must have exactly the first row's columns, so that a misspelt or forgotten one is never an empty cell.
fn cells(row: Element, columns: &[&str]) -> Vec<String> {
    row.expect_empty();
    let missing = || columns.iter().copied().filter(|column| !row.has(column));
    if let Some((name, _)) = row.attributes().find(|(name, _)| !columns.contains(name)) {
        let message = format!("the first row has no column {}", quoted(name));
        row.error_at(
            name,
            row.diagnostics().unknown(message, name, missing(), "give every row the same columns"),
        );
    } else if let Some(column) = missing().next() {
        let message = format!("this row lacks the column {}", quoted(column));
        row.error(Diagnostic::new(message, format!("for an empty cell, write {column}=\"\"")));
    }
    let cell = |column: &&str| row.optional(column, |text| fixed(text).map(|_| text.to_owned()));
    columns.iter().map(|column| cell(column).unwrap_or_default()).collect()
}

fn check_ids(rows: &[Element], column: &str) {
    let mut seen = HashMap::new();
    for &row in rows {
        let Some(id) = row.get(column) else { continue };
        let diagnostic = if id.trim().is_empty() {
            Diagnostic::new(
                "this row has no id",
                "give it one, or leave the ids out of all rows to number them",
            )
        } else if id.contains(char::is_control) {
            format!("the id {} holds a line break or a control character", quoted(id)).into()
        } else if let Some(first) = seen.insert(id, row) {
            let help = format!("rename this one or the one at {}", first.place());
            Diagnostic::new(format!("two rows have the id {}", quoted(id)), help)
        } else {
            continue;
        };
        row.error_at(column, diagnostic);
    }
}
