//! Does the work of a step, whatever its kind.

use super::flow::Performed;
use super::groups::Group;
use super::order::RunStep;
use super::prepare::Work;
use crate::engine::state::frame::Frame;
use crate::engine::work::conditions;
use crate::engine::work::process;
use crate::engine::work::questions;
use crate::engine::work::service;
use crate::record::{StepInfo, StepOutcome, Verdict};

/// The rarer kinds are boxed, so that they do not make every step's future large.
pub async fn perform(frame: &Frame<'_>, step: &StepInfo, work: Work<'_>, run_step: RunStep) -> Performed {
    let inside =
        Frame { parent: Some(step.key), path: &step.id, round: None, depth: frame.depth + 1, ..*frame };
    let group = Group { frame: inside, key: step.key, run_step };
    match work {
        Work::Process(command) => process::run(frame, step, *command).await.into(),
        Work::Service(command, ready) => Box::pin(service::start(frame, step, *command, ready)).await.into(),
        Work::Stop(id) => Box::pin(service::stop(frame, &id)).await.into(),
        Work::Set { variable, value } => match frame.attempt.variables.set(&variable, value, &step.id) {
            Ok(()) => StepOutcome::of(Verdict::Passed).into(),
            Err(refusal) => StepOutcome::because(Verdict::Error, refusal.to_string()).into(),
        },
        Work::Check(watch) => conditions::check(frame, &watch).into(),
        Work::Wait { watch, limit, since } => {
            Box::pin(conditions::wait(frame, step, &watch, limit, since)).await.into()
        }
        Work::Hold(watch, steps) => Box::pin(group.hold(&watch, steps)).await,
        Work::Sleep(span) => match frame.halt.unless_triggered(tokio::time::sleep(span)).await {
            Ok(()) => StepOutcome::of(Verdict::Passed).into(),
            Err(cause) => StepOutcome::from(cause).into(),
        },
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
        Work::Poll { every, limit, steps } => Box::pin(group.poll(every, limit, steps)).await,
    }
}
