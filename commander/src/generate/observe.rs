//! Which targets a case shows: those whose trial it follows with an output, or a silence, that depends on it.

use super::case::Case;
use super::explorer::Explorer;
use super::survey::Survey;
use super::target::{Aspect, Context, Contrast, Subject, Targets};
use crate::expression::Value;
use crate::model::{Effect, Reaction, Scope, State, Stimulus};
use std::collections::{BTreeMap, BTreeSet};

/// How many unresolved trials of one target are followed at once.
const MOST_SHADOWS: usize = 8;

/// A target, in a context.
pub type Mark = (usize, Context);

#[derive(Clone, Default)]
pub struct Showing {
    pub marks: BTreeSet<Mark>,
    /// The positions of the stimuli that added to them.
    pub telling: BTreeSet<usize>,
    /// How near the case comes to each boundary, shown or not.
    pub distances: BTreeMap<usize, f64>,
}

pub struct Observer<'a, 'm> {
    pub explorer: &'a Explorer<'m>,
    pub targets: &'a Targets<'m>,
    pub survey: &'a Survey,
}

/// For each mark, the states that the system would be in had a trial gone the other way.
type Shadows = BTreeMap<Mark, Vec<State>>;

impl<'m> Observer<'_, 'm> {
    pub fn showing(&self, case: &Case) -> Showing {
        let (mut showing, mut shadows) = (Showing::default(), Shadows::new());
        let mut state = self.explorer.start.clone();
        for (position, reaction) in self.explorer.follow(&case.stimuli).enumerate() {
            let (stimulus, next) = (&case.stimuli[position], case.interruption_of(position));
            let shown_before = showing.marks.len();
            // A system that lacks an assignment is already in another state, and makes no fresh trial of it.
            let astray: BTreeSet<usize> = shadows
                .keys()
                .map(|(target, _)| *target)
                .filter(|target| self.targets.is_assignment(*target))
                .collect();
            shadows.retain(|mark, states| {
                if self.reveals((mark.0, states), stimulus, &reaction, next) {
                    showing.marks.insert(mark.clone());
                }
                !states.is_empty() && !showing.marks.contains(mark)
            });
            let scope = Scope { state: &state, data: &stimulus.data };
            self.note_trials(stimulus.input, &scope, (&reaction, next), &astray, &mut showing, &mut shadows);
            showing.telling.extend((showing.marks.len() > shown_before).then_some(position));
            state = reaction.effect.state;
        }
        showing
    }

    /// Whether a suite with these marks has shown the target, under unique cause together with its partner.
    pub fn is_shown(&self, marks: &BTreeSet<Mark>, target: usize) -> bool {
        let mut contexts = marks.range((target, Context::new())..(target + 1, Context::new()));
        let partner = self.targets.partner(target);
        contexts.any(|(_, context)| partner.is_none_or(|partner| marks.contains(&(partner, context.clone()))))
    }

    /// What a system does that got the target wrong. If that is an assignment, it lacks it at every firing.
    pub fn faulty_effect(&self, target: usize, state: &[Value], stimulus: &Stimulus) -> Option<Effect<'m>> {
        let (reaction, probe) = (self.explorer.react(state, stimulus)?, self.targets.probe(target));
        match probe.subject {
            Subject::Assignment(position) if reaction.rule == Some(probe.rule) => {
                let scope = Scope { state, data: &stimulus.data };
                self.targets.rule(target).fire_without_assignment(position, &scope).ok()
            }
            _ => Some(reaction.effect),
        }
    }

    /// Moves the shadows on, and drops those that have rejoined the model.
    fn reveals(
        &self,
        (target, shadows): (usize, &mut Vec<State>),
        stimulus: &Stimulus,
        actual: &Reaction,
        next: Option<usize>,
    ) -> bool {
        for shadow in shadows.iter_mut() {
            match self.faulty_effect(target, shadow, stimulus) {
                Some(effect) if !effect.looks_like(&actual.effect, next) => return true,
                Some(effect) => *shadow = effect.state,
                None => shadow.clone_from(&actual.effect.state),
            }
        }
        shadows.retain(|shadow| *shadow != actual.effect.state);
        false
    }

    fn note_trials(
        &self,
        input: usize,
        scope: &Scope,
        (reaction, next): (&Reaction, Option<usize>),
        astray: &BTreeSet<usize>,
        showing: &mut Showing,
        shadows: &mut Shadows,
    ) {
        for probe in self.targets.probes_by_input[input].iter().map(|probe| &self.targets.probes[*probe]) {
            let Some(trial) = self.targets.trial(probe, scope, reaction, next) else { continue };
            for target in probe.targets.clone().filter(|target| !astray.contains(target)) {
                let aspect = self.targets.all[target].aspect;
                let Some((context, distance)) = trial.bearing(aspect) else { continue };
                let best = self.survey.evidence(self.targets, target).map(|(_, evidence)| evidence);
                if matches!(aspect, Aspect::Side(_)) {
                    let nearest = showing.distances.entry(target).or_insert(distance);
                    *nearest = nearest.min(distance);
                }
                let mark = (target, context.to_vec());
                if distance > best.map_or(1.0, |best| best.distance) || showing.marks.contains(&mark) {
                    continue;
                }
                match &trial.contrast {
                    Contrast::Idle if !best.is_some_and(|best| best.is_idle()) => {}
                    Contrast::Seen | Contrast::Idle => drop(showing.marks.insert(mark)),
                    Contrast::Latent(state) => {
                        let states = shadows.entry(mark).or_default();
                        if !states.contains(state) {
                            // The oldest have had longest to drift apart; the last place is for the newest.
                            states.truncate(MOST_SHADOWS - 1);
                            states.push(state.clone());
                        }
                    }
                }
            }
        }
    }
}
