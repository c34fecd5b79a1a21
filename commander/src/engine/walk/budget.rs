//! Checks whether a case kept within the time and memory that the expectations allow it.

use crate::engine::state::attempt::Attempt;
use crate::engine::state::job::Job;
use crate::engine::state::run::Run;
use crate::record::{Cause, StepResult, Tries, Verdict};
use bytesize::ByteSize;
use humantime::format_duration;
use std::cmp::Reverse;
use std::time::Duration;

/// Describes how the attempt exceeded its time or memory budget, if it did.
pub fn over_budget(run: &Run, job: &Job, attempt: &Attempt, took: Duration) -> Option<String> {
    if let Some(budget) = job.case.expected.time.filter(|&budget| took > budget) {
        let took = Duration::from_millis(took.as_millis() as u64);
        return Some(format!(
            "it took {}, over its budget of {}",
            format_duration(took),
            format_duration(budget)
        ));
    }
    let budget = job.case.expected.memory?;
    let (peak, id) = max_over_steps(run, attempt, |step| {
        Some((step.outcome.process.as_ref()?.max_rss, step.info.id.clone()))
    })?;
    (peak > budget).then(|| format!("{id} used {}, over the budget of {}", ByteSize(peak), ByteSize(budget)))
}

/// Returns an error if the case has a memory budget and a step ran on another host, where memory is not measured.
pub fn unmeasured_memory(run: &Run, job: &Job, attempt: &Attempt) -> Option<Cause> {
    job.case.expected.memory?;
    let (_, id, place) = max_over_steps(run, attempt, |step| {
        let in_driver = || step.info.call.as_ref().map(|_| "in a resident driver".to_owned());
        let place = step.info.host.as_ref().map(|host| format!("on {host}")).or_else(in_driver)?;
        Some((Reverse(step.info.key), step.info.id.clone(), place))
    })?;
    Some(Cause::new(Verdict::Error, format!("its memory budget cannot be checked, as {id} ran {place}")))
}

/// Goes through every step of the attempt, including those that a long run has dropped from memory.
fn max_over_steps<T: Ord>(
    run: &Run,
    attempt: &Attempt,
    measure: impl Fn(&StepResult) -> Option<T>,
) -> Option<T> {
    run.recorder.flush();
    let results = run.recorder.results();
    let (reader, first) = (results.steps.reader(), results.attempts(&attempt.owner).last()?.first_step);
    reader.descend(first, Tries::All).filter_map(|step| measure(&step)).max()
}
