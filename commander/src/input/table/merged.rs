//! Gives the value of a merged cell to each row and column that it covers. A workbook stores it in the first only.

use super::{Row, TableError};
use crate::input::limits;
use calamine::Dimensions;

/// Titles and headings stay as they are stored, since the header is found by its number of cells. So does the
/// heading of a section, which is merged across a row that holds nothing else. The rows are all of one width.
pub fn spread(mut ranges: Vec<Dimensions>, rows: &mut [Row]) -> Result<(), TableError> {
    let Some(header) = rows.iter().position(|row| row.filled_cells().count() > 1) else { return Ok(()) };
    let (above, rows) = rows.split_at_mut(header + 1);
    let header = &above[header];
    // From the top down, so that a row already has the cells that it shares with those above it.
    ranges.sort_unstable_by_key(|range| range.start);
    let mut bytes = 0;
    for range in ranges {
        let (top, bottom) = (u64::from(range.start.0) + 1, u64::from(range.end.0) + 1);
        let (left, right) = (range.start.1 as usize, (range.end.1 as usize).min(header.cells.len() - 1));
        let Ok(first) = rows.binary_search_by_key(&top, |row| row.line) else { continue };
        let Some(value) = rows[first].cells.get(left).cloned() else { continue };
        let is_section = rows[first].filled_cells().nth(1).is_none();
        let right = if is_section { left } else { right };
        for row in rows[first..].iter_mut().take_while(|row| row.line <= bottom) {
            bytes += (right.saturating_sub(left) + 1) * (value.len() + size_of::<usize>());
            if bytes as u64 > limits::FILE_BYTES {
                return Err(TableError::too_large());
            }
            // A column without a heading only makes its neighbour wider.
            for column in (left..=right).filter(|&column| column == left || !header.cells[column].is_empty())
            {
                row.cells[column].clone_from(&value);
                row.merged_from_above.extend((row.line > top).then_some(column));
            }
        }
    }
    Ok(())
}
