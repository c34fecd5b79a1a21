//! Finds a table's header, and fits the rows below it to its columns.

use super::row::{Row, Rows, TableError};

const MOST_TITLE_ROWS: usize = 20;

/// A table being read, which iterates over the rows below its header. Delimited text is streamed, so it may
/// be of any length.
pub struct Table<'a> {
    /// The header's cells. A column without a heading has an empty name.
    pub columns: Vec<String>,
    pub header_line: u64,
    /// The rows above the header.
    pub titles: Vec<Row>,
    rows: Rows<'a>,
}

impl<'a> Table<'a> {
    /// The first of these names that heads a column, in any letter case.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.columns.iter().position(|column| column.eq_ignore_ascii_case(name)))
    }

    /// The header is the first row with several cells, or the very first in a table of one column.
    pub(super) fn below_titles(rows: Rows<'a>) -> Result<Self, TableError> {
        let mut rows =
            rows.filter(|row| !matches!(row, Ok(row) if row.filled_cells().next().is_none())).fuse();
        let (mut opening, mut titles) = (Vec::new(), Vec::new());
        for row in rows.by_ref().take(MOST_TITLE_ROWS + 1) {
            let row = row?;
            if row.filled_cells().count() > 1 {
                titles = std::mem::replace(&mut opening, vec![row]);
                break;
            }
            opening.push(row);
        }
        let mut opening = opening.into_iter();
        let header = opening.next().ok_or_else(|| TableError::whole("the table is empty"))?;
        let columns = header.cells.iter().map(|name| name.trim().to_owned()).collect();
        Ok(Self { columns, header_line: header.line, titles, rows: Box::new(opening.map(Ok).chain(rows)) })
    }

    fn fit(&self, mut row: Row) -> Result<Row, TableError> {
        let width = self.columns.len();
        if row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let message = format!(
                "this row has {} cells, but the header in line {} has {width}; quote a cell that holds the separator",
                row.cells.len(),
                self.header_line
            );
            return Err(TableError::at(row.line, message));
        }
        row.missing_cells = self.columns.iter().skip(row.cells.len()).filter(|name| !name.is_empty()).count();
        row.cells.resize(width, String::new());
        Ok(row)
    }
}

impl Iterator for Table<'_> {
    type Item = Result<Row, TableError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.rows.next()?.and_then(|row| self.fit(row)))
    }
}
