//! Reads a TOML file into keys and values that know their places.

use super::{Diagnostic, Diagnostics, Input, Place, SourceText};
use encoding_rs::UTF_8;
use std::ops::Range;
use toml_edit::{Document, Item, TableLike, Value};

/// One key of a TOML table, with its value.
pub struct TomlEntry {
    pub key: String,
    pub place: Place,
    pub value: TomlValue,
}

/// A value in a TOML file, with its place.
pub struct TomlValue {
    pub place: Place,
    pub content: TomlContent,
}

/// What a TOML value holds.
pub enum TomlContent {
    /// A string, a number or a date. A number keeps its spelling, so that version `4.10` does not become `4.1`.
    Text(String),
    Flag(bool),
    List(Vec<TomlValue>),
    Table(Vec<TomlEntry>),
}

/// Returns the entries of the top table. `None` means that a mistake was noted.
pub fn read_toml(input: &Input, diagnostics: &Diagnostics) -> Option<Vec<TomlEntry>> {
    let (text, _, is_malformed) = UTF_8.decode(&input.bytes);
    let source = SourceText::new(input, text.into_owned());
    diagnostics.keep_text(&source);
    if is_malformed {
        let at = source.text().find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        diagnostics.add(
            &source.place(at..at + 3),
            Diagnostic::new("this is not valid UTF-8 text", "save the file as UTF-8"),
        );
        return None;
    }
    let note = |error: toml_edit::TomlError| {
        let message = format!("not valid TOML: {}", error.message().trim().replace('\n', ", "));
        let help = "write `key = value`, with text in straight quotes and each key once";
        diagnostics.add(&source.place(error.span().unwrap_or_default()), Diagnostic::new(message, help));
    };
    let document = Document::parse(source.text()).map_err(note).ok()?;
    Some(entries(document.as_table(), &source))
}

fn entries(table: &dyn TableLike, source: &SourceText) -> Vec<TomlEntry> {
    let entry = |(key, item): (&str, &Item)| {
        let span = table.key(key).and_then(|key| key.span()).unwrap_or_default();
        TomlEntry {
            key: key.to_owned(),
            value: of_item(item, span.clone(), source),
            place: source.place(span),
        }
    };
    table.iter().map(entry).collect()
}

/// A table may be spread over the file, so it is given the place of its key.
fn of_item(item: &Item, key: Range<usize>, source: &SourceText) -> TomlValue {
    let at_key = |content| TomlValue { place: source.place(key.clone()), content };
    let of_table = |table: &dyn TableLike| at_key(TomlContent::Table(entries(table, source)));
    match item {
        Item::Value(value) => of_value(value, source),
        Item::Table(table) => of_table(table),
        Item::ArrayOfTables(tables) => {
            at_key(TomlContent::List(tables.iter().map(|table| of_table(table)).collect()))
        }
        Item::None => at_key(TomlContent::List(Vec::new())),
    }
}

fn of_value(value: &Value, source: &SourceText) -> TomlValue {
    let span = value.span().unwrap_or_default();
    let content = match value {
        Value::String(text) => TomlContent::Text(text.value().clone()),
        Value::Integer(_) | Value::Float(_) | Value::Datetime(_) => {
            TomlContent::Text(source.text()[span.clone()].replace('_', ""))
        }
        Value::Boolean(flag) => TomlContent::Flag(*flag.value()),
        Value::Array(items) => TomlContent::List(items.iter().map(|item| of_value(item, source)).collect()),
        Value::InlineTable(table) => TomlContent::Table(entries(table, source)),
    };
    TomlValue { place: source.place(span), content }
}
