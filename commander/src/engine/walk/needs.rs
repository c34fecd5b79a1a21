//! Checks that the cases which a case `needs` have passed, and that `resume` has not undone their work.

use crate::engine::state::job::Job;
use crate::engine::state::run::Run;
use crate::record::{CaseResult, Phase, Results, Verdict};

/// Returns why the case is blocked, if a case that it needs has a verdict that `is_enough` rejects.
pub fn unmet_need(run: &Run, job: &Job, is_enough: fn(Verdict) -> bool) -> Option<String> {
    job.needs(&run.plan).find_map(|id| {
        let verdict = run.recorder.results().case(&id).map_or(Verdict::NotRun, |case| case.verdict);
        (!is_enough(verdict)).then(|| format!("it needs {id}, whose verdict is {verdict}"))
    })
}

/// Returns why the case is blocked, if its schedule's set-up or teardown may have undone the work of a case that it needs.
pub fn undone_need(run: &Run, job: &Job) -> Option<String> {
    if !run.resume_state.is_resumed {
        return None;
    }
    let results = run.recorder.results();
    job.needs(&run.plan).find_map(|id| {
        let part = fixture_run_since(&results, results.case(&id)?, job.case.schedule)?;
        Some(format!(
            "it needs {id}, but the schedule's {part} has run since and may have undone what {id} did; \
             `resume --rerun-needed` runs {id} again first"
        ))
    })
}

fn fixture_run_since(results: &Results, needed: &CaseResult, schedule: usize) -> Option<&'static str> {
    let since = needed.attempts.last()?.started;
    let steps = results.schedules[schedule]
        .attempts
        .iter()
        .enumerate()
        .flat_map(|(number, attempt)| attempt.steps.iter().map(move |&key| (number, &results[key])));
    // An outermost step with a round is a service that a case has restarted.
    let steps = steps.filter(|(_, step)| step.info.round.is_none());
    let mut later = steps.filter(|(_, step)| !step.omitted && step.started > since).peekable();
    // If the needed case is in an earlier schedule, this schedule's first set-up always comes after it, and does
    // not count.
    let usual = later.peek().map(|(number, _)| *number).filter(|_| needed.info.schedule != schedule);
    later.find_map(|(number, step)| match step.info.phase {
        Phase::Teardown => Some("teardown"),
        Phase::Setup | Phase::Body => (Some(number) != usual).then_some("set-up"),
    })
}
