//! Shares out a stretch of time among what was going on in it.

use crate::record::{PauseReason, Results, Seconds, StepKind, StepResult};
use serde::Serialize;

/// What a run spends its time on. When several go on at once, the time counts for the one that is listed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Process,
    Operator,
    Waiting,
    HeldUp,
    Stopped,
}

/// Seconds that add up to the whole stretch.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Shares {
    /// The time during which at least one process step was running.
    pub processes: Seconds,
    /// Waits, sleeps, the pauses of polls, services starting and stopping, and monitors' last deadlines.
    pub waiting: Seconds,
    /// Manual steps and pauses.
    pub operator: Seconds,
    /// Waiting for a resource that another run holds.
    pub held_up: Seconds,
    /// Between an interruption and `resume`, or between a run and its rerun.
    pub stopped: Seconds,
    /// The rest, which is the commander's own work between steps.
    pub overhead: Seconds,
}

/// A span of time in which one thing went on.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: Seconds,
    pub end: Seconds,
    activity: Activity,
}

/// Adds up stretches, which must come in the order of their starts, without keeping them.
#[derive(Clone, Copy, Default)]
pub struct Sweep {
    /// For each activity, the time covered by it or by any that goes before it, and where that cover ends.
    covered: [(Seconds, Seconds); 5],
}

impl Sweep {
    pub fn add(&mut self, Stretch { start, end, activity }: Stretch) {
        for (seconds, until) in &mut self.covered[activity as usize..] {
            *seconds += (end - start.max(*until)).max(0.0);
            *until = until.max(end);
        }
    }

    /// What the stretches leave of `whole` is overhead.
    pub fn shares(&self, whole: Seconds) -> Shares {
        let mut before = 0.0;
        let [processes, operator, waiting, held_up, stopped] = self
            .covered
            .map(|(seconds, _)| rounded((seconds - std::mem::replace(&mut before, seconds)).max(0.0)));
        Shares {
            processes,
            waiting,
            operator,
            held_up,
            stopped,
            overhead: rounded((whole - before).max(0.0)),
        }
    }
}

impl Shares {
    /// The time of these stretches alone, so without overhead.
    pub fn of(mut stretches: Vec<Stretch>) -> Self {
        stretches.sort_by(|one, other| one.start.total_cmp(&other.start));
        let mut sweep = Sweep::default();
        stretches.into_iter().for_each(|stretch| sweep.add(stretch));
        sweep.shares(0.0)
    }
}

/// Rounds to the journal's microseconds, which removes the error that summing floats adds.
pub fn rounded(seconds: Seconds) -> Seconds {
    (seconds * 1e6).round() / 1e6
}

impl Stretch {
    pub fn of(step: &StepResult) -> Option<Self> {
        use StepKind::*;
        let activity = match step.info.kind {
            _ if step.omitted => return None,
            Step | Shell | Restart => Activity::Process,
            Manual => Activity::Operator,
            Never if step.first_child.is_none() => Activity::Waiting,
            Wait | Sleep | Poll | Service | Stop => Activity::Waiting,
            Call | Set | Check | Hold | Parallel | Sequence | Repeat | Monitor => return None,
            For | While | If | Else | Let | Return | Log | Fail | Never => return None,
        };
        Some(Self { start: step.started, end: step.started + step.duration(), activity })
    }

    pub fn is_waiting(&self) -> bool {
        self.activity == Activity::Waiting
    }
}

/// The recorded pauses, and the silences before a monitor ends and before a resumption or a rerun.
pub fn pauses(results: &Results) -> Vec<Stretch> {
    let recorded = results.pauses.iter().map(|pause| Stretch {
        start: pause.started,
        end: pause.ended.unwrap_or(results.duration),
        activity: match pause.reason {
            PauseReason::Operator => Activity::Operator,
            PauseReason::Resource(_) => Activity::HeldUp,
        },
    });
    let reruns = results.parts.iter().map(|run| run.time);
    let restarts = results.resumptions.iter().map(|resumed| resumed.time).chain(reruns);
    let stopped = restarts.map(|time| (time, Activity::Stopped));
    let monitors = results.steps.held().filter(|step| step.info.kind == StepKind::Monitor && !step.omitted);
    let awaited = monitors.filter_map(|step| Some((step.ended?, Activity::Waiting)));
    let mut signs: Vec<_> = stopped.chain(awaited).collect();
    signs.sort_by(|one, other| one.0.total_cmp(&other.0));
    let starts = last_activity_before(results, &signs.iter().map(|&(time, _)| time).collect::<Vec<_>>());
    let silences =
        signs.into_iter().zip(starts).map(|((end, activity), start)| Stretch { start, end, activity });
    let mut pauses: Vec<_> = recorded.chain(silences).collect();
    pauses.sort_by(|one, other| one.start.total_cmp(&other.start));
    pauses
}

/// For each of these sorted times, the last start or end of a step or attempt before it.
fn last_activity_before(results: &Results, times: &[Seconds]) -> Vec<Seconds> {
    let mut latest = vec![0.0; times.len()];
    if times.is_empty() {
        return latest;
    }
    let of_cases = results.cases.iter().flat_map(|case| &case.attempts);
    let attempts = of_cases.chain(results.schedules.iter().flat_map(|schedule| &schedule.attempts));
    let reader = results.steps.reader();
    let spans = attempts.map(|attempt| [attempt.started, attempt.ended.unwrap_or(attempt.started)]);
    for moment in spans.chain(reader.entries().map(|step| [step.started, step.ended])).flatten() {
        if let Some(before) = latest.get_mut(times.partition_point(|&time| time <= moment)) {
            *before = moment.max(*before);
        }
    }
    for at in 1..times.len() {
        latest[at] = Seconds::max(latest[at], latest[at - 1]);
    }
    latest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_in_which_several_things_go_on_is_counted_once() {
        let mut sweep = Sweep::default();
        for (start, end, activity) in [
            (0.5, 6.0, Activity::Waiting),
            (1.0, 3.0, Activity::Process),
            (2.0, 4.0, Activity::Process),
            (7.0, 9.0, Activity::Operator),
        ] {
            sweep.add(Stretch { start, end, activity });
        }
        let Shares { processes, waiting, operator, held_up, overhead, .. } = sweep.shares(10.0);
        assert_eq!([processes, waiting, operator, held_up, overhead], [3.0, 2.5, 2.0, 0.0, 2.5]);
    }
}
