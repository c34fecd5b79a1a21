//! Decides which shard runs which case. The same plan, selection and earlier run give the same result on
//! every machine.

use crate::engine::Choice;
use crate::input::sha256;
use crate::plan::{Case, Plan};
use crate::record::{Invocation, Results, Shard, Share, Verdict};
use foldhash::HashMap;
use petgraph::unionfind::UnionFind;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// A case's expected duration in microseconds. It is an integer so that sums do not depend on their order.
type Weight = u128;

/// The assignment of a run's selected cases to shards.
pub struct Division<'a> {
    plan: &'a Plan,
    choice: &'a Choice,
    count: u32,
    /// For each case of the plan, the shard that it is assigned to. A selected monitor runs in every shard
    /// regardless.
    assigned_shards: Vec<Option<u32>>,
    share: Share,
}

impl<'a> Division<'a> {
    /// Without an `earlier` run, every case is taken to last as long as any other.
    pub fn new(plan: &'a Plan, choice: &'a Choice, count: u32, earlier: Option<&Results>) -> Self {
        let work = cases_to_assign(plan, &choice.selected);
        let (weights, groups) = (weights(plan, earlier), groups(plan, &work));
        let totals: Vec<Weight> =
            groups.iter().map(|group| group.iter().map(|&at| weights[at]).sum()).collect();
        let mut assigned_shards = vec![None; plan.cases.len()];
        for (group, shard) in groups.iter().zip(balance(&totals, count)) {
            group.iter().for_each(|&at| assigned_shards[at] = Some(shard));
        }
        let selected = choice.selected.iter().map(|&selected| u32::from(selected));
        let share = Share {
            selection: hash(selected.chain([choice.rounds])),
            assignment: hash(assigned_shards.iter().map(|assigned| assigned.unwrap_or(0))),
            has_every_case: plan
                .cases
                .iter()
                .zip(&choice.selected)
                .all(|(case, &selected)| selected || case.written.is_monitor),
            idle_schedules: Vec::new(),
        };
        Self { plan, choice, count, assigned_shards, share }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn choice(&self, number: u32) -> Choice {
        let cases = self.plan.cases.iter().zip(&self.choice.selected).zip(&self.assigned_shards);
        let selected = cases.map(|((case, &selected), &assigned)| {
            assigned == Some(number) || (selected && case.written.is_monitor)
        });
        Choice { selected: selected.collect(), rounds: self.choice.rounds }
    }

    /// Derives one shard's invocation from the invocation of the whole run.
    pub fn invocation(&self, number: u32, whole: Invocation) -> Invocation {
        let mut is_idle = vec![true; self.plan.schedules.len()];
        let own = self
            .plan
            .cases
            .iter()
            .zip(&self.assigned_shards)
            .filter(|(_, assigned)| **assigned == Some(number));
        own.for_each(|(case, _)| is_idle[case.schedule] = false);
        let idle_schedules = (0..is_idle.len()).filter(|&position| is_idle[position]).collect();
        let share = Share { idle_schedules, ..self.share.clone() };
        Invocation { shard: Some(Shard { number, count: self.count }), share: Some(share), ..whole }
    }

    /// Explains why some shards have no case, or returns `None` if all have one.
    pub fn shortfall(&self) -> Option<String> {
        let (filled, count) = (self.assigned_shards.iter().flatten().max().copied().unwrap_or(0), self.count);
        let why = "there are too few cases, or `needs` and `uses` keep them together";
        (filled < count).then(|| format!("the cases fill only {filled} of the {count} shards: {why}"))
    }
}

/// Returns the positions of the cases to assign to shards. A monitor is included only if its schedule has no
/// other case, because that schedule's set-up still has to run once.
fn cases_to_assign(plan: &Plan, selected: &[bool]) -> Vec<usize> {
    let chosen = || plan.cases.iter().enumerate().filter(|&(at, _)| selected[at]);
    let mut has_cases = vec![false; plan.schedules.len()];
    chosen().for_each(|(_, case)| has_cases[case.schedule] |= !case.written.is_monitor);
    chosen()
        .filter(|(_, case)| !(case.written.is_monitor && has_cases[case.schedule]))
        .map(|(at, _)| at)
        .collect()
}

/// Something that forces the cases that have it in common onto one shard.
#[derive(PartialEq, Eq, Hash)]
enum Affinity<'a> {
    /// A resource named in `uses`. Its lock works only within one machine.
    Resource(&'a str),
    MonitorsOf(usize),
    /// A schedule with `serial="true"`, whose cases would overlap in shards that run side by side.
    SerialSchedule(usize),
}

/// Groups the cases that must run in the same shard.
fn groups(plan: &Plan, work: &[usize]) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(plan.cases.len());
    let mut first_with: HashMap<Affinity, usize> = HashMap::default();
    for &at in work {
        let Case { written, schedule, needs, .. } = &plan.cases[at];
        let resources =
            written.uses.iter().chain(&plan.schedules[*schedule].uses).map(|name| Affinity::Resource(name));
        let serial = plan.schedules[*schedule].is_serial.then_some(Affinity::SerialSchedule(*schedule));
        for affinity in
            resources.chain(serial).chain(written.is_monitor.then_some(Affinity::MonitorsOf(*schedule)))
        {
            sets.union(at, *first_with.entry(affinity).or_insert(at));
        }
        // A monitor needs only the monitor that arms it, and that one runs in every shard.
        for &needed in needs.iter().filter(|_| !written.is_monitor) {
            sets.union(at, needed);
        }
    }
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    work.iter().for_each(|&at| groups.entry(sets.find_mut(at)).or_default().push(at));
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| group[0]);
    groups
}

