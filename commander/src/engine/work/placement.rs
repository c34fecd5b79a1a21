//! Decides where a step runs, and makes that place ready.

use crate::engine::state::frame::Frame;
use crate::launch::{Destination, Executor, Fault, FetchError, Invocation};
use crate::record::{StepOutcome, Verdict};
use crate::schedule::{Driver, Host, Template};

/// The step's host, or else its driver's, or else its case's. `None` is this machine.
pub fn destination(
    frame: &Frame,
    own: Option<&Template>,
    driver: Option<&Driver>,
) -> Result<Option<Destination>, String> {
    let of_driver = || driver?.host.as_ref();
    let of_case = || frame.case?.written.host.as_ref();
    // Only the step's own attribute is written inside a block.
    let outside = frame.outside_blocks();
    let name = match (own, of_driver(), of_case()) {
        (Some(name), _, _) | (None, Some(name), _) => frame.text(name)?,
        (None, None, Some(name)) => outside.text(name)?,
        (None, None, None) => return Ok(None),
    };
    let host = match frame.context.schedule.hosts.get(&name) {
        Some(host) => host,
        None if name == Host::LOCAL => return Ok(None),
        None => return Err(format!("there is no host named {name}")),
    };
    let own = Frame { here: &host.place.source.folder, ..outside };
    Ok(Some(Destination {
        user: host.user.as_ref().map(|user| own.word(user)).transpose()?,
        port: own.optional(&host.port)?,
        options: own.words(&host.options)?,
        address: own.word(&host.address)?,
        folder: own.here.into(),
        name,
    }))
}

/// Gathers the files that earlier steps wrote elsewhere, and makes the step's own place ready.
/// The time that this takes does not count against the step's timeout.
pub async fn executor<'a>(frame: &Frame<'a>, invocation: &Invocation) -> Result<Executor<'a>, StepOutcome> {
    gather_files(frame).await?;
    let (run, files) = (frame.run, &frame.attempt.files);
    let preparing = Executor::prepare(&run.launcher, invocation, files, run.server.address());
    frame.halt.unless_triggered(preparing).await?.map_err(|why| StepOutcome::because(Verdict::Error, why))
}

pub async fn gather_files(frame: &Frame<'_>) -> Result<(), StepOutcome> {
    let attempt = frame.attempt;
    if attempt.files.has_copies() {
        attempt
            .record_losses(frame.run, frame.halt.unless_triggered(Box::pin(attempt.files.gather())).await?);
    }
    Ok(())
}

/// The outcome of a step whose files are lost. Even a failure becomes an error, since `xfail` could excuse a failure.
pub fn with_loss(outcome: StepOutcome, fault: Option<Fault>, loss: &FetchError) -> StepOutcome {
    let message = match (&outcome.message, fault, loss) {
        (Some(own), Some(Fault::ConnectionLost), FetchError::ConnectionLost(_)) => {
            format!("{own}; its files there can be fetched only on a new connection")
        }
        (Some(own), _, _) => format!("{own}; {loss}"),
        (None, _, _) => loss.to_string(),
    };
    let stands = matches!(outcome.verdict, Verdict::Timeout | Verdict::Aborted);
    let verdict = if stands { outcome.verdict } else { Verdict::Error };
    StepOutcome { verdict, message: Some(message), skip: None, ..outcome }
}
