//! The summary with which a command that makes or reports a run ends.

use super::format::SummaryFormat;
use super::outcome::{write_json, write_to};
use crate::console::streams::{self, Blocking};
use crate::record::{Results, RunFolder};
use crate::report;
use std::io;

// The option that chooses the format of the summary.
// The options for the summary that is printed when a run ends.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Summary {
    /// The summary for people, JSON for programs, or Markdown for a CI job's page
    #[arg(long, value_enum, default_value = "text")]
    format: SummaryFormat,
}

impl Summary {
    pub fn print(self, folder: &RunFolder, results: &Results) -> io::Result<()> {
        match self.format {
            SummaryFormat::Text => {
                write_to(streams::stdout(), |out| report::summary::write(out, folder, results))
            }
            SummaryFormat::Markdown => {
                write_to(Blocking(io::stdout().lock()), |out| report::markdown::write(out, folder, results))
            }
            SummaryFormat::Json => write_to(Blocking(io::stdout().lock()), |out| {
                write_json(out, &report::Overview::of(folder, results))
            }),
        }
    }
}
