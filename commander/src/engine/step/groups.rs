//! Steps that hold other steps.

use super::flow::{Flow, Performed};
use super::order::{RunStep, run_in_order};
use crate::engine::state::frame::Frame;
use crate::engine::work::watcher::{Watch, Watcher};
use crate::record::{Cause, Event, Skip, StepKey, StepOutcome, Verdict};
use crate::schedule::Step;
use futures_util::future::join_all;
use humantime::format_duration;
use std::cell::RefCell;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// That of the steps inside it.
    pub frame: Frame<'a>,
    pub key: StepKey,
    pub run_step: RunStep,
}

impl Group<'_> {
    pub async fn sequence(&self, steps: &[Step]) -> Performed {
        self.sum_up(run_in_order(&self.frame, steps, self.run_step).await)
    }

    pub async fn repeat(&self, times: u32, steps: &[Step]) -> Performed {
        for round in 1..=times {
            let flow = run_in_order(&Frame { round: Some(round), ..self.frame }, steps, self.run_step).await;
            if flow != Flow::Next {
                return self.sum_up(flow);
            }
        }
        self.sum_up(Flow::Next)
    }

    pub async fn parallel(&self, steps: &[Step]) -> Performed {
        // The branches begin one by one, and a wait that is written before its command must not count from earlier.
        if steps.iter().any(|step| self.frame.stage.begins_with_stimulus(step)) {
            self.frame.note_stimulus();
        }
        let branches = steps.iter().map(|step| async move {
            let stimulus = RefCell::new(None);
            let flow = (self.run_step)(&Frame { branch_stimulus: Some(&stimulus), ..self.frame }, step).await;
            (flow, stimulus.into_inner())
        });
        let (flows, stimuli): (Vec<Flow>, Vec<_>) = join_all(branches).await.into_iter().unzip();
        if let Some(branch) = self.frame.branch_stimulus
            && let Some(latest) = stimuli.into_iter().flatten().max_by_key(|mark| mark.sequence())
        {
            branch.replace(Some(latest));
        }
        self.sum_up(flows.into_iter().max().unwrap_or(Flow::Next))
    }

    pub async fn poll(&self, every: Duration, limit: Duration, steps: &[Step]) -> Performed {
        let Self { frame, key, run_step } = *self;
        let halt = frame.halt.inner();
        let out_of_time = async {
            frame.attempt.stopwatch.after(limit).await;
            Cause::new(Verdict::Aborted, "its <poll> ran out of time")
        };
        let (mut rounds, mut last_reason) = (0, None);
        // The last try to come to its end stands until the next one has, so that the deadline cannot hide it.
        let (mut standing, mut tried) = (Vec::new(), 0);
        let retire = |steps: Vec<StepKey>| {
            (!steps.is_empty()).then(|| frame.run.recorder.queue(Event::StepsRetried { steps }))
        };
        let tries = async {
            loop {
                rounds += 1;
                let pause = tokio::time::sleep(every);
                let this_try =
                    Frame { halt: &halt, round: Some(rounds), provisional: true, goes_on: false, ..frame };
                let flow = run_in_order(&this_try, steps, run_step).await;
                if flow == Flow::Halted {
                    return None;
                }
                retire(std::mem::take(&mut standing));
                let performed = self.sum_up(flow);
                // After a try that failed, one that was skipped has shown nothing.
                let is_empty =
                    rounds > 1 && matches!(performed.outcome.skip, Some(Skip::NotApplicable | Skip::Code));
                if !performed.outcome.verdict.is_fault() && !is_empty {
                    return Some(performed);
                }
                {
                    let results = frame.run.recorder.results.lock();
                    standing = results[key].children[tried..].to_vec();
                    tried += standing.len();
                    let reason =
                        results.wrong_steps(&standing).first().and_then(|step| step.outcome.message.clone());
                    last_reason = reason.or(last_reason.take());
                }
                halt.unless_triggered(pause).await.ok()?;
                frame.attempt.stop_services_within(frame.run, &standing).await;
            }
        };
        if let Some(performed) = halt.trigger_on(out_of_time, tries).await {
            // Whatever stopped a try that nobody could answer, the poll's own rule decides what follows.
            return if performed.outcome.verdict.went_wrong() { performed.outcome.into() } else { performed };
        }
        if let Some(cause) = frame.halt.cause() {
            retire(standing);
            return Performed { outcome: cause.into(), flow: Some(Flow::Halted) };
        }
        let tries = if rounds == 1 { "1 try".into() } else { format!("{rounds} tries") };
        let reason = last_reason.map(|reason| format!("; the last: {reason}")).unwrap_or_default();
        let message = format!("its steps did not pass within {}, in {tries}{reason}", format_duration(limit));
        StepOutcome::because(Verdict::Failed, message).into()
    }

    pub async fn hold(&self, watch: &Watch, steps: &[Step]) -> Performed {
        let Self { frame, key, .. } = *self;
        let mut watcher = Watcher::from_now(&frame, watch);
        let mut violation = watcher.violation_at_start();
        let (halt, mut earlier_fault) = (frame.halt.inner(), None);
        let violated = async {
            if violation.is_none() {
                violation = Some(watcher.next_violation().await);
            }
            let so_far = frame.run.recorder.results.lock().sum_of_children(key).verdict;
            earlier_fault = so_far.is_fault().then_some(so_far);
            // Every teardown step runs, whatever becomes of the condition.
            if frame.goes_on {
                std::future::pending::<()>().await;
            }
            Cause::new(Verdict::Aborted, "its <hold> was violated")
        };
        let held = Group { frame: Frame { halt: &halt, ..frame }, ..*self };
        let performed = halt.trigger_on(violated, held.sequence(steps)).await;
        if let Some(violation) = violation.or_else(|| watcher.violation_so_far()) {
            return StepOutcome { verdict: earlier_fault.unwrap_or(violation.verdict), ..violation }.into();
        }
        if performed.flow == Some(Flow::Next)
            && !performed.outcome.verdict.went_wrong()
            && !watcher.has_judged()
        {
            let all_skipped = performed.outcome.verdict == Verdict::Skipped;
            return if all_skipped { performed } else { watcher.nothing_to_judge().into() };
        }
        Performed { outcome: watcher.describe(performed.outcome), ..performed }
    }

    fn sum_up(&self, flow: Flow) -> Performed {
        let outcome = self.frame.run.recorder.results.lock().sum_of_children(self.key);
        let outcome = match self.frame.halt.cause() {
            // Halted between two steps, none of which went wrong.
            Some(cause) if flow == Flow::Halted && !outcome.verdict.went_wrong() => cause.into(),
            _ => outcome,
        };
        Performed { outcome, flow: Some(flow) }
    }
}
