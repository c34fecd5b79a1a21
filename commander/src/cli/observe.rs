//! `commander observe`: judges a recording by the monitors of a schedule.

use super::execute::{self, DisplayArgs};
use super::loading::{Loading, Recording};
use super::outcome::{CliError, Outcome};
use super::summary::Summary;
use crate::console::ProgressReader;
use crate::engine::{Choice, Monitors, Opening};
use crate::input::printable;
use crate::plan;
use crate::record::Invocation;
use std::fs::File;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  commander observe monitors.xml --trace runs/latest/variables.jsonl
  commander observe monitors.xml --trace flight-17.csv --out flight-17")]
pub struct Arguments {
    #[command(flatten)]
    loading: Loading,

    /// The recording: JSON lines or a table, with time, name and value
    #[arg(long, value_name = "FILE")]
    trace: PathBuf,

    #[command(flatten)]
    recording: Recording,

    #[command(flatten)]
    summary: Summary,
}

pub fn run(arguments: Arguments) -> Outcome {
    let launcher = execute::launcher()?;
    let request = arguments.loading.request();
    let plan = Arc::new(plan::load(&request)?);
    let selected: Vec<bool> = plan.cases.iter().map(|case| case.written.is_monitor).collect();
    if !selected.contains(&true) {
        return Err(
            "there is nothing to judge the trace by: no <monitor> stands directly in a <schedule>".into()
        );
    }
    let mut monitors = Monitors::of(&plan, |_| true);
    judge(&arguments.trace, &plan, &mut monitors)?;
    let opening = Opening {
        choice: Choice { selected, rounds: 1 },
        invocation: Invocation {
            trace: Some(path::absolute(&arguments.trace)?),
            ..execute::invocation(&request, &plan)?
        },
        out: arguments.recording.out,
        labels: arguments.recording.labels.into_iter().collect(),
        plan,
        launcher,
    };
    let display = DisplayArgs { summary: arguments.summary, ..DisplayArgs::default() };
    execute::execute_run(&display, || Ok(opening.open()?.recording_only(monitors)))
}

fn judge(path: &Path, plan: &plan::Plan, monitors: &mut Monitors) -> Result<(), CliError> {
    let file = File::open(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let judged = monitors.replay(plan, ProgressReader::of(file)?);
    judged.map_err(|cause| printable(&format!("{}: {cause}", path.display())).into_owned().into())
}
