//! Which steps of an interrupted teardown must not run a second time.

use crate::record::{Attempt, Phase, Results, StepKey, Verdict};
use foldhash::HashSet;

/// Returns the full ids of the steps that must not run again. With `one_turn_settles`, that includes steps that went
/// wrong or were skipped.
pub fn settled_steps(results: &Results, attempt: &Attempt, one_turn_settles: bool) -> HashSet<String> {
    let mut settled = HashSet::default();
    let mut pending: Vec<StepKey> = attempt.steps.clone();
    while let Some(key) = pending.pop() {
        let step = &results[key];
        let cut_short = || results.descend(&[key]).any(|inner| inner.verdict() == Verdict::Aborted);
        let had_its_turn = step.verdict().is_fault() || step.verdict() == Verdict::Skipped;
        if results.is_done(key) || (one_turn_settles && had_its_turn && !step.retried && !cut_short()) {
            settled.extend(results.descend(&[key]).map(|within| within.info.id.clone()));
        } else if !step.retried && !step.info.kind.starts_over_on_resume() {
            pending.extend(&step.children);
        }
    }
    for step in awaited_again(results, attempt, &settled) {
        for key in results.lineage(step) {
            settled.remove(&results[key].info.id);
        }
    }
    settled
}

/// Returns the steps from each command up to an unfinished wait for its reply. The reply was lost with the killed run,
/// so the command has to be sent again.
fn awaited_again(results: &Results, attempt: &Attempt, settled: &HashSet<String>) -> Vec<StepKey> {
    let (mut again, mut since_command) = (Vec::new(), Vec::new());
    for step in
        results.descend(&attempt.steps).filter(|step| step.info.phase == Phase::Teardown && !step.omitted)
    {
        if step.info.kind.sends_command() {
            since_command.clear();
        }
        since_command.push(step.info.key);
        let is_settled = |key: StepKey| settled.contains(&results[key].info.id);
        if step.info.fresh && !results.lineage(step.info.key).any(is_settled) {
            again.append(&mut since_command);
        }
    }
    again
}
