//! What an earlier part of a resumed run left undone.

use crate::record::{CaseResult, Phase, Results, Verdict};
use foldhash::{HashMap, HashSet};
use std::cell::RefCell;
use std::sync::Arc;
use variable_service::Scope;

/// Empty for a new run.
#[derive(Default)]
pub struct Leftover {
    pub is_resumed: bool,
    pub retry_aborted: bool,
    /// By the id of the case.
    pub teardowns: RefCell<HashMap<Arc<str>, MissedTeardown>>,
}

impl Leftover {
    /// Whether the case is yet to be run.
    pub fn is_due(&self, results: &Results, case: &CaseResult) -> bool {
        match case.verdict {
            Verdict::NotRun => true,
            Verdict::Aborted => self.retry_aborted || started_no_step(results, case),
            // It never began, and what kept it from beginning may have been put right.
            Verdict::Blocked => case.attempts.is_empty(),
            _ => false,
        }
    }
}

/// It was stopped at the pause before its first step, so nothing of it can have fired.
fn started_no_step(results: &Results, case: &CaseResult) -> bool {
    let mut steps = case.attempts.iter().flat_map(|attempt| &attempt.steps).map(|&key| &results[key]);
    steps.all(|step| step.omitted || step.info.phase == Phase::Teardown)
}

pub struct MissedTeardown {
    /// The case's variables as they were.
    pub variables: Scope,
    /// The full ids of the outermost steps that it owes.
    pub owed: Vec<String>,
    /// The full ids of the steps, at any depth, that must not run a second time.
    pub settled: HashSet<String>,
}
