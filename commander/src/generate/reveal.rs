//! Finds stimuli that make a difference in the state show in the outputs.

use super::case::Case;
use super::observe::{CoveredTarget, Observer};
use super::survey::Witness;
use super::target::FaultEffect;
use crate::expression::Value;
use crate::model::{Scope, State, Stimulus};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

const LEAST_PAIRS: usize = 10_000;
/// The most witnesses, and the most cases, that `replay` tries.
const MOST_REPLAYED: usize = 4;

/// Finds the shortest case that tests the target at one of these witnesses and then shows the result in an
/// output.
///
/// The search is over pairs of states: the model's, and the one that the other outcome would have left.
pub fn reveal(
    observer: &Observer,
    target: usize,
    witnesses: &[Witness],
    observable: &BTreeSet<usize>,
) -> Option<Vec<Stimulus>> {
    let Observer { explorer, survey, .. } = observer;
    let may_show =
        |actual: &[Value], other: &[Value]| observable.iter().any(|index| actual[*index] != other[*index]);
    let (limit, mut search) = (
        explorer.limit(LEAST_PAIRS.max((4 * survey.search.size()).min(explorer.max_states / 10))),
        explorer.search(),
    );
    let (mut roots, mut pending) = (Vec::new(), BinaryHeap::new());
    for witness in witnesses {
        let depth = survey.search.depth(witness.node) + 1;
        if let Some((actual, other)) = outcomes(observer, target, witness)
            && may_show(&actual, &other)
            && let (root, true) = search.add_root(&[actual, other].concat(), depth)
        {
            roots.push(witness);
            pending.push(Reverse((depth, root)));
        }
    }
    while let Some(Reverse((depth, node))) = pending.pop().filter(|_| explorer.is_within(&limit, &search)) {
        let pair = search.state(node);
        let (actual, other) = pair.split_at(pair.len() / 2);
        for stimulus in candidates(observer, actual, other, depth) {
            let Some((actual, other)) =
                explorer.react(actual, &stimulus).zip(observer.faulty_effect(target, other, &stimulus))
            else {
                continue;
            };
            if !actual.effect.looks_like(&other, None) {
                return Some(
                    [survey.path(roots[search.root_of(node)]), search.path(node, &stimulus)].concat(),
                );
            }
            if may_show(&actual.effect.state, &other.state)
                && let (child, true) =
                    search.add(&[actual.effect.state, other.state].concat(), node, &stimulus)
            {
                pending.push(Reverse((depth + 1, child)));
            }
        }
    }
    None
}

/// Splices a witness into an existing case. This finds differences that show too late for the search, such as
/// when a counter reaches its limit.
pub fn replay<'a>(
    observer: &Observer,
    covered_target: &CoveredTarget,
    witnesses: &[Witness],
    cases: impl Iterator<Item = &'a Case>,
) -> Option<Vec<Stimulus>> {
    let mut spliced = cases.take(MOST_REPLAYED).flat_map(|case| {
        witnesses.iter().take(MOST_REPLAYED).map(|witness| {
            let mut stimuli = observer.explorer.completed(observer.survey.path(witness));
            let shared =
                stimuli.iter().zip(&case.stimuli).take_while(|(ours, theirs)| ours == theirs).count();
            stimuli.extend_from_slice(&case.stimuli[shared..]);
            stimuli.truncate(observer.explorer.follow(&stimuli).count());
            Case::new(String::new(), stimuli)
        })
    });
    spliced.find(|case| observer.coverage_of(case).covered.contains(covered_target)).map(|case| case.stimuli)
}

fn outcomes(observer: &Observer, target: usize, witness: &Witness) -> Option<(State, State)> {
    let state = observer.survey.search.state(witness.node);
    let reaction = observer.explorer.react(&state, &witness.stimulus)?;
    let scope = Scope { state: &state, data: &witness.stimulus.data };
    match observer.targets.trial(observer.targets.probe(target), &scope, &reaction, None)?.fault_effect {
        FaultEffect::Latent(other) => Some((reaction.effect.state, other)),
        FaultEffect::Visible | FaultEffect::Equivalent => None,
    }
}

fn candidates(
    Observer { explorer, .. }: &Observer,
    actual: &[Value],
    other: &[Value],
    depth: usize,
) -> Vec<Stimulus> {
    let mut candidates = explorer.moves(actual, depth);
    let rules = explorer.model.rules.iter().filter(|_| !explorer.is_in_prefix(depth));
    let distinguishing = rules.flat_map(|rule| [(rule, actual, other), (rule, other, actual)]);
    let distinguishing = distinguishing.filter_map(|(rule, taking, refusing)| {
        explorer.solver.distinguishing_stimulus(rule, taking, refusing)
    });
    for stimulus in distinguishing.chain(explorer.moves(other, depth)) {
        if !candidates.contains(&stimulus) {
            candidates.push(stimulus);
        }
    }
    candidates
}
