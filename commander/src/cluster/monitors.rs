//! Combines the results of a schedule's monitor, which runs in every shard, into one case of the merged run.

use super::translator::EventTranslator;
use crate::monitor::shards::{combine, verdict_in};
use crate::record::{CaseResult, Entry, Event, Owner, Results, Seconds, StepInfo, StepOutcome, Verdict};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The results of all schedule monitors across the shards, keyed by the monitor's id.
#[derive(Default)]
pub struct ShardMonitors(HashMap<Arc<str>, ShardMonitor>);

/// The results of one schedule monitor across the shards.
#[derive(Default)]
pub struct ShardMonitor {
    /// The monitor's step, with its earliest start and its latest end in any shard.
    span: Option<(StepInfo, Seconds, Seconds)>,
    outcomes: BTreeMap<u32, StepOutcome>,
    /// The verdict and message from a shard in which the monitor never started, for example because it was
    /// skipped.
    verdict_without_step: Option<(Verdict, Option<String>)>,
}

impl ShardMonitors {
    pub fn add_shard(&mut self, number: u32, shard: &Results, translator: &EventTranslator) {
        for case in shard.cases.iter().filter(|case| case.info.is_monitor) {
            self.0.entry(case.info.id.clone()).or_default().add_shard(number, shard, case, translator);
        }
    }

    pub fn take(&mut self, id: &str) -> ShardMonitor {
        self.0.remove(id).unwrap_or_default()
    }
}

impl ShardMonitor {
    fn add_shard(&mut self, number: u32, shard: &Results, case: &CaseResult, translator: &EventTranslator) {
        let Some(step) =
            case.attempts.last().and_then(|attempt| attempt.steps.last()).map(|&key| &shard[key])
        else {
            if case.decided {
                self.verdict_without_step =
                    self.verdict_without_step.take().max(Some((case.verdict, case.message.clone())));
            }
            return;
        };
        let (began, ended) = (translator.time(step.started), translator.time(step.started + step.duration()));
        let (_, first, last) = self.span.get_or_insert_with(|| (step.info.clone(), began, ended));
        (*first, *last) = (first.min(began), last.max(ended));
        self.outcomes.insert(number, step.outcome.clone());
    }

    /// Builds the journal entries for the combined monitor. They must directly follow the entries in
    /// `merged`.
    pub fn entries(mut self, case: Arc<str>, merged: &Results) -> Vec<Entry> {
        let at = |time, event| Entry { time, event };
        let Some((info, began, ended)) = self.span else {
            let decided = self.verdict_without_step.map(|(verdict, message)| Event::CaseFinished {
                case,
                verdict,
                message,
            });
            return decided.map(|event| at(merged.duration, event)).into_iter().collect();
        };
        let outcomes = (1..=merged.header.invocation.merged.unwrap_or_default()).map(|number| {
            let unwatched = || StepOutcome::because(Verdict::Aborted, "the monitor did not watch there");
            (number, self.outcomes.remove(&number).unwrap_or_else(unwatched))
        });
        let outcome = combine(outcomes.collect()).unwrap_or_default();
        let (verdict, message) = verdict_in(&merged.header.invocation, &case, &outcome);
        let (owner, step) = (Owner::Case(case.clone()), merged.steps.next_key());
        vec![
            at(began, Event::AttemptStarted { owner: owner.clone(), folder: String::new(), again: false }),
            at(began, Event::StepStarted(StepInfo { key: step, ..info })),
            at(ended, Event::StepFinished { step, outcome }),
            at(ended, Event::AttemptFinished { owner, verdict, files: Vec::new(), leftovers: Vec::new() }),
            at(ended, Event::CaseFinished { case, verdict, message }),
        ]
    }
}
