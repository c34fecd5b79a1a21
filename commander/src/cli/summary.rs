//! The summary with which a command that makes or reports a run ends.

use super::format::Format;
use super::outcome::{Refusal, print, print_json};
use crate::record::{Results, RunFolder};
use crate::report;

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Summary {
    /// The summary for people, or JSON for programs
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Summary {
    pub fn print(self, folder: &RunFolder, results: &Results) -> Result<(), Refusal> {
        match self.format {
            Format::Text => print(|out| report::summary::write(out, folder, results)),
            Format::Json => print_json(&report::Overview::of(folder, results)),
        }
    }
}
