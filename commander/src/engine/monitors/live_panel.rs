//! Gives a panel of monitors the writes of a live run as they come, and reports how they stand.

use crate::engine::state::halt::Halt;
use crate::engine::state::run::Run;
use crate::engine::work::watcher::unreadable;
use crate::input::micros;
use crate::monitor::{Marker, Panel};
use crate::record::{Event, StepKey, StepOutcome, Verdict};
use std::io;
use std::time::{Duration, Instant};
use variable_service::{Mark, Write, Writes};

/// How often open instances are shown. Verdicts go by recorded times, and do not depend on it.
const TICK: Duration = Duration::from_millis(500);
/// A run that waits this long for deadlines says so, lest it seem to hang.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct LivePanel<'a> {
    run: &'a Run,
    panel: Panel,
    writes: Writes,
    /// A write that was read past the point up to which they were wanted.
    ahead: Option<Write>,
    /// For each monitor of the panel, its step and what was last recorded of it.
    steps: Vec<(StepKey, StepOutcome)>,
    next_tick: Instant,
    fault: Option<io::Error>,
}

impl<'a> LivePanel<'a> {
    /// `steps` has the step of each monitor of the panel.
    pub fn new(run: &'a Run, panel: Panel, steps: Vec<StepKey>, writes: Writes) -> Self {
        let steps = steps.into_iter().map(|key| (key, StepOutcome::default())).collect();
        Self { run, panel, writes, ahead: None, steps, next_tick: Instant::now() + TICK, fault: None }
    }

    /// Follows the writes for as long as `work` takes.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            done = work => done,
            never = async { loop { self.follow(None).await } } => never,
        }
    }

    /// Lets no new instance start, waits for the open ones, and gives each monitor's outcome.
    /// `mark` gives the present place among the writes.
    pub async fn finish(mut self, halt: &Halt, mark: impl Fn(Marker) -> Mark) -> Vec<StepOutcome> {
        let mut interruption = halt.cause();
        self.reach(Marker::TriggeringEnded, &mark(Marker::TriggeringEnded));
        let mut silent_until = Some(Instant::now() + PATIENCE);
        while let Some(deadline) =
            self.panel.next_deadline().filter(|_| interruption.is_none() && self.fault.is_none())
        {
            let left =
                Duration::from_micros((deadline - micros(self.run.recorder.clock.elapsed())).max(0) as u64);
            if silent_until.take_if(|until| *until <= Instant::now()).is_some() {
                self.tell_of_waiting(left);
            }
            interruption = halt.unless_triggered(self.follow(Some(left))).await.err();
        }
        self.reach(Marker::MonitoringEnded, &mark(Marker::MonitoringEnded));
        let cut_short = self.fault.as_ref().map(unreadable).or(interruption.map(StepOutcome::from));
        let outcome = |position| {
            let outcome = self.panel.outcome(position);
            match cut_short.clone().filter(|_| !self.panel.judge(position).is_failed_for_good()) {
                Some(ending) => StepOutcome { observed: outcome.observed, ..ending },
                None => outcome,
            }
        };
        (0..self.steps.len()).map(outcome).collect()
    }

    fn tell_of_waiting(&self, left: Duration) {
        let positions = 0..self.steps.len();
        let open = positions.filter(|&position| self.panel.judge(position).next_deadline().is_some());
        let names = open.map(|position| self.name(position)).collect::<Vec<_>>().join(", ");
        let left = humantime::format_duration(Duration::from_secs(left.as_secs() + 1));
        self.run.notice(format!("waiting for the open instances of {names}; the next is due within {left}"));
    }

    /// A schedule's monitor is known by the id of its case.
    fn name(&self, position: usize) -> String {
        let results = self.run.recorder.results.lock();
        results.name_of_monitor(&results[self.steps[position].0]).to_owned()
    }

    /// Takes one write, or lets time pass for at most `limit`.
    async fn follow(&mut self, limit: Option<Duration>) {
        let until_tick = self.next_tick.saturating_duration_since(Instant::now());
        let pause = limit.map_or(until_tick, |limit| limit.min(until_tick));
        if self.fault.is_some() {
            return std::future::pending().await;
        }
        let next = match self.ahead.take() {
            Some(write) => Some(Ok(write)),
            None => tokio::time::timeout(pause, self.writes.next()).await.ok(),
        };
        match next {
            Some(Ok(write)) => self.give(write),
            Some(Err(cause)) => self.fault = Some(cause),
            None => {
                let now = self.run.variables.mark();
                self.catch_up(&now);
                self.panel.advance(micros(now.time()));
            }
        }
        if until_tick.is_zero() {
            self.next_tick = Instant::now() + TICK;
            self.record_progress();
        }
    }

    fn reach(&mut self, marker: Marker, mark: &Mark) {
        self.catch_up(mark);
        self.panel.mark(marker, micros(mark.time()));
    }

    fn catch_up(&mut self, mark: &Mark) {
        while self.fault.is_none() {
            match self.ahead.take().map_or_else(|| self.writes.try_next(), |write| Ok(Some(write))) {
                Ok(Some(write)) if write.sequence <= mark.sequence() => self.give(write),
                Ok(later) => return self.ahead = later,
                Err(cause) => self.fault = Some(cause),
            }
        }
    }

    fn give(&mut self, Write { name, value, time, .. }: Write) {
        match (self.panel.routes().get(&name), value) {
            (Some(&route), Some(value)) => self.panel.write(route, micros(time), &value),
            // Deadlines must pass in a flood of other writes too, which leaves no quiet moment.
            _ if Instant::now() >= self.next_tick => self.panel.advance(micros(time)),
            _ => {}
        }
    }

    fn record_progress(&mut self) {
        for position in 0..self.steps.len() {
            let mut outcome = self.panel.outcome(position);
            if !self.panel.judge(position).is_failed_for_good() {
                outcome.verdict = Verdict::NotRun;
            } else if self.steps[position].1.verdict != Verdict::Failed {
                let id = self.name(position);
                self.run.notice(format!(
                    "the monitor {id} has failed: {}",
                    outcome.message.as_deref().unwrap_or_default()
                ));
            }
            // Witnesses are long, and the message tells of the first failure.
            outcome.observed.iter_mut().for_each(|observed| observed.witnesses.clear());
            let (step, recorded) = &mut self.steps[position];
            if outcome.observed != recorded.observed {
                recorded.clone_from(&outcome);
                self.run.recorder.emit(Event::MonitorProgressed { step: *step, outcome });
            }
        }
    }
}
