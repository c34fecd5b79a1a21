//! What a suite is meant to cover, and what a stimulus does towards it.

use super::condition::{Condition, Role, conditions_of};
use super::solve::{Aim, Demand, Gap};
use crate::expression::Value;
use crate::model::{Effect, Model, Reaction, Rule, Scope, State};
use std::cmp::Ordering;
use std::ops::Range;

/// With more rules on one input, trials in which none of them fires are not sought.
const MOST_RIVALS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Rules,
    Masking,
    UniqueCause,
}

pub struct Targets<'m> {
    pub model: &'m Model,
    pub criterion: Criterion,
    pub all: Vec<Target>,
    pub probes: Vec<Probe<'m>>,
    pub probes_by_input: Vec<Vec<usize>>,
    /// For each rule, the target of firing it.
    pub firings: Vec<usize>,
}

pub struct Target {
    pub probe: usize,
    pub aspect: Aspect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    Itself,
    Truth(bool),
    /// The left side of a comparison, as near as can be on that side of the right one.
    Side(Ordering),
}

/// A part of a rule that an implementation could get wrong.
pub struct Probe<'m> {
    pub rule: usize,
    pub subject: Subject<'m>,
    pub targets: Range<usize>,
}

pub enum Subject<'m> {
    Firing,
    Assignment(usize),
    Condition(Condition<'m>),
    /// Of the output at that position.
    Cancellation(usize),
}

/// The values of a decision's other conditions, which unique-cause MC/DC holds fixed. Otherwise empty.
pub type Context = Vec<bool>;

/// A stimulus that puts a probe to the test.
pub struct Trial {
    truth: bool,
    gap: Option<(Ordering, f64)>,
    context: Context,
    pub contrast: Contrast,
}

/// How things would stand had the probe gone the other way.
pub enum Contrast {
    Seen,
    /// The outputs would be the same, but the state would be this.
    Latent(State),
    Idle,
}

impl<'m> Targets<'m> {
    pub fn new(model: &'m Model, criterion: Criterion) -> Self {
        let probes_by_input = vec![Vec::new(); model.inputs.len()];
        let mut targets = Self {
            model,
            criterion,
            all: Vec::new(),
            probes: Vec::new(),
            probes_by_input,
            firings: Vec::new(),
        };
        for (index, rule) in model.rules.iter().enumerate() {
            targets.firings.push(targets.all.len());
            targets.add(index, Subject::Firing);
            if criterion != Criterion::Rules {
                let has_rivals = (2..=MOST_RIVALS).contains(&model.inputs[rule.input].rules.len());
                for condition in conditions_of(rule) {
                    targets.add(index, Subject::Condition(condition.clone()));
                    if has_rivals && condition.stage.is_none() && condition.role == Role::Plain {
                        targets
                            .add(index, Subject::Condition(Condition { role: Role::Unopposed, ..condition }));
                    }
                }
                (0..rule.assignments.len())
                    .for_each(|position| targets.add(index, Subject::Assignment(position)));
            }
            for (position, _) in rule.outputs.iter().enumerate().filter(|(_, output)| output.unless.is_some())
            {
                targets.add(index, Subject::Cancellation(position));
            }
        }
        targets
    }

    fn add(&mut self, rule: usize, subject: Subject<'m>) {
        let aspects = match &subject {
            Subject::Condition(condition) => {
                let sides = [Ordering::Less, Ordering::Equal, Ordering::Greater].map(Aspect::Side);
                let sides = sides.into_iter().filter(|_| condition.comparison().is_some());
                let all = [true, false].map(Aspect::Truth).into_iter().chain(sides);
                all.filter(|aspect| condition.role != Role::Unopposed || !aspect.satisfies(condition))
                    .collect()
            }
            _ => vec![Aspect::Itself],
        };
        let (probe, first) = (self.probes.len(), self.all.len());
        self.all.extend(aspects.into_iter().map(|aspect| Target { probe, aspect }));
        self.probes.push(Probe { rule, subject, targets: first..self.all.len() });
        self.probes_by_input[self.model.rules[rule].input].push(probe);
    }

