//! Off a terminal, names each minute what is still running, so that a job's log shows where it hangs.

use super::result_lines::Tally;
use crate::input::printable;
use crate::record::{Owner, Phase, Results, StepKind, StepResult};
use crate::report::step_text;
use foldhash::HashMap;
use indexmap::IndexMap;
use std::fmt::Write as _;
use std::time::Instant;

/// Something that can run long.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Activity {
    /// With the number of its attempt.
    Case(Owner, usize),
    Setup(usize),
    Teardown(usize),
    /// No step runs here, as while a resource is awaited or Slurm runs the cases.
    Waiting,
}

/// When each activity was first seen, and for how many minutes it has been named.
#[derive(Default)]
pub struct LongRunning(HashMap<Activity, (Instant, u64)>);

impl LongRunning {
    pub fn lines(&mut self, results: &Results, now: Instant) -> String {
        let steps = results.running.iter().map(|&key| &results[key]);
        // A later step takes the place of an earlier one, which leaves the innermost.
        let mut current: IndexMap<Activity, Option<&StepResult>> = steps
            .filter(|step| step.info.kind != StepKind::Monitor)
            .map(|step| (activity_of(results, step), Some(step)))
            .collect();
        if current.is_empty() {
            current.insert(Activity::Waiting, None);
        }
        self.0.retain(|activity, _| match activity {
            // It may be between two steps.
            Activity::Case(owner, number) => results.attempts(owner)[number - 1].ended.is_none(),
            Activity::Setup(_) | Activity::Teardown(_) | Activity::Waiting => current.contains_key(activity),
        });
        let mut lines = String::new();
        for (activity, step) in current {
            let (since, named) = self.0.entry(activity).or_insert((now, 0));
            let minutes = now.duration_since(*since).as_secs() / 60;
            if std::mem::replace(named, minutes) < minutes {
                let (state, what) = match step {
                    Some(step) => ("running", describe(step)),
                    None => {
                        let Tally { cases, decided, .. } = Tally::of(results);
                        ("waiting", format!("{decided} of {cases} cases are decided"))
                    }
                };
                let _ = writeln!(lines, "{state} {minutes:>7}m  {what}");
            }
        }
        lines
    }
}

fn activity_of(results: &Results, step: &StepResult) -> Activity {
    match &step.info.owner {
        owner @ Owner::Case(_) => Activity::Case(owner.clone(), results.attempts(owner).len()),
        Owner::Schedule(position) if step.info.phase == Phase::Teardown => Activity::Teardown(*position),
        Owner::Schedule(position) => Activity::Setup(*position),
    }
}

/// Its id, its kind and what it does, on one line.
pub fn describe(StepResult { info: step, .. }: &StepResult) -> String {
    let doing = step_text::gist(step.name.as_deref(), &step.action);
    format!("{} {} {}", printable(&step.id), step.kind.name(), printable(doing))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{CaseInfo, Entry, Event, Header, ScheduleInfo, StepInfo, StepKey};
    use std::time::Duration;

    #[test]
    fn a_case_is_named_once_in_each_minute_of_its_own() {
        let (mut results, mut long, start) = (Results::default(), LongRunning::default(), Instant::now());
        let mut lines_at =
            |results: &Results, seconds| long.lines(results, start + Duration::from_secs(seconds));
        let schedule = ScheduleInfo { name: "S".into(), file: "s".into(), sha256: "0".into(), rules: vec![] };
        let header = Header { schedules: vec![schedule], ..Header::default() };
        let case = CaseInfo { id: "SOAK".into(), ..CaseInfo::default() };
        for event in [Event::RunStarted(Box::new(header)), Event::CasePlanned(case)] {
            results.apply(Entry { time: 0.0, event }).unwrap();
        }
        assert_eq!(lines_at(&results, 0), "");
        assert_eq!(lines_at(&results, 60), "waiting       1m  0 of 1 cases are decided\n");

        let owner = Owner::Case("SOAK".into());
        let step = StepInfo::new("SOAK/1".into(), owner.clone(), StepKind::Shell, String::new());
        let step = StepInfo { key: StepKey(0), action: "sleep 999\nmore".into(), ..step };
        for event in
            [Event::AttemptStarted { owner, folder: "c".into(), again: false }, Event::StepStarted(step)]
        {
            results.apply(Entry { time: 100.0, event }).unwrap();
        }
        let told = [100, 159, 160, 161, 219, 220].map(|seconds| lines_at(&results, seconds));
        let line = |minutes| format!("running       {minutes}m  SOAK/1 shell sleep 999\n");
        assert_eq!(told, ["", "", &line(1), "", "", &line(2)]);
    }
}
