//! Cases in which an input comes in time to cancel a delayed output.

use super::case::Case;
use super::observe::Observer;
use super::target::Subject;
use super::wording;

const SEARCH_STATES: usize = 20_000;

pub fn cases(observer: &Observer) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for case in (0..observer.targets.all.len()).filter_map(|target| case_for(observer, target)) {
        // One input may cancel several outputs of a rule.
        if cases.iter().all(|earlier| earlier.stimuli != case.stimuli) {
            cases.push(case);
        }
    }
    cases
}

fn case_for(Observer { explorer, targets, survey }: &Observer, target: usize) -> Option<Case> {
    let probe = targets.probe(target);
    let Subject::Cancellation(position) = probe.subject else { return None };
    let output = &targets.rule(target).outputs[position];
    let input = output.unless.filter(|input| output.can_be_forestalled_by(*input))?;
    let mut stimuli = survey.path(survey.firing(targets, probe.rule)?);
    if explorer.is_opening(stimuli.len()) {
        let from = (&explorer.state_after(&explorer.opening)[..], explorer.opening.len());
        stimuli = [&explorer.opening[..], &explorer.path_to(from, SEARCH_STATES, |rule| rule == probe.rule)?]
            .concat();
    }
    let state = explorer.state_after(&stimuli);
    let mut moves = explorer.moves(&state, stimuli.len());
    moves.retain(|stimulus| stimulus.input == input);
    // With a rule that takes it if there is one, since a system may well ignore an input that it refuses.
    let usable = moves
        .into_iter()
        .filter_map(|stimulus| Some((explorer.react(&state, &stimulus)?.rule.is_none(), stimulus)));
    stimuli.push(usable.min_by_key(|(is_refused, _)| *is_refused)?.1);
    let interruptions = [stimuli.len() - 1].into();
    Some(Case {
        interruptions,
        subject: Some(probe.rule),
        ..Case::new(wording::purpose(targets, target, 0.0), stimuli)
    })
}
