//! Follows the instances of one monitor from stage to stage.

use super::chains::{Chains, Key, Slot};
use super::filter::Passage;
use super::findings::{Fate, Findings};
use super::panel::Judge;
use super::sample::FailureSample;
use super::stages::Rules;
use super::wording::{MOST_DESCRIBED, describe_open};
use crate::input::Micros;
use crate::record::StepOutcome;
use crate::schedule::{MonitorKind, Role};
use bytes::Bytes;

/// The one list in a stage's `queue`.
const ALL: Key = 0;

pub struct Sequence {
    rules: Rules,
    variables: Vec<String>,
    /// For each of `variables`, the positions of its filters, last first.
    routes: Vec<Vec<usize>>,
    instances: Vec<Instance>,
    free: Vec<Slot>,
    /// For each filter, the instances that it could match, by their keys.
    filed: Vec<Chains>,
    /// For each stage, those that wait in it. All get the same time there, so the oldest is due first.
    queues: Vec<Chains>,
    /// No deadline is earlier.
    soonest: Micros,
    /// Decided at `now`, but an `<unless>` at that same time would still win. Each has its number.
    tied: Vec<(Slot, u64, Fate)>,
    now: Micros,
    matched: Vec<Slot>,
    findings: Findings,
}

struct Instance {
    /// 0 once it is settled.
    number: u64,
    /// One for each stage behind it, so their count is the stage that it is in.
    passages: Vec<Passage>,
}

impl Sequence {
    pub fn new(rules: Rules, sample: FailureSample) -> Self {
        let (mut variables, mut routes) = (Vec::<String>::new(), Vec::<Vec<usize>>::new());
        for (position, filter) in rules.filters().enumerate() {
            match variables.iter().position(|known| *known == filter.variable) {
                Some(known) => routes[known].insert(0, position),
                None => {
                    variables.push(filter.variable.clone());
                    routes.push(vec![position]);
                }
            }
        }
        let is_of_a_stage = |name: &&String| rules.stages.iter().any(|stage| stage.filter.variable == **name);
        let findings = Findings::new(variables.iter().filter(is_of_a_stage).cloned().collect(), sample);
        Self {
            filed: rules.filters().map(|_| Chains::default()).collect(),
            queues: rules.stages.iter().map(|_| Chains::default()).collect(),
            rules,
            variables,
            routes,
            instances: Vec::new(),
            free: Vec::new(),
            soonest: Micros::MAX,
            tied: Vec::new(),
            now: Micros::MIN,
            matched: Vec::new(),
            findings,
        }
    }

    fn offer(&mut self, position: usize, time: Micros, value: &Bytes) {
        let filter = self.rules.filter_mut(position);
        let key = match filter.examine(value) {
            Ok(Some(key)) => key,
            Ok(None) => return,
            Err(fault) => return self.findings.note_unjudged(&filter.variable, &fault),
        };
        // A value may be a slice of a much larger buffer, which a kept one must not hold on to.
        let passage = || Passage { time, value: Some(Bytes::copy_from_slice(value)) };
        if position == 0 {
            return self.start(passage());
        }
        let (mut matched, mut fault) = (std::mem::take(&mut self.matched), None);
        for slot in self.filed[position].list(key) {
            match filter.accepts(&self.instances[slot as usize].passages) {
                Ok(accepts) => matched.extend(accepts.then_some(slot)),
                Err(cause) => fault = Some(cause),
            }
        }
        fault.inspect(|fault| self.findings.note_unjudged(&filter.variable, fault));
        for slot in matched.drain(..) {
            let waited = time - self.instances[slot as usize].entered();
            match self.rules.stages.get(position) {
                None => self.settle(slot, Fate::Cancelled),
                Some(stage) if stage.role == Role::Never => self.decide(slot, Fate::Came(passage())),
                Some(stage) if waited < stage.after => self.decide(slot, Fate::Came(passage())),
                Some(_) => self.pass_stage(slot, passage()),
            }
        }
        self.matched = matched;
    }

