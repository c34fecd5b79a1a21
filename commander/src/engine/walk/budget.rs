//! Whether a case kept within the time and memory that the expectations allow it.

use crate::engine::state::attempt::Attempt;
use crate::engine::state::job::Job;
use crate::engine::state::run::Run;
use crate::record::{Cause, Verdict};
use bytesize::ByteSize;
use humantime::format_duration;
use std::time::Duration;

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
    let results = run.recorder.results.lock();
    let steps = results.descend(&results.attempts(&attempt.owner).last()?.steps);
    let (peak, id) =
        steps.filter_map(|step| Some((step.outcome.process.as_ref()?.max_rss, &step.info.id))).max()?;
    (peak > budget).then(|| format!("{id} used {}, over the budget of {}", ByteSize(peak), ByteSize(budget)))
}

/// A budget is not met by steps whose memory nobody saw.
pub fn unmeasured_memory(run: &Run, job: &Job, attempt: &Attempt) -> Option<Cause> {
    job.case.expected.memory?;
    let results = run.recorder.results.lock();
    let steps = results.descend(&results.attempts(&attempt.owner).last()?.steps);
    let (id, host) = steps.filter_map(|step| Some((&step.info.id, step.info.host.as_ref()?))).next()?;
    Some(Cause::new(Verdict::Error, format!("its memory budget cannot be checked, as {id} ran on {host}")))
}
