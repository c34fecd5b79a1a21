//! The `if` of a step, a case or a monitor.

use crate::expression::{EvaluationError, Expression, Names};
use crate::record::Verdict;

/// The verdict and the reason, if it keeps its owner from running: `skipped` when it is false, and `error`
/// when it cannot be judged.
pub fn evaluate(
    condition: &Option<Expression>,
    names: &dyn Names,
    explain: impl FnOnce(&Expression, EvaluationError) -> String,
) -> Option<(Verdict, String)> {
    let condition = condition.as_ref()?;
    match condition.holds(names) {
        Ok(true) => None,
        Ok(false) => Some((Verdict::Skipped, format!("its condition is false: {condition}"))),
        Err(fault) => {
            Some((Verdict::Error, format!("its condition cannot be judged: {}", explain(condition, fault))))
        }
    }
}
