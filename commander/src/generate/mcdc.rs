//! Builds a short case for each target, then drops the cases that others make needless.

use super::case::Case;
use super::observe::{Mark, Observer};
use super::reveal::{replay, reveal};
use super::survey::Evidence;
use super::target::{Aspect, Subject};
use super::wording;
use crate::model::{Stimulus, dependency};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Each case with what it shows.
type Built = Vec<(usize, Case, BTreeSet<Mark>)>;

/// Adds what the cases show to `shown`.
pub fn cases(observer: &Observer, shown: &mut BTreeSet<Mark>) -> Vec<Case> {
    let Observer { explorer, targets, survey } = observer;
    let observable = dependency::observable_variables(explorer.model);
    let mut found: Vec<_> = (0..targets.all.len())
        .filter_map(|target| Some((target, survey.evidence(targets, target)?)))
        .collect();
    found.retain(|(_, (_, evidence))| !survey.is_chasing_the_limit(evidence));
    // A deep case shows much on its way, and a boundary shows its condition too.
    found.sort_by_key(|(target, (_, evidence))| {
        let depth = evidence.best().map(|witness| survey.search.depth(witness.node));
        (Reverse(depth), targets.is_extra(*target), !matches!(targets.all[*target].aspect, Aspect::Side(_)))
    });
    let mut built = Built::new();
    for (target, (context, evidence)) in found {
        let mark = (target, context.clone());
        if shown.contains(&mark) {
            continue;
        }
        let revealing = revealing_stimuli(observer, &mark, evidence, &observable, &built);
        let is_shown = revealing.is_some() || evidence.is_idle();
        let Some(stimuli) = revealing.or_else(|| evidence.best().map(|witness| survey.path(witness))) else {
            continue;
        };
        let mut case =
            Case::new(wording::purpose(targets, target, evidence.distance), explorer.completed(stimuli));
        case.subject = Some(targets.probe(target).rule);
        let mut marks = observer.showing(&case).marks;
        marks.extend(is_shown.then_some(mark));
        shown.extend(marks.iter().cloned());
        built.push((target, case, marks));
    }
    drop_needless(observer, &mut built);
    built.sort_by_key(|(target, ..)| *target);
    let with_notes = |(_, case, marks): (usize, Case, BTreeSet<Mark>)| Case {
        shows: own_targets(observer, &case, &marks),
        ..case
    };
    built.into_iter().map(with_notes).collect()
}

/// Stimuli that make a trial of the mark, and go on until an output shows how it went.
fn revealing_stimuli(
    observer: &Observer,
    mark @ &(target, _): &Mark,
    evidence: &Evidence,
    observable: &BTreeSet<usize>,
    built: &Built,
) -> Option<Vec<Stimulus>> {
    let Observer { explorer, targets, survey } = observer;
    // A path may fire the rule more than once, and an assignment that is lost twice may leave no trace.
    let is_sound = |stimuli: &Vec<Stimulus>| {
        let case = || Case::new(String::new(), explorer.completed(stimuli.clone()));
        !targets.is_assignment(target) || observer.showing(&case()).marks.contains(mark)
    };
    let search = |witnesses| reveal(observer, target, witnesses, observable).filter(is_sound);
    let first_firing = evidence.latent.get(..1).filter(|_| targets.is_assignment(target));
    let at_once = evidence.seen.as_ref().map(|witness| survey.path(witness)).filter(is_sound);
    at_once
        .or_else(|| search(&evidence.latent))
        .or_else(|| search(first_firing?))
        .or_else(|| replay(observer, mark, &evidence.latent, built.iter().map(|(_, case, _)| case)))
}

fn drop_needless(observer: &Observer, built: &mut Built) {
    let mut counts = BTreeMap::<Mark, usize>::new();
    built.iter().flat_map(|(.., marks)| marks).for_each(|mark| *counts.entry(mark.clone()).or_default() += 1);
    let is_chosen = |(target, context): &Mark| {
        observer.survey.evidence(observer.targets, *target).is_some_and(|(chosen, _)| chosen == context)
    };
    let mut kept = foldhash::HashSet::default();
    built.sort_by_key(|(_, case, _)| case.stimuli.len());
    built.retain(|(target, case, marks)| {
        // A trial that nothing shows is still made, once.
        let is_blind = !observer.targets.is_extra(*target) && !marks.iter().any(|(shown, _)| shown == target);
        let is_needed = marks.iter().any(|mark| counts[mark] == 1 && is_chosen(mark));
        let keeps = is_needed || (is_blind && kept.insert(case.stimuli.clone()));
        if !keeps {
            marks.iter().for_each(|mark| *counts.entry(mark.clone()).or_default() -= 1);
        }
        keeps
    });
}

/// What the case shows of the rule that it is named for.
fn own_targets(
    Observer { targets, survey, .. }: &Observer,
    case: &Case,
    marks: &BTreeSet<Mark>,
) -> Vec<String> {
    let shown: BTreeSet<usize> = marks.iter().map(|(target, _)| *target).collect();
    let own = shown.into_iter().filter(|target| {
        let probe = targets.probe(*target);
        Some(probe.rule) == case.subject
            && !targets.is_extra(*target)
            && !matches!(probe.subject, Subject::Cancellation(_))
    });
    own.map(|target| {
        wording::target(
            targets,
            target,
            survey.evidence(targets, target).map_or(0.0, |(_, evidence)| evidence.distance),
        )
    })
    .collect()
}
