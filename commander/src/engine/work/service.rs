//! Background processes: starting one, noticing its death, and stopping it.

use super::command::Command;
use super::ending::end_execution;
use super::judge::Criteria;
use super::placement;
use super::process::{self, StartOptions, conclude};
use super::readiness::{Readiness, port_in_use, until_ready};
use crate::engine::state::attempt::Attempt;
use crate::engine::state::frame::Frame;
use crate::engine::state::logs::Logs;
use crate::engine::state::run::Run;
use crate::launch::{Completion, Ending, Execution, RunningProcess};
use crate::record::{Cause, Event, Phase, StepInfo, StepKey, StepOutcome, Verdict};
use crate::schedule::is_crash;
use futures_util::future::{OptionFuture, join};
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// A service with no `<ready>` is left this long to show that it can start at all.
const STARTUP_PERIOD: Duration = Duration::from_millis(250);

/// A service from its start to its end.
struct Service {
    run: Rc<Run>,
    attempt: Rc<Attempt>,
    key: StepKey,
    name: String,
    criteria: Criteria<'static>,
    running: RunningProcess,
    logs: Logs,
}

pub async fn start(
    frame: &Frame<'_>,
    step: &StepInfo,
    command: Command<'_>,
    signs: Vec<Readiness>,
) -> StepOutcome {
    let mut executor = match placement::executor(frame, &command.invocation).await {
        Ok(executor) => executor,
        Err(outcome) => return outcome,
    };
    if let Some(port) = port_in_use(&signs, &executor).await {
        let why = format!("port {port} is open before the service has started, so another program has it");
        return StepOutcome::because(Verdict::Error, why);
    }
    let began = frame.note_stimulus();
    let criteria = command.criteria.into_owned();
    let logs = Logs::of(frame.run, step);
    let options = StartOptions { expect: criteria.expect.clone(), ..StartOptions::default() };
    let mut running = match process::start(frame, step, command.invocation, &mut executor, &logs, options) {
        Ok(running) => running,
        Err(why) => return StepOutcome::because(Verdict::Error, why),
    };
    let ready = tokio::select! {
        biased;
        ready = until_ready(frame, &signs, &began, &logs, &executor) => ready.map_err(|outcome| (outcome, None)),
        completion = running.wait() => Err((ended_before_ready(&criteria, &completion), Some(completion))),
        cause = frame.halt.triggered() => Err((cause.into(), None)),
    };
    let name = step.id.rsplit('/').next().unwrap_or_default().to_owned();
    let (run, attempt) = (frame.run.clone(), frame.attempt.clone());
    let mut service = Service { run, attempt, key: step.key, name: name.clone(), criteria, running, logs };
    if let Err((outcome, completion)) = ready {
        let completion = match completion {
            Some(completion) => completion,
            None => end_execution(frame.run, &mut service.running).await,
        };
        service.release(&completion);
        return conclude(frame.run, outcome, &completion);
    }
    let stop = CancellationToken::new();
    let startup_ends = Instant::now() + if signs.is_empty() { STARTUP_PERIOD } else { Duration::ZERO };
    let watching = tokio::task::spawn_local(service.watch(stop.clone(), startup_ends));
    frame.attempt.services.add(name, step.key, stop, watching);
    StepOutcome::of(Verdict::Passed)
}

pub async fn stop(frame: &Frame<'_>, name: &str) -> StepOutcome {
    if frame.attempt.services.stop(name).await || frame.stage.attempt.services.stop(name).await {
        StepOutcome::of(Verdict::Passed)
    } else if frame.phase == Phase::Teardown {
        // A teardown runs however far its set-up got.
        StepOutcome::because(Verdict::Passed, "it was not running")
    } else {
        StepOutcome::because(Verdict::Error, format!("the service {name} is not running"))
    }
}

fn ended_before_ready(criteria: &Criteria, completion: &Completion) -> StepOutcome {
    let how = criteria.describe(&completion.ending);
    match completion.ending {
        Ending::Broken(_) => StepOutcome::because(Verdict::Error, how),
        _ => StepOutcome::because(Verdict::Error, format!("it ended with {how} before it was ready")),
    }
}

impl Service {
    /// Waits until the service ends or is to be stopped, and records how it ended. It is not stopped before
    /// `startup_ends`.
    async fn watch(mut self, stop: CancellationToken, startup_ends: Instant) {
        let startup = OptionFuture::from((Instant::now() < startup_ends).then(|| sleep_until(startup_ends)));
        let (completion, on_purpose) = tokio::select! {
            biased;
            completion = self.running.wait() => {
                let was_done = stop.is_cancelled() && matches!(completion.ending, Ending::Code(0)) && Instant::now() < startup_ends;
                (completion, was_done)
            }
            _ = join(stop.cancelled(), startup) => {
                let completion = end_execution(&self.run, &mut self.running).await;
                let was_stopped = !completion.ended_by_itself;
                (completion, was_stopped)
            }
        };
        let fault = self.fault(&completion, on_purpose);
        let (run, attempt, key, name) = (self.run.clone(), self.attempt.clone(), self.key, self.name.clone());
        self.release(&completion);
        let at_start = run.recorder.results.lock()[key].outcome.clone();
        let outcome = conclude(&run, fault.unwrap_or(at_start), &completion);
        if outcome.verdict.went_wrong() {
            let message = format!("the service {name} {}", outcome.message.as_deref().unwrap_or_default());
            let death = Cause { verdict: outcome.verdict, message, step: Some(key) };
            attempt.record_cause(&run, Some(&death));
            attempt.services.note_death(&death);
            attempt.halt.trigger(death);
        }
        run.recorder.emit(Event::StepFinished { step: key, outcome });
    }

    fn fault(&self, completion: &Completion, on_purpose: bool) -> Option<StepOutcome> {
        let Completion { ending, report, .. } = completion;
        let how = self.criteria.describe(ending);
        let as_expected = || self.criteria.expect.is_some() && self.criteria.ended_as_expected(ending);
        match ending {
            Ending::Broken(_) => Some(StepOutcome::because(Verdict::Error, format!("broke: {how}"))),
            _ if as_expected() => None,
            _ if report.has_failed_assertion => {
                let reason = report.reason.as_deref().unwrap_or("an assertion did not hold");
                Some(StepOutcome::because(Verdict::Error, format!("failed, with {how}: {reason}")))
            }
            Ending::Signal(number) if is_crash(*number) => {
                Some(StepOutcome::because(Verdict::Error, format!("crashed, with {how}")))
            }
            _ if on_purpose => None,
            _ => Some(StepOutcome::because(Verdict::Error, format!("ended early, with {how}"))),
        }
    }

    /// Hands what it left running to its attempt.
    fn release(self, completion: &Completion) {
        self.run.driver_hashes.record_modules(&self.run.recorder, &completion.report);
        match self.running.into_orphans() {
            Some(orphans) => self.attempt.adopt(orphans, self.logs),
            None => self.attempt.keep_masked(&self.run, self.logs),
        }
    }
}
