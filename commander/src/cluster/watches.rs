//! How each shard's copy of a schedule's monitor fared, and the events that tell of them as one.

use super::translation::Translation;
use crate::monitor::shards::{combine, verdict_in};
use crate::record::{
    CaseResult, Entry, Event, Owner, Results, Seconds, StepInfo, StepKey, StepOutcome, Verdict,
};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// By the id of the monitor.
#[derive(Default)]
pub struct Watches(HashMap<Arc<str>, Watch>);

#[derive(Default)]
pub struct Watch {
    /// Its step, from when the first shard began to watch until the last one ended.
    span: Option<(StepInfo, Seconds, Seconds)>,
    outcomes: BTreeMap<u32, StepOutcome>,
    /// The verdict and reason of a shard in which it did not watch, as when it is skipped.
    idle: Option<(Verdict, Option<String>)>,
}

impl Watches {
    pub fn note(&mut self, number: u32, shard: &Results, translation: &Translation) {
        for case in shard.cases.iter().filter(|case| case.info.is_monitor) {
            self.0.entry(case.info.id.clone()).or_default().note(number, shard, case, translation);
        }
    }

    pub fn take(&mut self, id: &str) -> Watch {
        self.0.remove(id).unwrap_or_default()
    }
}

impl Watch {
    fn note(&mut self, number: u32, shard: &Results, case: &CaseResult, translation: &Translation) {
        let Some(step) =
            case.attempts.last().and_then(|attempt| attempt.steps.last()).map(|&key| &shard[key])
        else {
            if case.decided {
                self.idle = self.idle.take().max(Some((case.verdict, case.message.clone())));
            }
            return;
        };
        let (began, ended) =
            (translation.time(step.started), translation.time(step.started + step.duration()));
        let (_, first, last) = self.span.get_or_insert_with(|| (step.info.clone(), began, ended));
        (*first, *last) = (first.min(began), last.max(ended));
        self.outcomes.insert(number, step.outcome.clone());
    }

    /// To follow the events that `merged` has so far.
    pub fn entries(mut self, case: Arc<str>, merged: &Results) -> Vec<Entry> {
        let at = |time, event| Entry { time, event };
        let Some((info, began, ended)) = self.span else {
            let decided = self.idle.map(|(verdict, message)| Event::CaseFinished { case, verdict, message });
            return decided.map(|event| at(merged.duration, event)).into_iter().collect();
        };
        let outcomes = (1..=merged.header.invocation.merged.unwrap_or_default()).map(|number| {
            let unwatched = || StepOutcome::because(Verdict::Aborted, "the monitor did not watch there");
            (number, self.outcomes.remove(&number).unwrap_or_else(unwatched))
        });
        let outcome = combine(outcomes.collect()).unwrap_or_default();
        let (verdict, message) = verdict_in(&merged.header.invocation, &case, &outcome);
        let (owner, step) = (Owner::Case(case.clone()), StepKey(merged.steps.len() as u32));
        vec![
            at(began, Event::AttemptStarted { owner: owner.clone(), folder: String::new(), again: false }),
            at(began, Event::StepStarted(StepInfo { key: step, ..info })),
            at(ended, Event::StepFinished { step, outcome }),
            at(ended, Event::AttemptFinished { owner, verdict, files: Vec::new(), leftovers: Vec::new() }),
            at(ended, Event::CaseFinished { case, verdict, message }),
        ]
    }
}