    fn start(&mut self, trigger: Passage) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.instances
                .push(Instance { number: 0, passages: Vec::with_capacity(self.rules.stages.len()) });
            self.instances.len() as Slot - 1
        });
        self.instances[slot as usize].number = self.findings.next_number();
        self.pass_stage(slot, trigger);
    }

    fn pass_stage(&mut self, slot: Slot, passage: Passage) {
        self.leave_stage(slot);
        let (time, passages) = (passage.time, &mut self.instances[slot as usize].passages);
        passages.push(passage);
        for (unless, filed) in self.rules.unless.iter().zip(&mut self.filed[self.rules.stages.len()..]) {
            // Its key may need a write that the instance has yet to see.
            if !filed.contains(slot)
                && let Ok(key) = unless.key_of(passages)
            {
                filed.push(key, slot);
            }
        }
        let position = passages.len();
        let Some(next) = self.rules.stages.get(position) else { return self.decide(slot, Fate::Completed) };
        match next.filter.key_of(passages) {
            Ok(key) => self.filed[position].push(key, slot),
            Err(fault) => self.findings.note_unjudged(&next.filter.variable, &fault),
        }
        self.queues[position].push(ALL, slot);
        self.soonest = self.soonest.min(time.saturating_add(next.span));
    }

    fn leave_stage(&mut self, slot: Slot) {
        let position = self.instances[slot as usize].passages.len();
        if let Some(queue) = self.queues.get_mut(position) {
            queue.remove(slot);
            self.filed[position].remove(slot);
        }
    }

    fn decide(&mut self, slot: Slot, fate: Fate) {
        if self.rules.unless.is_empty() {
            return self.settle(slot, fate);
        }
        self.leave_stage(slot);
        self.tied.push((slot, self.instances[slot as usize].number, fate));
    }

    fn settle(&mut self, slot: Slot, fate: Fate) {
        self.leave_stage(slot);
        self.filed[self.rules.stages.len()..].iter_mut().for_each(|filed| filed.remove(slot));
        let instance = &mut self.instances[slot as usize];
        self.findings.add(&self.rules, instance.number, &instance.passages, fate);
        instance.passages.clear();
        instance.number = 0;
        self.free.push(slot);
    }

    fn settle_ties(&mut self) {
        let mut tied = std::mem::take(&mut self.tied);
        for (slot, number, fate) in tied.drain(..) {
            // If it was cancelled meanwhile, its slot is free or another's.
            if self.instances[slot as usize].number == number {
                self.settle(slot, fate);
            }
        }
        self.tied = tied;
    }

    /// The open instances of a stage with their deadlines, soonest first.
    fn waiting_in(&self, position: usize) -> impl Iterator<Item = (Micros, Slot)> {
        let span = self.rules.stages[position].span;
        self.queues[position]
            .list(ALL)
            .map(move |slot| (self.instances[slot as usize].entered().saturating_add(span), slot))
    }

    fn next_due(&self) -> Option<(Micros, Slot)> {
        (1..self.queues.len()).filter_map(|position| self.waiting_in(position).next()).min()
    }

    fn describe_waiting(&self) -> Vec<String> {
        let mut due: Vec<_> = (1..self.queues.len())
            .flat_map(|position| self.waiting_in(position).take(MOST_DESCRIBED))
            .collect();
        due.sort_unstable();
        let describe = |(deadline, slot): (Micros, Slot)| {
            let Instance { number, passages, .. } = &self.instances[slot as usize];
            describe_open(*number, deadline, &self.rules.stages[passages.len()].wording)
        };
        due.into_iter().take(MOST_DESCRIBED).map(describe).collect()
    }
}

impl Instance {
    fn entered(&self) -> Micros {
        self.passages.last().map_or(0, |passage| passage.time)
    }
}

impl Judge for Sequence {
    fn wording(&self) -> String {
        self.rules.wording()
    }

    fn variables(&self) -> &[String] {
        &self.variables
    }

    /// Filters are offered the write last first, so that an `<unless>` wins and no instance moves twice.
    fn write(&mut self, variable: usize, time: Micros, value: &Bytes, may_start: bool) {
        self.findings.unwritten.retain(|name| *name != self.variables[variable]);
        for turn in 0..self.routes[variable].len() {
            let position = self.routes[variable][turn];
            self.findings.has_seen_a_write |= may_start && position < self.rules.stages.len();
            let could_match = if position == 0 { may_start } else { !self.filed[position].is_empty() };
            if could_match {
                self.offer(position, time, value);
            }
        }
    }

    fn advance(&mut self, now: Micros) {
        if now <= self.now {
            return;
        }
        self.now = now;
        self.settle_ties();
        while self.soonest < now {
            let due = self.next_due();
            self.soonest = due.map_or(Micros::MAX, |(deadline, _)| deadline);
            let Some((deadline, slot)) = due.filter(|_| self.soonest < now) else { break };
            match self.rules.stages[self.instances[slot as usize].passages.len()].role {
                Role::On => self.settle(slot, Fate::Dropped),
                Role::Expect => self.settle(slot, Fate::Missed(deadline)),
                Role::Never => self.pass_stage(slot, Passage { time: deadline, value: None }),
            }
            self.settle_ties();
        }
    }

    fn next_deadline(&self) -> Option<Micros> {
        self.next_due().map(|(deadline, _)| deadline)
    }

    fn abandon_open(&mut self) -> Option<Micros> {
        self.settle_ties();
        let oldest = self.instances.iter().filter_map(|instance| Some(instance.passages.first()?.time)).min();
        while let Some((_, slot)) = self.next_due() {
            self.settle(slot, Fate::LeftOpen);
        }
        oldest
    }

    fn is_content_with_one_pass(&self) -> bool {
        self.rules.kind == MonitorKind::Possible
    }

    fn has_passed_once(&self) -> bool {
        self.findings.counts.completed > 0
    }

    fn is_failed_for_good(&self) -> bool {
        self.findings.is_failed_for_good(self.rules.kind)
    }

    fn outcome(&self) -> StepOutcome {
        let open = (self.instances.len() - self.free.len()) as u64;
        self.findings.outcome(&self.rules, open, self.describe_waiting())
    }
}
