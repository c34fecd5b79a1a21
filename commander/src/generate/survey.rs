//! What exploring a model has found: where each target can be tried.

use super::search::Search;
use super::target::{Context, Subject, Targets};
use crate::model::Stimulus;
use std::collections::BTreeMap;

/// The states found by exploring a model, and where each target can be tested.
pub struct Survey {
    pub search: Search,
    pub evidence: Vec<BTreeMap<Context, Evidence>>,
    /// For each target, whether the bounds on the state rule it out.
    pub is_impossible: Vec<bool>,
    pub outcome: SearchOutcome,
}

/// The reason why the exploration stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchOutcome {
    /// Every reachable state was met.
    Complete,
    /// The data that the solver chose led to no new states, though other data might.
    NoNewStates,
    Satisfied,
    LimitReached,
}

/// The trials of a target that come nearest to its boundary.
#[derive(Default)]
pub struct Evidence {
    pub distance: f64,
    pub seen: Option<Witness>,
    pub latent: Vec<Witness>,
    pub equivalent: Option<Witness>,
}

/// A state, given as a node of the search, and a stimulus that tests a target in it.
#[derive(Clone)]
pub struct Witness {
    pub node: usize,
    pub stimulus: Stimulus,
}

impl Evidence {
    pub fn is_equivalent(&self) -> bool {
        self.seen.is_none() && self.latent.is_empty()
    }

    pub fn best(&self) -> Option<&Witness> {
        self.seen.as_ref().or(self.latent.first()).or(self.equivalent.as_ref())
    }
}

impl Survey {
    /// Returns the target's best context and the evidence in it. Under unique-cause MC/DC, a target and its
    /// partner get the same context.
    pub fn evidence(&self, targets: &Targets, target: usize) -> Option<(&Context, &Evidence)> {
        let grade =
            |evidence: &Evidence| u8::from(evidence.seen.is_some()) + u8::from(!evidence.is_equivalent()) + 3;
        let partner = targets.partner(target).map(|partner| &self.evidence[partner]);
        self.evidence[target].iter().max_by_key(|(context, evidence)| {
            grade(evidence) + partner.and_then(|partner| partner.get(*context)).map_or(0, grade)
        })
    }

    /// Whether a trial of the target was found. Under unique-cause MC/DC, its partner needs one in the same
    /// context.
    pub fn has_found(&self, targets: &Targets, target: usize) -> bool {
        let is_paired =
            |context| targets.partner(target).is_none_or(|other| self.evidence[other].contains_key(context));
        self.evidence[target].keys().any(is_paired)
    }

    pub fn is_unreachable(&self, targets: &Targets, target: usize) -> bool {
        let is_ruled_out = |target: usize| self.is_impossible[target];
        self.outcome == SearchOutcome::Complete
            || is_ruled_out(target)
            || targets.partner(target).is_some_and(is_ruled_out)
    }

    /// Whether a required target has been neither found nor ruled out.
    pub fn lacks(&self, targets: &Targets, target: usize) -> bool {
        targets.is_required(target)
            && !matches!(targets.probe(target).subject, Subject::Cancellation(_))
            && !self.has_found(targets, target)
            && !self.is_unreachable(targets, target)
    }

    /// Whether the search hit its limit while still approaching the boundary, so that this trial is not
    /// really the nearest.
    pub fn is_cut_off_by_limit(&self, evidence: &Evidence) -> bool {
        let is_late = evidence.best().is_some_and(|witness| 2 * witness.node > self.search.size());
        self.outcome == SearchOutcome::LimitReached && evidence.distance > 1.0 && is_late
    }

    pub fn firing(&self, targets: &Targets, rule: usize) -> Option<&Witness> {
        self.evidence(targets, targets.firings[rule])?.1.best()
    }

    pub fn path(&self, witness: &Witness) -> Vec<Stimulus> {
        self.search.path(witness.node, &witness.stimulus)
    }
}
