//! One entry of a comparison's lists, and the order of verdicts from good to grave.

use crate::record::Verdict;
use serde::Serialize;
use std::sync::Arc;

/// How the verdict of a case, an imported test, a set-up or a teardown went from run to run.
#[derive(Clone, Serialize)]
pub struct Change {
    pub id: Arc<str>,
    pub name: Option<String>,
    pub before: Option<Verdict>,
    pub after: Option<Verdict>,
    /// One for each run; `None` where it did not have the case.
    pub verdicts: Vec<Option<Verdict>>,
    pub message: Option<String>,
}

pub(super) fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        _ if verdict.is_fault() => 5,
        _ if verdict.fails_run() => 4,
        Verdict::Xfail => 3,
        Verdict::Skipped => 2,
        Verdict::Flaky => 1,
        _ => 0,
    }
}
