//! Makes every combination of the rows of a case's tables.

use super::Parameters;
use super::data::Data;
use crate::input::{Diagnostic, Diagnostics, quoted};
use crate::schedule::Case;
use itertools::{Either, Itertools};
use std::collections::HashMap;
use std::rc::Rc;

/// Stands between the labels of a combination's rows, which gives ids such as `PWR[low][cold]`.
const BETWEEN_LABELS: &str = "][";

type LabelledRow = (String, Parameters);

/// The label and the parameters of each combination. The last table varies fastest, as in nested loops.
pub fn combinations<'a>(
    case: &'a Case,
    tables: &'a [Rc<Data>],
    diagnostics: &Diagnostics,
) -> impl Iterator<Item = LabelledRow> + use<'a> {
    if let [only] = tables {
        return Either::Left(only.rows(&case.mentioned));
    }
    let rows: Vec<Vec<Rc<LabelledRow>>> =
        tables.iter().map(|table| table.rows(&case.mentioned).map(Rc::new).collect()).collect();
    refuse_clashes(case, &rows, diagnostics);
    Either::Right(rows.into_iter().multi_cartesian_product().map(|rows| combine(&rows)))
}

/// Any of the tables may have an `id` column, so the combination's `id` is those cells joined by hyphens.
fn combine(rows: &[Rc<LabelledRow>]) -> LabelledRow {
    let cells = || rows.iter().flat_map(|row| &row.1);
    let ids = || cells().filter(|(column, _)| is_id(column));
    let id =
        ids().next().map(|(column, _)| (column.clone(), ids().map(|(_, id)| id).join("-").as_str().into()));
    let parameters = id.into_iter().chain(cells().filter(|(column, _)| !is_id(column)).cloned());
    (rows.iter().map(|row| &row.0).join(BETWEEN_LABELS), parameters.collect())
}

fn is_id(column: &str) -> bool {
    column.eq_ignore_ascii_case("id")
}

/// Refuses a column that would hide another table's, and a label that could give two combinations one id.
fn refuse_clashes(case: &Case, rows: &[Vec<Rc<LabelledRow>>], diagnostics: &Diagnostics) {
    let mut owners = HashMap::new();
    for (table, rows) in case.tables.iter().zip(rows) {
        let columns = rows.iter().take(1).flat_map(|row| &row.1).map(|(column, _)| &**column);
        for column in columns.filter(|column| !is_id(column)) {
            if let Some(first) = owners.insert(column, &table.place) {
                let message = format!("two tables of this case have a column {}", quoted(column));
                let help = format!(
                    "several tables make every combination of their rows; rename this column or the one at {first}"
                );
                diagnostics.add(&table.place, Diagnostic::new(message, help));
            }
        }
        if let Some(row) = rows.iter().find(|row| row.0.contains(BETWEEN_LABELS)) {
            let message =
                format!("the id {} holds `][`, which separates the ids of combined rows", quoted(&row.0));
            diagnostics.add(&table.place, Diagnostic::new(message, "choose another id"));
        }
    }
}
