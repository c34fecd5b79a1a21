//! The matrix as CSV: a row for each requirement, in which no cell is a formula.

use super::{Line, Matrix};
use crate::input::printable_lines;
use regex::Regex;
use std::io::{self, Write};
use std::sync::LazyLock;

pub fn write(output: &mut dyn Write, matrix: &Matrix) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(output);
    let heading = ["id", "status", "cases", "verdicts", "runs", "remarks", "text"].map(String::from);
    let listed = matrix.requirements.iter().map(|line| row(line, line.status.name()));
    for cells in
        [heading].into_iter().chain(listed).chain(matrix.unknown.iter().map(|line| row(line, "unknown")))
    {
        table.write_record(cells.map(|cell| inert(&cell))).map_err(|cause| match cause.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    table.flush()
}

fn row(line: &Line, status: &str) -> [String; 7] {
    let verdicts: Vec<&str> = line.evidence.iter().map(|entry| entry.verdict_name()).collect();
    let runs: Vec<&str> = line.evidence.iter().map(|entry| entry.run.as_deref().unwrap_or("none")).collect();
    let remarks: Vec<String> = line.remarks.iter().map(ToString::to_string).collect();
    let (id, text) = (line.id.clone(), line.text.clone());
    [id, status.into(), line.cases.join(", "), verdicts.join(", "), runs.join(", "), remarks.join("\n"), text]
}

/// Puts an apostrophe before anything that a spreadsheet could read as the start of a formula. A spreadsheet
/// that splits at semicolons or tabs also starts cells there, and ignores the quotes around them.
fn inert(cell: &str) -> String {
    static FORMULA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(^|[;\t\n])([\s"]*[=+\-@＝＋－＠])"#).expect("a valid pattern"));
    FORMULA.replace_all(&printable_lines(cell), "$1'$2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn only_what_could_start_a_formula_gets_an_apostrophe() {
        for (cell, written) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("-5 V;+5 V", "'-5 V;'+5 V"),
            ("a;\"=1", "a;'\"=1"),
            ("a\n=1", "a\n'=1"),
            ("REQ-1 = a + b", "REQ-1 = a + b"),
        ] {
            assert_eq!(inert(cell), written);
        }
    }
}
