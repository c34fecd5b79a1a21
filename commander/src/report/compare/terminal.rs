//! The comparison on a terminal.

use super::{Change, Comparison, Drift, Slowdown};
use crate::record::Verdict;
use crate::report::runs;
use crate::report::terminal::{painted, style, table, text_cell, verdict_cell};
use crate::report::text::{duration, printable_lines};
use comfy_table::Cell;
use std::io::{self, Write};

const MOST_ROWS: usize = 100;

pub fn write(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    writeln!(out, "{}", runs::listed(&comparison.runs))?;
    for section in comparison.sections() {
        let rows = section.changes.iter().map(change_row);
        list(out, section.title, section.looks_like, ["case", "before", "after", "why"], rows)?;
    }
    let slower = comparison.slower.iter().map(slowdown_row);
    list(out, "Slower", Verdict::Flaky, ["case", "usually", "now", "factor"], slower)?;
    let drifting = comparison.drifting.iter().map(drift_row);
    list(
        out,
        "Drifting measurements",
        Verdict::Flaky,
        ["step", "variable", "limits", "latest values"],
        drifting,
    )?;
    writeln!(out, "\n{}", painted(style(comparison.looks_like()), printable_lines(&comparison.headline())))
}

fn list(
    out: &mut dyn Write,
    title: &str,
    looks_like: Verdict,
    headings: [&str; 4],
    rows: impl ExactSizeIterator<Item = [Cell; 4]>,
) -> io::Result<()> {
    let count = rows.len();
    if count == 0 {
        return Ok(());
    }
    writeln!(out, "\n{} ({count})", painted(style(looks_like), title))?;
    writeln!(out, "{}", table(headings).add_rows(rows.take(MOST_ROWS)).trim_fmt())?;
    if count > MOST_ROWS {
        writeln!(out, " and {} more, which --format html or json lists", count - MOST_ROWS)?;
    }
    Ok(())
}

fn change_row(change: &Change) -> [Cell; 4] {
    let verdict =
        |verdict: Option<Verdict>| verdict.map_or(Cell::new("absent"), |known| verdict_cell(known, known));
    let why = change.message.as_deref().unwrap_or_default();
    [text_cell(&change.id), verdict(change.before), verdict(change.after), text_cell(why)]
}

fn slowdown_row(slowdown: &Slowdown) -> [Cell; 4] {
    let [before, after] = [slowdown.before, slowdown.after].map(|time| Cell::new(duration(time)));
    [text_cell(&slowdown.id), before, after, Cell::new(slowdown.factor())]
}

fn drift_row(drift: &Drift) -> [Cell; 4] {
    [&drift.step, &drift.variable, &drift.limits(), &drift.latest_values()].map(|text| text_cell(text))
}