    pub fn probe(&self, target: usize) -> &Probe<'m> {
        &self.probes[self.all[target].probe]
    }

    pub fn rule(&self, target: usize) -> &'m Rule {
        &self.model.rules[self.probe(target).rule]
    }

    /// Whether it is no part of the criterion, and so is never reported.
    pub fn is_extra(&self, target: usize) -> bool {
        matches!(&self.probe(target).subject, Subject::Condition(condition) if condition.role != Role::Plain)
    }

    /// Whether a suite falls short if no stimulus is found for it. A boundary may simply not exist.
    pub fn is_required(&self, target: usize) -> bool {
        let is_in_guard =
            !matches!(self.probe(target).subject, Subject::Condition(Condition { stage: Some(_), .. }));
        is_in_guard && !self.is_extra(target) && !matches!(self.all[target].aspect, Aspect::Side(_))
    }

    /// The same condition with the other truth value, where both must be shown in one context.
    pub fn partner(&self, target: usize) -> Option<usize> {
        match self.all[target].aspect {
            Aspect::Truth(truth) if self.criterion == Criterion::UniqueCause && !self.is_extra(target) => {
                Some(if truth { target + 1 } else { target - 1 })
            }
            _ => None,
        }
    }

    /// An assignment or a cancellation needs no more than that its rule fires.
    pub fn distinct_aims(&self) -> impl Iterator<Item = Aim<'m>> {
        let adds_nothing =
            |target| matches!(self.probe(target).subject, Subject::Assignment(_) | Subject::Cancellation(_));
        (0..self.all.len())
            .filter(move |target| !adds_nothing(*target) && !self.is_extra(*target))
            .map(|target| self.aim(target, None))
    }

    /// With a context, the decision's other conditions are held at its values.
    pub fn aim(&self, target: usize, context: Option<&Context>) -> Aim<'m> {
        let rule = self.rule(target);
        let Subject::Condition(condition) = &self.probe(target).subject else { return Aim::firing(rule) };
        let Condition { formula, node, .. } = *condition;
        let mut demands = match context {
            Some(context) => {
                let others = condition.others().into_iter().zip(context);
                others.map(|(other, is_met)| Demand { truth: other.truth == *is_met, ..other }).collect()
            }
            None => condition.setting.clone(),
        };
        if condition.role == Role::Unopposed {
            let rivals = self.model.inputs[rule.input].rules.iter().map(|rival| &self.model.rules[*rival]);
            demands.extend(rivals.filter_map(|rival| Demand::guard_of(rival, false)));
        }
        let mut gap = None;
        match (self.all[target].aspect, condition.comparison()) {
            (Aspect::Truth(truth), _) => demands.push(Demand { formula, node, truth }),
            (Aspect::Side(side), Some((left, _, right))) => gap = Some(Gap { formula, left, right, side }),
            _ => {}
        }
        match condition.stage {
            None => Aim { input: rule.input, before: demands, gap, ..Aim::default() },
            Some(stage) => {
                Aim { assignments: &rule.assignments[..stage], after: demands, gap, ..Aim::firing(rule) }
            }
        }
    }

    pub fn is_assignment(&self, target: usize) -> bool {
        matches!(self.probe(target).subject, Subject::Assignment(_))
    }

    /// What the stimulus does for the probe. `next` is an input that follows before delayed outputs are due.
    pub fn trial(
        &self,
        probe: &Probe,
        scope: &Scope,
        reaction: &Reaction,
        next: Option<usize>,
    ) -> Option<Trial> {
        let rule = &self.model.rules[probe.rule];
        let has_fired = reaction.rule == Some(probe.rule);
        let plain = |contrast| Some(Trial { truth: true, gap: None, context: Context::new(), contrast });
        let contrast = |otherwise: Option<Effect>| match otherwise {
            Some(effect) if effect.looks_like(&reaction.effect, next) => {
                if effect.state == reaction.effect.state {
                    Contrast::Idle
                } else {
                    Contrast::Latent(effect.state)
                }
            }
            _ => Contrast::Seen,
        };
        match &probe.subject {
            Subject::Condition(Condition { role: Role::Unopposed, .. }) if reaction.rule.is_some() => None,
            Subject::Condition(condition) if has_fired || condition.stage.is_none() => {
                let state = rule.assign(condition.stage.unwrap_or(0), scope).ok()?;
                let inner = Scope { state: &state, data: scope.data };
                let (truth, gap) = condition.deciding_alone(&inner)?;
                let otherwise = match condition.stage {
                    None if has_fired => Ok(Effect::nothing(scope.state)),
                    None => rule.fire(scope, None),
                    Some(_) => {
                        let opposite = Value::Truth(!condition.formula.holds(&inner).ok()?);
                        rule.fire(scope, Some((condition.formula, &opposite)))
                    }
                };
                let context = match self.criterion {
                    Criterion::UniqueCause if condition.role == Role::Plain => {
                        condition.others().iter().map(|other| other.is_met(&inner)).collect()
                    }
                    _ => Context::new(),
                };
                Some(Trial { truth, gap, context, contrast: contrast(otherwise.ok()) })
            }
            Subject::Assignment(position) if has_fired => {
                plain(contrast(rule.fire_without_assignment(*position, scope).ok()))
            }
            Subject::Firing if has_fired && next.is_none() => plain(Contrast::Seen),
            Subject::Cancellation(position)
                if has_fired && rule.outputs[*position].can_be_cancelled_by(next?) =>
            {
                plain(Contrast::Seen)
            }
            _ => None,
        }
    }
}

impl Aspect {
    /// Whether the condition's formula is true when the condition decides alone in this way.
    pub fn satisfies(self, condition: &Condition) -> bool {
        let truth = match (self, condition.comparison()) {
            (Self::Side(side), Some((_, relation, _))) => relation.accepts(side),
            _ => self == Self::Truth(true),
        };
        truth == condition.is_positive
    }
}

impl Trial {
    /// If it bears on that aspect: in which context, and how far from the boundary.
    pub fn bearing(&self, aspect: Aspect) -> Option<(&[bool], f64)> {
        match (aspect, self.gap) {
            (Aspect::Itself, _) => Some((&[], 0.0)),
            (Aspect::Truth(truth), _) if truth == self.truth => Some((&self.context, 0.0)),
            (Aspect::Side(wanted), Some((side, distance))) if side == wanted => Some((&[], distance)),
            _ => None,
        }
    }
}
