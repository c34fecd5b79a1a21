//! Tells delimited text from a workbook, and reads either as a table.

use super::{Row, Table, TableError, delimited, workbook};
use crate::input::file::read_within_limit;
use std::io::{Cursor, Read};

pub const WORKBOOK_SIGNATURE: &[u8] = b"PK\x03\x04";

impl<'a> Table<'a> {
    /// The content decides the format, whatever the file is called. Of a workbook, it is the first sheet.
    pub fn read(mut stream: impl Read + 'a) -> Result<Self, TableError> {
        let mut opening = Vec::new();
        stream.by_ref().take(4).read_to_end(&mut opening)?;
        let table = Self::below_titles(match &opening[..] {
            WORKBOOK_SIGNATURE => {
                let first = workbook::sheets(read_within_limit(stream, opening)?)?.next();
                Box::new(first.map_or(Ok(Vec::new()), |(_, rows)| rows)?.into_iter().map(Ok))
            }
            b"\xD0\xCF\x11\xE0" => {
                return Err(TableError::whole("it is an old or encrypted workbook; save it as plain .xlsx"));
            }
            _ => delimited::rows(Cursor::new(opening).chain(stream))?,
        })?;
        let is_number = |name: &String| {
            name.starts_with(|first: char| !first.is_alphabetic()) && name.parse::<f64>().is_ok()
        };
        if table.columns.iter().all(|name| name.is_empty() || is_number(name)) {
            return Err(TableError::at(table.header_line, "the header holds only numbers; name the columns"));
        }
        Ok(table)
    }

    /// Each sheet of a workbook, with its name.
    pub fn sheets(
        bytes: Vec<u8>,
    ) -> Result<impl Iterator<Item = (String, Result<Self, TableError>)>, TableError> {
        let table = |rows: Vec<Row>| Self::below_titles(Box::new(rows.into_iter().map(Ok)));
        Ok(workbook::sheets(bytes)?.map(move |(name, rows)| (name, rows.and_then(table))))
    }
}
