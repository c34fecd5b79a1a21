//! `commander report`: writes a run's reports again from its journal.

use super::format::Format;
use super::outcome::{Finding, Outcome, print, print_json};
use crate::record::{Journal, RunFolder, RunVerdict};
use crate::report;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  commander report runs/latest")]
pub struct Arguments {
    /// The run folder; its run may be finished, live or killed
    run: PathBuf,
    /// The summary for people, or JSON for programs
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(arguments: Arguments) -> Outcome {
    let folder = RunFolder::open(&arguments.run)?;
    let was_alive = Journal::is_being_written(&folder.journal());
    let mut results = folder.results()?;
    let mut written = report::write_all(&folder, &results);
    if was_alive && !results.finished {
        // A run that has ended meanwhile must not be left with reports from before its end.
        let latest = folder.results()?;
        if latest.finished {
            written = report::write_all(&folder, &latest);
            results = latest;
        }
    }
    match arguments.format {
        Format::Text => print(|out| report::summary::write(out, &folder, &results))?,
        Format::Json => print_json(&report::Overview::of(&folder, &results))?,
    }
    written?;
    Ok(Finding::expected_if(results.verdict() == RunVerdict::Passed))
}
