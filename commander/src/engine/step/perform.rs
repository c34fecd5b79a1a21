//! Does the work of a step, whatever its kind.

use super::flow::Performed;
use super::groups::Group;
use super::order::RunStep;
use super::prepare::Work;
use super::{hold, poll};
use crate::engine::state::frame::Frame;
use crate::engine::work::process;
use crate::engine::work::questions;
use crate::engine::work::service;
use crate::engine::work::{call, check, resident, wait};
use crate::record::{StepInfo, StepOutcome, Verdict};
use bytes::Bytes;
use variable_service::Value;

/// The rarer kinds are boxed, so that they do not make every step's future large.
pub async fn perform(frame: &Frame<'_>, step: &StepInfo, work: Work<'_>, run_step: RunStep) -> Performed {
    let inside =
        Frame { parent: Some(step.key), path: &step.id, round: None, depth: frame.depth + 1, ..*frame };
    let group = Group { frame: inside, key: step.key, run_step };
    match work {
        Work::Process(command) => process::run(frame, step, *command).await.into(),
        Work::DriverCall(prepared) => Box::pin(call::call(frame, step, *prepared)).await.into(),
        Work::Restart(target) => Box::pin(resident::restart(frame, step, &target)).await.into(),
        Work::Service(command, ready) => Box::pin(service::start(frame, step, *command, ready)).await.into(),
        Work::Stop(id) => {
            frame.note_stimulus();
            Box::pin(service::stop(frame, &id)).await.into()
        }
        Work::Set { variable, value, inputs } => set(frame, step, &variable, value, &inputs).into(),
        Work::Check { watch, fresh } => check::check(frame, step, &watch, fresh).into(),
        Work::Wait { watch, limit, since } => {
            Box::pin(wait::wait(frame, step, &watch, limit, since)).await.into()
        }
        Work::Hold { watch, max_gap, steps } => Box::pin(hold::hold(group, &watch, max_gap, steps)).await,
        Work::Sleep(span) => {
            frame
                .branch()
                .sleeps
                .replace_with(|(count, _)| (*count + 1, Some(frame.attempt.variables.mark())));
            match frame.halt.unless_triggered(tokio::time::sleep(span)).await {
                Ok(()) => StepOutcome::of(Verdict::Passed).into(),
                Err(cause) => StepOutcome::from(cause).into(),
            }
        }
        Work::Manual { expected, variable } => {
            frame.note_stimulus();
            Box::pin(questions::manual_step(frame, frame.masked(step.clone()), expected, variable))
                .await
                .into()
        }
        Work::Call { steps, arguments } => {
            let parameters_since = frame.attempt.variables.mark().sequence();
            Group { frame: Frame { arguments: Some(&arguments), parameters_since, ..inside }, ..group }
                .sequence(steps)
                .await
        }
        Work::Sequence(steps) => group.sequence(steps).await,
        Work::Parallel(steps) => Box::pin(group.parallel(steps)).await,
        Work::Repeat { times, steps } => Box::pin(group.repeat(times, steps)).await,
        Work::Poll { every, limit, steps } => Box::pin(poll::poll(group, every, limit, steps)).await,
    }
}

fn set(
    frame: &Frame,
    step: &StepInfo,
    variable: &str,
    value: Bytes,
    inputs: &[(String, Value)],
) -> StepOutcome {
    if frame.is_command_variable(variable) {
        frame.note_stimulus();
    }
    if let Err(refusal) = frame.attempt.variables.set(variable, value.clone(), &step.id) {
        return StepOutcome::because(Verdict::Error, refusal.to_string());
    }
    frame.note_assignment(variable, value, &step.id, inputs);
    frame.branch().matched.borrow_mut().retain(|(name, _)| name != variable);
    StepOutcome::of(Verdict::Passed)
}
