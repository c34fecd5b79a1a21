//! `commander compare`: what changed from run to run.

use super::format::PageFormat;
use super::outcome::{Finding, Outcome, print, print_bytes, print_json};
use crate::record::RunFolder;
use crate::report::compare::{Comparison, History, page, terminal};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  commander compare runs/4.1 runs/4.2
  commander compare nightly/* --format html > comparison.html")]
pub struct Arguments {
    /// Run folders, the oldest first
    #[arg(value_name = "RUN", num_args = 2.., required = true)]
    runs: Vec<PathBuf>,
    /// The form in which it is written to standard output
    #[arg(long, value_enum, default_value_t = PageFormat::Text)]
    format: PageFormat,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut folders =
        arguments.runs.iter().map(|path| RunFolder::open(path)).collect::<Result<Vec<_>, _>>()?;
    // `runs/*` ends with the link `runs/latest`, and a run compared with itself would hide any regression.
    if let [_, .., newest, link] = &folders[..]
        && link.path() == newest.path()
        && link.shown().components().as_path().is_symlink()
    {
        folders.pop();
    }
    let mut history = History::default();
    for folder in &folders {
        history.add(folder, &folder.results()?);
    }
    let comparison = Comparison::of(history);
    match arguments.format {
        PageFormat::Text => print(|out| terminal::write(out, &comparison))?,
        PageFormat::Json => print_json(&comparison)?,
        PageFormat::Html => print_bytes(|out| page::write(out, &comparison))?,
    }
    Ok(Finding::expected_if(!comparison.regressed))
}
