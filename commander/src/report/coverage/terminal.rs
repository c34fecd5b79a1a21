//! The matrix on a terminal.

use super::{Line, Matrix};
use crate::record::Verdict;
use crate::report::runs;
use crate::report::terminal::{STRONG, WIDEST_CELL, painted, style, table, text_cell, verdict_cell};
use crate::report::text::{one_line, some_of};
use comfy_table::Cell;
use std::io::{self, Write};

/// The most cases, and the most remarks, that are shown beside one requirement. The other formats show them
/// all.
const MOST_NAMED: usize = 10;

pub fn write(out: &mut dyn Write, matrix: &Matrix) -> io::Result<()> {
    writeln!(out, "{}\n", runs::listed(&matrix.runs))?;
    let rows = matrix.requirements.iter().map(|line| {
        [text_cell(&line.id), verdict_cell(line.status.looks_like(), line.status), evidence(line)]
    });
    writeln!(out, "{}", table(["requirement", "status", "cases"]).add_rows(rows).trim_fmt())?;
    if !matrix.unknown.is_empty() {
        let rows = matrix.unknown.iter().map(|line| [text_cell(&line.id), evidence(line)]);
        writeln!(out, "\n{}", painted(STRONG, "Named by cases, but not in the list"))?;
        writeln!(out, "{}", table(["id", "cases"]).add_rows(rows).trim_fmt())?;
    }
    if let Some(note) = matrix.note_on_passed_over() {
        writeln!(out, "\n{note}")?;
    }
    let colour = if matrix.is_complete() { Verdict::Passed } else { Verdict::Failed };
    writeln!(out, "\n{}", painted(style(colour), matrix.headline()))
}

/// Lists the cases with one line for each verdict, the worst first, and then the remarks.
fn evidence(line: &Line) -> Cell {
    let verdicts = [None].into_iter().chain(Verdict::ALL.map(Some)).rev();
    let mut lines: Vec<String> = verdicts
        .filter_map(|verdict| {
            let alike: Vec<_> = line.evidence.iter().filter(|entry| entry.verdict == verdict).collect();
            let name = alike.first()?.verdict_name();
            Some(format!("{name}: {}", some_of(alike.iter().map(|entry| &*entry.case), MOST_NAMED)))
        })
        .collect();
    lines.extend(line.remarks.iter().take(MOST_NAMED).map(ToString::to_string));
    if line.remarks.len() > MOST_NAMED {
        lines.push(format!("and {} more", line.remarks.len() - MOST_NAMED));
    }
    Cell::new(lines.iter().map(|text| one_line(text, 2 * WIDEST_CELL)).collect::<Vec<_>>().join("\n"))
}
