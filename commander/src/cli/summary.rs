//! The summary with which a command that makes or reports a run ends.

use super::format::Format;
use super::outcome::write_json;
use crate::record::{Results, RunFolder};
use crate::report;
use std::io::{self, Write};

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Summary {
    /// The summary for people, or JSON for programs
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

impl Summary {
    pub fn write(self, output: &mut dyn Write, folder: &RunFolder, results: &Results) -> io::Result<()> {
        match self.format {
            Format::Text => report::summary::write(output, folder, results),
            Format::Json => write_json(output, &report::Overview::of(folder, results)),
        }
    }
}
