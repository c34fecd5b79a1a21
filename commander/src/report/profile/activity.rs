//! Shares out a stretch of time among what was going on in it.

use crate::record::{HELD_BY, Results, Seconds, StepKind, StepResult};
use serde::Serialize;

/// Where several go on at once, the moment goes to the first of them here.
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
    /// At least one process step was running.
    pub processes: Seconds,
    /// Waits, sleeps, the pauses of polls, services starting and stopping, and monitors' last deadlines.
    pub waiting: Seconds,
    /// Manual steps and pauses.
    pub operator: Seconds,
    /// Waiting for a resource that another run holds.
    pub held_up: Seconds,
    /// Between an interruption and `resume`.
    pub stopped: Seconds,
    /// The rest, which is the commander's own work between steps.
    pub overhead: Seconds,
}

type Stretch = (Seconds, Seconds, Activity);

impl Shares {
    pub fn of_run(results: &Results) -> Self {
        let mut stretches: Vec<Stretch> = results.steps.iter().filter_map(stretch).collect();
        stretches.extend(pauses(results));
        Self::share_out(&stretches, results.duration)
    }

    /// The time of these steps alone, so without pauses or overhead.
    pub fn of_steps<'a>(steps: impl Iterator<Item = &'a StepResult>) -> Self {
        Self::share_out(&steps.filter_map(stretch).collect::<Vec<_>>(), 0.0)
    }

    fn share_out(stretches: &[Stretch], whole: Seconds) -> Self {
        let mut edges: Vec<(Seconds, Activity, i64)> = stretches
            .iter()
            .flat_map(|&(start, end, activity)| [(start, activity, 1), (end, activity, -1)])
            .collect();
        edges.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut under_way, mut seconds, mut previous) = ([0; 5], [0.0; 5], 0.0);
        for (time, activity, change) in edges {
            if let Some(first) = under_way.iter().position(|&count| count > 0) {
                seconds[first] += time - previous;
            }
            under_way[activity as usize] += change;
            previous = time;
        }
        let overhead = rounded((whole - seconds.iter().sum::<Seconds>()).max(0.0));
        let [processes, operator, waiting, held_up, stopped] = seconds.map(rounded);
        Self { processes, waiting, operator, held_up, stopped, overhead }
    }
}

/// To the journal's microseconds, which sums blur.
pub fn rounded(seconds: Seconds) -> Seconds {
    (seconds * 1e6).round() / 1e6
}

pub fn is_waiting(step: &StepResult) -> bool {
    stretch(step).is_some_and(|(_, _, activity)| activity == Activity::Waiting)
}

fn stretch(step: &StepResult) -> Option<Stretch> {
    use StepKind::*;
    let activity = match step.info.kind {
        _ if step.omitted => return None,
        Step | Shell => Activity::Process,
        Manual => Activity::Operator,
        Wait | Sleep | Poll | Service | Stop => Activity::Waiting,
        Call | Set | Check | Hold | Parallel | Sequence | Repeat | Monitor => return None,
    };
    Some((step.started, step.started + step.duration(), activity))
}

/// A pause has no event of its own: it is the silence before an operator's action, around a notice that a
/// resource is held, before a monitor ends, or before a resumption.
fn pauses(results: &Results) -> Vec<Stretch> {
    let of_cases = results.cases.iter().flat_map(|case| &case.attempts);
    let attempts = of_cases.chain(results.schedules.iter().flat_map(|schedule| &schedule.attempts));
    let spans = attempts.map(|attempt| (attempt.started, attempt.ended));
    let spans = spans.chain(results.steps.iter().map(|step| (step.started, step.ended)));
    let mut moments: Vec<Seconds> = spans.flat_map(|(start, end)| [start, end.unwrap_or(start)]).collect();
    moments.sort_by(Seconds::total_cmp);
    let around = |time: Seconds| {
        let (before, after) = moments.split_at(moments.partition_point(|&moment| moment < time));
        (before.last().copied().unwrap_or(0.0), after.first().copied().unwrap_or(time))
    };
    let paused =
        results.actions.iter().map(|action| (around(action.time).0, action.time, Activity::Operator));
    let held = results.notices.iter().filter(|notice| notice.what.contains(HELD_BY));
    let held = held.map(|notice| around(notice.time)).map(|(start, end)| (start, end, Activity::HeldUp));
    let stopped =
        results.resumptions.iter().map(|resumed| (around(resumed.time).0, resumed.time, Activity::Stopped));
    let monitors = results.steps.iter().filter(|step| step.info.kind == StepKind::Monitor && !step.omitted);
    let awaited = monitors.filter_map(|step| step.ended).map(|end| (around(end).0, end, Activity::Waiting));
    paused.chain(held).chain(stopped).chain(awaited).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_in_which_several_things_go_on_is_counted_once() {
        let stretches = [
            (1.0, 3.0, Activity::Process),
            (2.0, 4.0, Activity::Process),
            (0.5, 6.0, Activity::Waiting),
            (7.0, 9.0, Activity::Operator),
        ];
        let Shares { processes, waiting, operator, held_up, overhead, .. } =
            Shares::share_out(&stretches, 10.0);
        assert_eq!([processes, waiting, operator, held_up, overhead], [3.0, 2.5, 2.0, 0.0, 2.5]);
    }
}
