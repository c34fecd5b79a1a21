//! `<check>` and `<wait>`.

use super::watcher::{Watch, Watcher, unreadable};
use crate::engine::state::frame::Frame;
use crate::expression::EvaluationError;
use crate::record::{StepInfo, StepOutcome, Verdict, join_id};
use humantime::format_duration;
use std::time::Duration;
use variable_service::Mark;

/// Which writes count for a `<wait>`.
pub enum Since {
    /// The present values, and all later ones.
    Anytime,
    LastStimulus,
    Step(String),
}

pub fn check(frame: &Frame, watch: &Watch) -> StepOutcome {
    let watcher = Watcher::from_now(frame, watch);
    let outcome = match watcher.holds() {
        Ok(true) => StepOutcome::of(Verdict::Passed),
        Ok(false) => StepOutcome::because(
            Verdict::Failed,
            format!("expected {}, but {}", watch.condition.as_wanted(), watcher.seen()),
        ),
        Err(fault @ (EvaluationError::NotANumber(..) | EvaluationError::NotATruthValue(..))) => {
            StepOutcome::because(Verdict::Failed, fault.to_string())
        }
        Err(fault) => StepOutcome::because(Verdict::Error, frame.explain(fault)),
    };
    watcher.describe(outcome)
}

pub async fn wait(
    frame: &Frame<'_>,
    step: &StepInfo,
    watch: &Watch,
    limit: Duration,
    since: Since,
) -> StepOutcome {
    let mut watcher = match since {
        Since::Anytime => Watcher::from_now(frame, watch),
        Since::LastStimulus => Watcher::since(frame, watch, &frame.last_stimulus()),
        Since::Step(id) => match mark_of_step(frame, &id) {
            Some(mark) => Watcher::since(frame, watch, &mark),
            None => {
                return StepOutcome::because(
                    Verdict::Error,
                    format!("since=\"{id}\": that step has not run"),
                );
            }
        },
    };
    let waiting = async {
        tokio::select! {
            biased;
            () = frame.attempt.stopwatch.after(limit) => {}
            held = watcher.until_it_holds() => return held.map(|()| true),
        }
        // A write that came in time counts, however late the commander got to look.
        watcher.held_so_far()
    };
    let outcome = match frame.halt.unless_triggered(waiting).await {
        Ok(Ok(true)) => {
            frame.attempt.marks.borrow_mut().insert(step.id.clone(), watcher.position());
            StepOutcome::of(Verdict::Passed)
        }
        Ok(Ok(false)) => {
            let (limit, seen) = (format_duration(limit), watcher.seen());
            StepOutcome::because(
                Verdict::Failed,
                format!("waited {limit} for {}, but {seen}", watch.condition.as_wanted()),
            )
        }
        Ok(Err(cause)) => unreadable(&cause),
        Err(cause) => cause.into(),
    };
    watcher.describe(outcome)
}

/// The nearest step of that id: beside the wait, then further out, then the latest anywhere in the case.
fn mark_of_step(frame: &Frame, id: &str) -> Option<Mark> {
    let marks = frame.attempt.marks.borrow();
    let outer_paths = frame.path.rmatch_indices('/').map(|(end, _)| &frame.path[..end]);
    let mut paths = [frame.path].into_iter().chain(outer_paths).chain([""]);
    let ending = format!("/{id}");
    let anywhere = || marks.iter().filter(|(full, _)| full.ends_with(&ending)).map(|(_, mark)| mark);
    let nearest = paths.find_map(|path| marks.get(&join_id(path, id)));
    nearest.or_else(|| anywhere().max_by_key(|mark| mark.sequence())).cloned()
}
