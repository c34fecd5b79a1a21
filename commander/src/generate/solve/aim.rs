//! What a stimulus is wanted for, put so that a whole range of stimuli can be judged at once.

use super::halving::Assessment;
use super::span::{self, Answer, Lever, Span};
use crate::expression::{Kind, Node, Value};
use crate::model::{Assignment, Formula, Rule, Scope, Slot};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub struct Aim<'m> {
    pub input: usize,
    /// What must hold when the input arrives.
    pub before: Vec<Demand<'m>>,
    pub assignments: &'m [Assignment],
    /// What must hold after those assignments.
    pub after: Vec<Demand<'m>>,
    pub gap: Option<Gap<'m>>,
}

#[derive(Clone, Copy)]
pub struct Demand<'m> {
    pub formula: &'m Formula,
    pub node: &'m Node,
    pub truth: bool,
}

/// The left side must be on that side of the right one, and as near to it as can be.
#[derive(Clone, Copy)]
pub struct Gap<'m> {
    pub formula: &'m Formula,
    pub left: &'m Node,
    pub right: &'m Node,
    pub side: Ordering,
}

impl<'m> Demand<'m> {
    pub fn guard_of(rule: &'m Rule, truth: bool) -> Option<Self> {
        rule.guard.as_ref().map(|formula| Self { formula, node: formula.root(), truth })
    }

    pub(super) fn answer(&self, scope: &Scope<Span>) -> Answer {
        span::answer(self.formula, self.node, self.truth, scope)
    }

    /// As in the solver, what cannot be worked out is no obstacle.
    pub fn is_met(&self, scope: &Scope) -> bool {
        self.node.holds(&self.formula.reader(scope)) != Ok(!self.truth)
    }
}

impl<'m> Aim<'m> {
    pub fn firing(rule: &'m Rule) -> Self {
        Self {
            input: rule.input,
            before: Demand::guard_of(rule, true).into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn overlap(first: &'m Rule, second: &'m Rule) -> Self {
        let mut aim = Self::firing(first);
        aim.before.extend(Demand::guard_of(second, true));
        aim
    }

    /// The variables on which the answer can depend.
    pub(super) fn variables(&self) -> impl Iterator<Item = usize> {
        let demanded = self.before.iter().chain(&self.after).map(|demand| demand.formula);
        let assigned = self.assignments.iter().map(|assignment| &assignment.formula);
        demanded.chain(assigned).chain(self.gap.map(|gap| gap.formula)).flat_map(Formula::variables)
    }

    pub(super) fn assess(&self, state: &[Span], data: &[Span]) -> Assessment {
        let on_arrival = Answer::all(self.before.iter().map(|demand| demand.answer(&Scope { state, data })));
        let mut state = Cow::Borrowed(state);
        if !self.assignments.is_empty() {
            span::assign(self.assignments, state.to_mut(), data);
        }
        let scope = Scope { state: &state, data };
        let later = self.after.iter().map(|demand| demand.answer(&scope));
        let demands = Answer::all([on_arrival].into_iter().chain(later));
        let nearness = match &self.gap {
            Some(gap) if !demands.is_no() => gap.assess(&scope),
            _ => Assessment { answer: Answer::Yes, distance: 0.0, distance_lever: Lever::default() },
        };
        Assessment { answer: Answer::all([nearness.answer, demands]), ..nearness }
    }
}

impl Gap<'_> {
    pub(super) fn reads_one_of(&self, variables: &BTreeSet<usize>) -> bool {
        let mut reads = false;
        for side in [self.left, self.right] {
            side.walk(&mut |node| {
                if let Kind::Name(name) = &node.kind
                    && let Slot::Variable(variable) = self.formula.slots()[name.index]
                {
                    reads |= variables.contains(&variable);
                }
            });
        }
        reads
    }

    fn assess(&self, scope: &Scope<Span>) -> Assessment {
        let difference = span::difference(self.formula, self.left, self.right, scope);
        let distance_lever = difference.lever();
        let (answer, distance) = match difference
            .interval()
            .zip(Span::Exact(Value::Number(0.into())).interval())
        {
            Some((interval, zero)) => {
                let least_step = f64::from(interval.is_whole && self.side.is_ne());
                (interval.compare(|side| side == self.side, zero), interval.least_magnitude().max(least_step))
            }
            None if matches!(difference, Span::Broken) => (Answer::No, 0.0),
            None => (Answer::Open(distance_lever), 0.0),
        };
        Assessment { answer, distance, distance_lever }
    }
}
