//! The profile on a terminal.

use super::{Cost, Profile, Usage, import_hint};
use crate::record::Seconds;
use crate::report::terminal::{FAINT, STRONG, align_right, painted, table, text_cell};
use crate::report::text::{duration, one_line, size};
use comfy_table::Cell;
use std::io::{self, Write};

const WIDEST_BAR: f64 = 24.0;
const WIDEST_HINT: usize = 300;
const WIDEST_NAME: usize = 60;

/// Shows the first `top` of each list.
pub fn write(out: &mut dyn Write, profile: &Profile, cost: Cost, top: usize) -> io::Result<()> {
    writeln!(out, "{}", painted(STRONG, format!("The run took {}", duration(profile.duration))))?;
    shares(out, profile)?;
    heaviest(out, profile)?;
    let by = match cost {
        Cost::Time => "time",
        Cost::Cpu => "CPU",
        Cost::Memory => "memory",
    };
    list(out, &format!("Cases by {by}"), "case", &profile.cases, top)?;
    list(out, &format!("Steps by {by}"), "step", &profile.steps, top)?;
    list(out, &format!("Drivers by {by}"), "driver", &profile.drivers, top)?;
    if !profile.waits.is_empty() {
        let rows = profile.waits.iter().take(top);
        let mut table = table(["step", "waiting", "for"]);
        table.add_rows(rows.map(|wait| [text_cell(&wait.id), time(wait.waiting), text_cell(&wait.what)]));
        align_right(&mut table, [1]);
        writeln!(out, "\n{}\n{}", title("Longest waits", profile.waits.len(), top), table.trim_fmt())?;
    }
    if !profile.imports.is_empty() {
        writeln!(out, "\n{}", title("Slow imports", profile.imports.len(), top))?;
    }
    for cost in profile.imports.iter().take(top) {
        writeln!(out, " {}", one_line(&import_hint(cost), WIDEST_HINT))?;
    }
    Ok(())
}

fn shares(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let time = &profile.time;
    let shares = [
        ("running processes", time.processes),
        ("waiting", time.waiting),
        ("waiting for the operator", time.operator),
        ("waiting for a resource", time.held_up),
        ("stopped until resumed", time.stopped),
        ("the commander's overhead", time.overhead),
    ];
    for (name, seconds) in shares.into_iter().filter(|&(_, seconds)| seconds > 0.0) {
        let share = (seconds / profile.duration).min(1.0);
        let bar = "█".repeat((share * WIDEST_BAR).round() as usize);
        let line = format!(" {name:<26}{:>9}{:>5.0}%  {bar}", duration(seconds), share * 100.0);
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

fn heaviest(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let most = |cost: Cost| profile.steps.iter().max_by(|a, b| cost.compare(a, b));
    let Some(busiest) = most(Cost::Cpu).filter(|step| step.cpu > 0.0) else { return Ok(()) };
    let id = |step: &Usage| one_line(&step.id, WIDEST_NAME);
    writeln!(out, "\n{}", painted(STRONG, format!("Its processes used {} of CPU", duration(profile.cpu))))?;
    writeln!(out, " {:<26}{:>9}  {}", "most CPU", duration(busiest.cpu), id(busiest))?;
    let Some(largest) = most(Cost::Memory).filter(|step| step.max_rss > 0) else { return Ok(()) };
    writeln!(out, " {:<26}{:>9}  {}", "most memory", size(largest.max_rss), id(largest))
}

fn list(out: &mut dyn Write, name: &str, heading: &str, usages: &[Usage], top: usize) -> io::Result<()> {
    if usages.is_empty() {
        return Ok(());
    }
    let mut table = table([heading, "runs", "time", "waiting", "CPU", "memory"]);
    for usage in usages.iter().take(top) {
        let memory = Cell::new(if usage.max_rss == 0 { "-".into() } else { size(usage.max_rss) });
        let [duration, waiting, cpu] = [usage.duration, usage.waiting, usage.cpu].map(time);
        table.add_row([text_cell(&usage.id), Cell::new(usage.count), duration, waiting, cpu, memory]);
    }
    align_right(&mut table, 1..6);
    writeln!(out, "\n{}\n{}", title(name, usages.len(), top), table.trim_fmt())
}

fn title(name: &str, count: usize, top: usize) -> String {
    let part = if count > top { painted(FAINT, format!(" ({top} of {count})")) } else { String::new() };
    painted(STRONG, name) + &part
}

fn time(seconds: Seconds) -> Cell {
    Cell::new(if seconds > 0.0 { duration(seconds) } else { "-".into() })
}
