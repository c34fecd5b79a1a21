//! A variable that was neither written nor declared cannot be told from a misspelt one.

use crate::record::{StepOutcome, Verdict};

/// After all cases such a name is a misspelling. After fewer, its silence only shows nothing.
pub fn judge_unknown_names(outcome: &mut StepOutcome) {
    let Some(observed) = outcome.observed.as_mut().filter(|observed| !observed.unknown_names.is_empty())
    else {
        return;
    };
    let name = &observed.unknown_names[0];
    let (verdict, what) = match (outcome.verdict, observed.cases_left_out) {
        (Verdict::Passed | Verdict::Xpass | Verdict::Skipped, false) => {
            (Verdict::Error, "so it is taken for a misspelling")
        }
        (Verdict::Passed | Verdict::Xpass, true) => {
            (Verdict::Skipped, "and some steps did not run, so its silence shows nothing")
        }
        _ => return,
    };
    let own = outcome.message.as_deref().unwrap_or_default();
    outcome.message = Some(format!(
        "{name} was neither written nor declared, {what}; if it may stay silent, add <variable name=\"{name}\"/> ({own})"
    ));
    outcome.verdict = verdict;
    observed.witnesses.clear();
}