/// Estimates each case's duration as its mean over the rounds of the earlier run. A case that did not finish
/// there gets the mean of the other cases.
fn weights(plan: &Plan, earlier: Option<&Results>) -> Vec<Weight> {
    let mut rounds: HashMap<&str, (Weight, Weight)> = HashMap::default();
    for case in earlier.iter().flat_map(|results| &results.cases).filter(|case| !case.info.is_monitor) {
        if !matches!(case.verdict, Verdict::NotRun | Verdict::Blocked | Verdict::Aborted) {
            let (total, count) = rounds.entry(case.info.id_in_schedule()).or_default();
            *total += Weight::from((case.duration() * 1e6) as u64);
            *count += 1;
        }
    }
    let known =
        || plan.cases.iter().map(|case| rounds.get(case.id.as_str()).map(|(total, count)| total / count));
    let mean = known().flatten().sum::<Weight>() / known().flatten().count().max(1) as Weight;
    known().map(|weight| weight.unwrap_or(mean).max(1)).collect()
}

/// Returns a shard for each weight. Weights are taken heaviest first, and each goes to the least loaded
/// shard.
fn balance(weights: &[Weight], count: u32) -> Vec<u32> {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_by_key(|&at| Reverse(weights[at]));
    let mut loads: BinaryHeap<Reverse<(Weight, u32)>> =
        (1..=count).map(|shard| Reverse((0, shard))).collect();
    let mut shards = vec![0; weights.len()];
    for at in order {
        let mut lightest = loads.peek_mut().expect("a run has at least one shard");
        let Reverse((load, shard)) = &mut *lightest;
        *load += weights[at];
        shards[at] = *shard;
    }
    shards
}

fn hash(numbers: impl Iterator<Item = u32>) -> String {
    let bytes: Vec<u8> = numbers.flat_map(u32::to_le_bytes).collect();
    sha256(&bytes[..]).expect("memory can always be read")
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_shard_could_give_its_lightest_case_to_another_and_gain(
            weights in prop::collection::vec(1..1_000_000u128, 0..200),
            count in 1..20u32,
        ) {
            let shards = balance(&weights, count);
            let of = |shard| weights.iter().zip(&shards).filter(move |(_, assigned)| **assigned == shard).map(|(weight, _)| *weight);
            let loads: Vec<Weight> = (1..=count).map(|shard| of(shard).sum()).collect();
            prop_assert_eq!(loads.iter().sum::<Weight>(), weights.iter().sum::<Weight>());
            for (shard, load) in (1..).zip(&loads) {
                prop_assert!(load - of(shard).min().unwrap_or(0) <= *loads.iter().min().unwrap());
            }
        }
    }
}
