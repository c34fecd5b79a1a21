//! `commander profile`: where a run's time, CPU and memory went.

use super::format::Format;
use super::outcome::{CliError, Finding, Outcome, print, print_json};
use crate::input::Input;
use crate::record::{Results, RunFolder};
use crate::report::profile::{Cost, Profile, terminal, trace};
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

const USUAL_TOP: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  commander profile runs/latest --by memory --top 5
  commander profile runs/latest --trace timeline.json")]
pub struct Arguments {
    /// The run folder
    run: PathBuf,
    /// What to rank cases, steps and drivers by
    #[arg(long, value_enum, default_value_t = Cost::Time)]
    by: Cost,
    /// How many of each to list [default: 10, and all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Also writes a timeline, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Tables for people, or JSON for programs
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(arguments: Arguments) -> Outcome {
    let folder = RunFolder::open(&arguments.run)?;
    let results = folder.results()?;
    if let Some(path) = &arguments.trace {
        write_trace(path, &folder, &results)?;
    }
    let (mut profile, top) = (Profile::of(&results, arguments.by), arguments.top.map(NonZeroUsize::get));
    if let Some(cause) = results.steps.read_back_failure() {
        return Err(format!("cannot read every step back from the journal: {cause}").into());
    }
    match arguments.format {
        Format::Text => print(|out| terminal::write(out, &profile, arguments.by, top.unwrap_or(USUAL_TOP)))?,
        Format::Json => {
            profile.truncate(top.unwrap_or(usize::MAX));
            print_json(&profile)?;
        }
    }
    Ok(Finding::AsExpected)
}

fn write_trace(path: &Path, folder: &RunFolder, results: &Results) -> Result<(), CliError> {
    // `observe --trace` names a file to read, so a user may easily name a recording here by mistake.
    let is_taken = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    if Input::locate(path) == folder.trace() || (is_taken && !is_timeline(path)) {
        return Err(
            format!("{} exists and is no timeline; name a new file for --trace", path.display()).into()
        );
    }
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
        trace::write(&mut file, results)?;
        file.flush()
    });
    written.map_err(|cause| format!("cannot write {}: {cause}", path.display()).into())
}

fn is_timeline(path: &Path) -> bool {
    let mut start = [0; trace::OPENING.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == trace::OPENING.as_bytes()
}
