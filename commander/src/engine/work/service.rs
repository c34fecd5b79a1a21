//! Background processes: starting one, noticing its death, and stopping it.

use super::command::Command;
use super::ending::end_tree;
use super::judge::Criteria;
use super::process::{conclude, launch};
use super::readiness::{Readiness, port_in_use, until_ready};
use super::remote;
use crate::engine::state::attempt::Attempt;
use crate::engine::state::frame::Frame;
use crate::engine::state::logs::Logs;
use crate::engine::state::run::Run;
use crate::launch::{Ending, Exit, Running};
use crate::record::{Cause, Event, Phase, StepInfo, StepKey, StepOutcome, Verdict};
use crate::schedule::is_crash;
use futures_util::future::{OptionFuture, join};
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// A service with no `<ready>` is left this long to show that it can start at all.
const SHORTEST_LIFE: Duration = Duration::from_millis(250);

/// A service from its start to its end.
struct Service {
    run: Rc<Run>,
    attempt: Rc<Attempt>,
    key: StepKey,
    name: String,
    criteria: Criteria<'static>,
    running: Running,
    logs: Logs,
}

pub async fn start(
    frame: &Frame<'_>,
    step: &StepInfo,
    command: Command<'_>,
    signs: Vec<Readiness>,
) -> StepOutcome {
    let berth = match remote::prepare(frame, command.invocation.placement.as_ref()).await {
        Ok(berth) => berth,
        Err(outcome) => return outcome,
    };
    let visit = berth.as_ref().map(|berth| berth.visit.clone());
    if let Some(port) = port_in_use(&signs, visit.as_deref()).await {
        let why = format!("port {port} is open before the service has started, so another program has it");
        return StepOutcome::because(Verdict::Error, why);
    }
    let began = frame.note_stimulus();
    let criteria = command.criteria.into_owned();
    let logs = Logs::of(frame.run, step);
    let mut running = match launch(frame, step, command.invocation, berth, &logs, false).await {
        Ok(running) => running,
        Err(why) => return StepOutcome::because(Verdict::Error, why),
    };
    let ready = tokio::select! {
        biased;
        ready = until_ready(frame, &signs, &began, &logs, visit.as_deref()) => ready.map_err(|outcome| (outcome, None)),
        exit = running.wait() => Err((ended_before_ready(&criteria, &exit), Some(exit))),
        cause = frame.halt.triggered() => Err((cause.into(), None)),
    };
    let name = step.id.rsplit('/').next().unwrap_or_default().to_owned();
    let (run, attempt) = (frame.run.clone(), frame.attempt.clone());
    let mut service = Service { run, attempt, key: step.key, name: name.clone(), criteria, running, logs };
    if let Err((outcome, exit)) = ready {
        let exit = match exit {
            Some(exit) => exit,
            None => end_tree(frame.run, &mut service.running).await,
        };
        service.release();
        return conclude(frame.run, outcome, &exit);
    }
    let stop = CancellationToken::new();
    let trial_ends = Instant::now() + if signs.is_empty() { SHORTEST_LIFE } else { Duration::ZERO };
    let watching = tokio::task::spawn_local(service.watch(stop.clone(), trial_ends));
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

fn ended_before_ready(criteria: &Criteria, exit: &Exit) -> StepOutcome {
    let how = criteria.describe(&exit.ending);
    match exit.ending {
        Ending::Broken(_) => StepOutcome::because(Verdict::Error, how),
        _ => StepOutcome::because(Verdict::Error, format!("it ended with {how} before it was ready")),
    }
}

impl Service {
    /// It is not stopped before `trial_ends`.
    async fn watch(mut self, stop: CancellationToken, trial_ends: Instant) {
        let trial = OptionFuture::from((Instant::now() < trial_ends).then(|| sleep_until(trial_ends)));
        let (exit, on_purpose) = tokio::select! {
            biased;
            exit = self.running.wait() => {
                let was_done = stop.is_cancelled() && matches!(exit.ending, Ending::Code(0)) && Instant::now() < trial_ends;
                (exit, was_done)
            }
            _ = join(stop.cancelled(), trial) => {
                let exit = end_tree(&self.run, &mut self.running).await;
                let was_stopped = !exit.was_unprompted;
                (exit, was_stopped)
            }
        };
        let fault = self.fault(&exit.ending, on_purpose);
        let (run, attempt, key, name) = (self.run.clone(), self.attempt.clone(), self.key, self.name.clone());
        self.release();
        let at_start = run.recorder.results.lock()[key].outcome.clone();
        let outcome = conclude(&run, fault.unwrap_or(at_start), &exit);
        if outcome.verdict.went_wrong() {
            let message = format!("the service {name} {}", outcome.message.as_deref().unwrap_or_default());
            let death = Cause { verdict: outcome.verdict, message, step: Some(key) };
            attempt.record_cause(&run, Some(&death));
            attempt.services.note_death(&death);
            attempt.halt.trigger(death);
        }
        run.recorder.emit(Event::StepFinished { step: key, outcome });
    }

    fn fault(&self, ending: &Ending, on_purpose: bool) -> Option<StepOutcome> {
        let how = self.criteria.describe(ending);
        let report = self.running.report();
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
    fn release(self) {
        self.run.driver_hashes.record_modules(&self.run.recorder, self.running.report());
        match self.running.into_leftovers() {
            Some(leftovers) => self.attempt.adopt(leftovers, self.logs),
            None => self.attempt.keep_masked(&self.run, self.logs),
        }
    }
}
