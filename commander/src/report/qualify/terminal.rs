//! A qualification on a terminal.

use super::{Qualification, Standing, Trial};
use crate::report::runs;
use crate::report::terminal::{WIDEST_CELL, align_right, painted, style, table, text_cell, verdict_cell};
use crate::report::text::one_line;
use comfy_table::Cell;
use std::io::{self, Write};
use std::slice;

pub fn write(out: &mut dyn Write, qualification: &Qualification) -> io::Result<()> {
    writeln!(out, "{}\n", runs::listed(slice::from_ref(&qualification.run)))?;
    write_trials(out, &qualification.readings(), "reading", |trial| trial.reading_text().to_owned())?;
    write_trials(out, &qualification.shortfalls(), "why", Trial::explanation)?;
    writeln!(out, "{}\n", counts(qualification))?;
    writeln!(out, "{}", painted(style(qualification.looks_like()), qualification.headline()))?;
    qualification
        .obstacles
        .iter()
        .try_for_each(|obstacle| writeln!(out, "  {}", one_line(obstacle, WIDEST_CELL)))
}

fn counts(qualification: &Qualification) -> String {
    let mut table = table(["level"].into_iter().chain(Standing::COUNTED.map(Standing::plural)));
    for level in &qualification.levels {
        let cells = Standing::COUNTED.map(|standing| match level.count(standing) {
            0 => Cell::new(0),
            count => verdict_cell(standing.looks_like(), count),
        });
        table.add_row([Cell::new(level.level.letter())].into_iter().chain(cells));
    }
    align_right(&mut table, 1..=Standing::COUNTED.len());
    table.trim_fmt()
}

fn write_trials(
    out: &mut dyn Write,
    trials: &[&Trial],
    heading: &str,
    say: fn(&Trial) -> String,
) -> io::Result<()> {
    if trials.is_empty() {
        return Ok(());
    }
    let rows = trials.iter().map(|trial| {
        [
            Cell::new(trial.part.level.letter()),
            text_cell(&trial.id),
            verdict_cell(trial.result.looks_like(), trial.result.name()),
            text_cell(&say(trial)),
        ]
    });
    writeln!(out, "{}\n", table(["level", "case", "result", heading]).add_rows(rows).trim_fmt())
}
