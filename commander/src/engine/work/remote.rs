//! What a step on another host needs beyond a local one: its host, its files there, and their way back.

use super::imported::{Awaited, has_result};
use crate::engine::state::frame::Frame;
use crate::engine::state::run::Run;
use crate::launch::remote::{Berth, Destination, Needs, Results, Visit};
use crate::record::{StepInfo, StepOutcome, Verdict};
use crate::schedule::{Driver, Expect, Host, Process};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Where a step runs, if not here.
pub struct Placement {
    pub destination: Destination,
    /// To be copied there.
    pub driver_files: Vec<PathBuf>,
    /// It decides whether a status such as 130 is a result or a signal.
    pub expect: Option<Expect>,
    pub detach: bool,
}

/// The step's host, or else its driver's, or else its case's. `None` is this machine.
pub fn destination(
    frame: &Frame,
    process: &Process,
    driver: Option<&Driver>,
) -> Result<Option<Destination>, String> {
    let of_driver = || driver?.host.as_ref();
    let of_case = || frame.case?.written.host.as_ref();
    // Only the step's own attribute is written inside a block.
    let outside = Frame { arguments: None, ..*frame };
    let name = match (&process.host, of_driver(), of_case()) {
        (Some(name), _, _) | (None, Some(name), _) => frame.text(name)?,
        (None, None, Some(name)) => outside.text(name)?,
        (None, None, None) => return Ok(None),
    };
    let host = match frame.stage.schedule.hosts.get(&name) {
        Some(host) => host,
        None if name == Host::LOCAL => return Ok(None),
        None => return Err(format!("there is no host named {name}")),
    };
    let own = Frame { here: &host.place.source.folder, ..outside };
    let mut options: Vec<OsString> = Vec::new();
    if let Some(user) = &host.user {
        options.extend(["-l".into(), own.word(user)?]);
    }
    if let Some(port) = own.optional(&host.port)? {
        options.extend(["-p".into(), port.to_string().into()]);
    }
    options.extend(host.options.iter().map(|word| own.word(word)).collect::<Result<Vec<_>, _>>()?);
    Ok(Some(Destination { name, address: own.word(&host.address)?, options, folder: own.here.into() }))
}

/// Before any process step: gathers the files that the case has on hosts, and readies the step's own host.
/// The time that this takes does not count against the step's timeout.
pub async fn prepare(frame: &Frame<'_>, placement: Option<&Placement>) -> Result<Option<Berth>, StepOutcome> {
    let (run, attempt) = (frame.run, frame.attempt);
    if placement.is_none() && attempt.visits.is_empty() {
        return Ok(None);
    }
    let work = async {
        attempt.record_losses(run, attempt.visits.bring_back().await);
        let Some(Placement { destination, driver_files, .. }) = placement else { return Ok(None) };
        let case_folder = attempt.folder.path();
        let needs = Needs { destination, variable_service: run.server.address(), case_folder, driver_files };
        run.launcher.hosts.prepare(&needs, &attempt.visits).await.map(Some)
    };
    // Boxed, so that local steps do not carry its size.
    frame.halt.unless_triggered(Box::pin(work)).await?.map_err(error)
}

/// `results=` on a host: the files are fetched, and then judged as local ones are.
pub struct AwaitedResults(Results, Awaited);

impl AwaitedResults {
    pub async fn at(frame: &Frame<'_>, visit: &Visit, written: &Path) -> Result<Self, StepOutcome> {
        let results = frame.halt.unless_triggered(Box::pin(visit.results(written))).await?.map_err(error)?;
        let awaited = Awaited::at(results.copy.clone()).await;
        Ok(Self(results, awaited))
    }

    pub async fn judge(self, frame: &Frame<'_>, step: &StepInfo, outcome: StepOutcome) -> StepOutcome {
        let Self(mut results, awaited) = self;
        match awaited.import(frame, step, has_result(&outcome), Some(&mut results)).await {
            Ok(import) => {
                let outcome = import.weigh(outcome);
                StepOutcome {
                    message: outcome.message.as_ref().map(|text| results.as_on_host(text)),
                    ..outcome
                }
            }
            Err(why) => with_loss(outcome, why),
        }
    }
}

/// After a step on a host.
pub async fn bring_back(run: &Run, visit: &Visit, outcome: StepOutcome) -> StepOutcome {
    match run.fetching(visit.bring_back()).await.flatten() {
        Ok(()) => outcome,
        Err(why) => with_loss(outcome, why),
    }
}

/// Even a failure becomes an error, since `xfail` could excuse a failure.
fn with_loss(outcome: StepOutcome, loss: String) -> StepOutcome {
    let stands = matches!(outcome.verdict, Verdict::Timeout | Verdict::Aborted);
    let message = match &outcome.message {
        Some(own) if !loss.ends_with(own.as_str()) => format!("{own}; {loss}"),
        Some(own) => format!("{own}; its files there can be fetched only on a new connection"),
        None => loss,
    };
    let verdict = if stands { outcome.verdict } else { Verdict::Error };
    StepOutcome { verdict, message: Some(message), skip: None, ..outcome }
}

fn error(why: String) -> StepOutcome {
    StepOutcome::because(Verdict::Error, why)
}
