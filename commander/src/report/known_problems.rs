//! The known problems of a run, each with the places at which it is marked.

use super::findings::visit_standing;
use crate::record::{Attempt, Conclusion, Results, Verdict};
use serde::Serialize;
use std::collections::BTreeMap;

/// Where a known problem showed (`xfail`), or was expected and did not (`xpass`).
#[derive(Serialize)]
pub struct Sighting<'a> {
    /// The text of its `xfail`.
    pub problem: &'a str,
    pub verdict: Verdict,
    pub case: Option<&'a str>,
    /// The full id of the step, or that of the case.
    pub at: &'a str,
    pub message: Option<&'a str>,
}

/// Groups the known problems by their ids, so that `SPR-7` and `SPR-7: loses the sign` are one problem.
pub fn gather(results: &Results) -> BTreeMap<&str, Vec<Sighting<'_>>> {
    let mut sightings = Vec::new();
    let fixtures = results.schedules.iter().flat_map(|schedule| &schedule.attempts);
    for attempt in fixtures.filter(|attempt| !attempt.replaced) {
        sight_in_steps(results, None, attempt, &mut sightings);
    }
    for case in &results.cases {
        let (id, before) = (&*case.info.id, sightings.len());
        case.attempts
            .last()
            .into_iter()
            .for_each(|last| sight_in_steps(results, Some(id), last, &mut sightings));
        if let Some(problem) = case.info.known_problem.as_deref()
            && sightings[before..].iter().all(|sighting| sighting.problem != problem)
        {
            let Conclusion { verdict, message, .. } = results.explain(case);
            sightings.push(Sighting { problem, verdict, case: Some(id), at: id, message });
        }
    }
    let mut problems: BTreeMap<&str, Vec<Sighting>> = BTreeMap::new();
    sightings
        .into_iter()
        .for_each(|sighting| problems.entry(id_of(sighting.problem)).or_default().push(sighting));
    problems
}

fn sight_in_steps<'a>(
    results: &'a Results,
    case: Option<&'a str>,
    attempt: &'a Attempt,
    found: &mut Vec<Sighting<'a>>,
) {
    visit_standing(results, &attempt.steps, &mut |step| {
        if let Some(problem) = step.outcome.known_problem.as_deref() {
            let message = step.outcome.message.as_deref();
            found.push(Sighting { problem, verdict: step.verdict(), case, at: &step.info.id, message });
        }
    });
}

/// The first word, if it has a digit as a ticket's number does; otherwise all of it.
fn id_of(problem: &str) -> &str {
    let first = problem.split_whitespace().next().unwrap_or_default().trim_end_matches([':', ',']);
    if first.contains(|letter: char| letter.is_ascii_digit()) { first } else { problem }
}
