//! Cases that act while a delayed output is held back: to cancel it, or to see that it is not early.
//!
//! Such a case must first expect the rule's other outputs, and cannot know how long they took. If they may
//! take longer than the delay, the case assumes that they come at once, and its name says so. No other case
//! makes that assumption.

use super::case::Case;
use super::observe::Observer;
use super::target::Subject;
use super::wording::{self, output_names};
use crate::model::{Output, Rule, Stimulus};

const SEARCH_STATES: usize = 20_000;

pub fn cases(observer: &Observer) -> Vec<Case> {
    let rules = 0..observer.explorer.model.rules.len();
    let mut cases: Vec<Case> = rules.filter_map(|rule| delay_case(observer, rule)).collect();
    for case in (0..observer.targets.all.len()).filter_map(|target| cancellation_case(observer, target)) {
        // One input may cancel several outputs of a rule.
        if cases.iter().all(|earlier| earlier.stimuli != case.stimuli) {
            cases.push(case);
        }
    }
    cases
}

/// Builds a case for a delay that slow outputs hide from the other cases. There is none if the model gives an
/// output more than the default time, because that output is known to be slow.
fn delay_case(observer: &Observer, index: usize) -> Option<Case> {
    let rule = &observer.explorer.model.rules[index];
    if rule.slow_outputs().map(|output| output.within).max()? > Output::USUAL_DEADLINE {
        return None;
    }
    let delayed = output_names(rule.outputs.iter().filter(|output| !output.after.is_zero()));
    let stimuli = path_to_firing(observer, index)?;
    Some(Case {
        subject: Some(index),
        assumed_immediate: Some(stimuli.len() - 1),
        ..Case::new(with_assumption(format!("{} delays {delayed}", rule.id), rule), stimuli)
    })
}

fn cancellation_case(observer: &Observer, target: usize) -> Option<Case> {
    let Observer { explorer, targets, .. } = observer;
    let (probe, rule) = (targets.probe(target), targets.rule(target));
    let Subject::Cancellation(position) = probe.subject else { return None };
    let output = &rule.outputs[position];
    let input = output.unless.filter(|input| output.can_be_cancelled_by(*input))?;
    let mut stimuli = path_to_firing(observer, probe.rule)?;
    let (firing, state) = (stimuli.len() - 1, explorer.state_after(&stimuli));
    let mut moves = explorer.moves(&state, stimuli.len());
    moves.retain(|stimulus| stimulus.input == input);
    // Prefer a stimulus that fires a rule, since a system may well ignore an input that no rule takes.
    let usable = moves
        .into_iter()
        .filter_map(|stimulus| Some((explorer.react(&state, &stimulus)?.rule.is_none(), stimulus)));
    stimuli.push(usable.min_by_key(|(is_refused, _)| *is_refused)?.1);
    Some(Case {
        interruptions: [firing + 1].into(),
        subject: Some(probe.rule),
        assumed_immediate: rule.slow_outputs().next().map(|_| firing),
        ..Case::new(with_assumption(wording::purpose(targets, target, 0.0), rule), stimuli)
    })
}

/// Returns stimuli that begin with the whole prefix and whose last one fires the rule.
fn path_to_firing(Observer { explorer, targets, survey }: &Observer, rule: usize) -> Option<Vec<Stimulus>> {
    let stimuli = survey.path(survey.firing(targets, rule)?);
    if !explorer.is_in_prefix(stimuli.len()) {
        return Some(stimuli);
    }
    let from = (&explorer.state_after(&explorer.prefix)[..], explorer.prefix.len());
    Some([&explorer.prefix[..], &explorer.path_to(from, SEARCH_STATES, |fired| fired == rule)?].concat())
}

fn with_assumption(name: String, rule: &Rule) -> String {
    match rule.slow_outputs().count() {
        0 => name,
        1 => format!("{name}, provided that {} comes at once", output_names(rule.slow_outputs())),
        _ => format!("{name}, provided that {} come at once", output_names(rule.slow_outputs())),
    }
}
