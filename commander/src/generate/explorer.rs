//! A model with its start state and opening: what can be sent at any point, and the searches built on that.

use super::error::GenerateError;
use super::search::Search;
use super::solve::Supply;
use crate::expression::{EvaluationError, Number, Value};
use crate::model::{Fault, Model, Reaction, State, Stimulus};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What a state may cost, on average, in stimuli tried and boxes looked at.
const WORK_PER_STATE: usize = 12;
const GUARDS_PER_WORK: usize = 16;
const LEAST_WORK: usize = 2_000_000;

pub struct Explorer<'m> {
    pub model: &'m Model,
    pub start: State,
    /// How every case begins.
    pub opening: Vec<Stimulus>,
    pub supply: Supply<'m>,
    pub max_states: usize,
}

/// When a search has to stop.
pub struct Limit {
    states: usize,
    work: usize,
}

impl<'m> Explorer<'m> {
    /// `None` if the stimulus cannot be sent: an edge whose guard is false, or numbers that overflow.
    pub fn try_react(&self, state: &[Value], stimulus: &Stimulus) -> Result<Option<Reaction<'m>>, Fault> {
        let guards = self.model.inputs[stimulus.input].rules.len();
        self.supply.work.update(|work| work + 1 + guards / GUARDS_PER_WORK);
        match self.model.react(state, stimulus) {
            Err(Fault::Evaluation(_, EvaluationError::Overflow)) => Ok(None),
            Ok(Reaction { rule: None, .. }) if self.model.graph.is_some() => Ok(None),
            other => other.map(Some),
        }
    }

    /// For searches that leave faults to the survey, and only keep clear of them.
    pub fn react(&self, state: &[Value], stimulus: &Stimulus) -> Option<Reaction<'m>> {
        self.try_react(state, stimulus).ok().flatten()
    }

    pub fn faulty(&self, fault: &Fault, path: &[Stimulus]) -> GenerateError {
        GenerateError::faulty(self.model, fault, path)
    }

    pub fn is_opening(&self, depth: usize) -> bool {
        depth < self.opening.len()
    }

    /// The stimuli worth sending in a state that `depth` stimuli have led to.
    pub fn moves(&self, state: &[Value], depth: usize) -> Vec<Stimulus> {
        if let Some(forced) = self.opening.get(depth) {
            return vec![forced.clone()];
        }
        let mut moves = Vec::new();
        self.model.inputs_in(state).into_iter().for_each(|input| self.supply.moves(input, state, &mut moves));
        moves
    }

    /// The moves that fire a rule: the stimulus, the rule and the next state.
    pub fn firings(
        &self,
        state: &[Value],
        depth: usize,
    ) -> impl Iterator<Item = (Stimulus, Option<usize>, State)> {
        self.moves(state, depth).into_iter().filter_map(move |stimulus| {
            let Reaction { rule, effect } = self.react(state, &stimulus)?;
            (rule.is_some() || self.is_opening(depth)).then_some((stimulus, rule, effect.state))
        })
    }

    /// What each of the stimuli brings about, from the start.
    pub fn follow(&self, stimuli: &[Stimulus]) -> impl Iterator<Item = Reaction<'m>> {
        self.model.follow(&self.start, stimuli)
    }

    pub fn state_after(&self, stimuli: &[Stimulus]) -> State {
        self.follow(stimuli).last().map_or_else(|| self.start.clone(), |reaction| reaction.effect.state)
    }

    /// Adds the rest of the opening to a path that ended inside it.
    pub fn completed(&self, mut path: Vec<Stimulus>) -> Vec<Stimulus> {
        path.extend(self.opening.iter().skip(path.len()).cloned());
        path
    }

    pub fn search(&self) -> Search {
        Search::new(self.opening.len())
    }

    pub fn limit(&self, states: usize) -> Limit {
        let states = states.min(self.max_states);
        let allowance = states.saturating_mul(WORK_PER_STATE).max(LEAST_WORK);
        Limit { states, work: self.supply.work.get().saturating_add(allowance) }
    }

    pub fn is_within(&self, limit: &Limit, search: &Search) -> bool {
        search.size() <= limit.states && self.supply.work.get() <= limit.work
    }

    /// A path that keeps a tally of the rules that it fires, until the tally is complete.
    ///
    /// `rank` orders the search by a node's depth and tally, or drops the node.
    pub fn pursue<R: Ord>(
        &self,
        (state, depth): (&[Value], usize),
        states: usize,
        mut advance: impl FnMut(i128, usize) -> Option<i128>,
        mut rank: impl FnMut(usize, i128) -> Option<R>,
    ) -> Option<Vec<Stimulus>> {
        let tallied = |state: &[Value], tally| [state, &[Value::Number(Number::whole(tally))]].concat();
        let (limit, mut search) = (self.limit(states), self.search());
        let (root, _) = search.add_root(&tallied(state, 0), depth);
        let mut pending = BinaryHeap::from([Reverse((rank(depth, 0)?, root, 0))]);
        while let Some(Reverse((_, node, tally))) = pending.pop().filter(|_| self.is_within(&limit, &search))
        {
            let (mut state, depth) = (search.state(node), search.depth(node));
            state.pop();
            for (stimulus, rule, next) in self.firings(&state, depth) {
                let Some(tally) = rule.map_or(Some(tally), |rule| advance(tally, rule)) else {
                    return Some(search.path(node, &stimulus));
                };
                if let Some(rank) = rank(depth + 1, tally)
                    && let (child, true) = search.add(&tallied(&next, tally), node, &stimulus)
                {
                    pending.push(Reverse((rank, child, tally)));
                }
            }
        }
        None
    }

    /// The shortest path from a point of a case that ends by firing a wanted rule.
    pub fn path_to(
        &self,
        from: (&[Value], usize),
        states: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Option<Vec<Stimulus>> {
        self.pursue(from, states, |_, rule| (!is_wanted(rule)).then_some(0), |_, _| Some(()))
    }
}
