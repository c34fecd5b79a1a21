//! What `run` and `resume` share: the display, the engine, the reports and the exit code.

use super::attending::Attending;
use super::outcome::{Finding, Outcome, Refusal, unprinted};
use super::summary::Summary;
use crate::console::{self, Progress};
use crate::engine::{Engine, Stop};
use crate::launch::Launcher;
use crate::plan::{Plan, Request};
use crate::record::{Invocation, Results, RunFolder, RunVerdict, Setting};
use crate::report;
use std::path;
use tokio::runtime::Runtime;
use tokio::task::LocalSet;

// How a person follows a run.
#[derive(clap::Args, Default)]
pub struct Watching {
    /// Shows what drivers print, as they print it
    #[arg(short, long)]
    pub verbose: bool,

    #[command(flatten)]
    pub summary: Summary,

    #[command(flatten)]
    pub attending: Attending,
}

/// Call it before anything is loaded and before any thread is started, since it forks the first keeper.
pub fn launcher() -> Result<Launcher, Refusal> {
    Launcher::new().map_err(|cause| format!("cannot prepare to start steps: {cause}").into())
}

/// Of a run with one job.
pub fn invocation(request: &Request, plan: &Plan) -> Result<Invocation, Refusal> {
    let settings = request.settings.iter().map(|(name, value)| Setting {
        name: name.clone(),
        value: (!plan.is_secret(name)).then(|| value.clone()),
    });
    Ok(Invocation {
        schedules: request.schedules.iter().map(path::absolute).collect::<Result<_, _>>()?,
        settings: settings.collect(),
        expectations: request.expectations.as_ref().map(path::absolute).transpose()?,
        jobs: 1,
        ..Invocation::default()
    })
}

pub fn runtime() -> Result<Runtime, Refusal> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    Ok(runtime.map_err(|cause| format!("cannot start the engine: {cause}"))?)
}

pub fn to_the_end(watching: &Watching, open: impl FnOnce() -> Result<Engine, Refusal>) -> Outcome {
    let runtime = runtime()?;
    let _inside = runtime.enter();
    let engine = open()?;
    let (progress, attendance) = match watching.attending.seat(watching.verbose) {
        Some(seat) => console::attend(&engine, seat).map(|(shown, attendance)| (shown, Some(attendance)))?,
        None => (Progress::start(engine.results(), engine.folder().clone(), watching.verbose)?, None),
    };
    let ending = LocalSet::new().block_on(&runtime, engine.execute(attendance));
    let write_reports = || report::write_all(&ending.folder, &ending.results.lock());
    let (reported, synced) = ending.sync_during(|| progress.finish(write_reports));
    let stored = synced.and(reported.map_err(|fault| fault.to_string()));
    let finding = conclude(stored, watching.summary, &ending.folder, &ending.results.lock(), ending.stop);
    ending.close();
    Ok(finding)
}

/// Prints the summary of a run that has ended, and gives its exit code.
pub fn conclude(
    stored: Result<(), impl std::fmt::Display>,
    summary: Summary,
    folder: &RunFolder,
    results: &Results,
    stop: Option<Stop>,
) -> Finding {
    let printed = summary.print(folder, results).map_err(unprinted);
    let faults: Vec<Refusal> = stored.err().map(Refusal::from).into_iter().chain(printed.err()).collect();
    faults.iter().for_each(Refusal::tell);
    match stop {
        Some(Stop::Signal(number)) => Finding::Signalled(number),
        _ => Finding::expected_if(faults.is_empty() && results.verdict() == RunVerdict::Passed),
    }
}
