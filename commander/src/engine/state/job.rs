//! A case of the plan under the id that it has in this run.

use crate::plan::{Case, Plan};
use crate::record::Owner;
use std::sync::Arc;

/// A case that is due to run, in one round of `--repeat`.
pub struct Job<'a> {
    /// In the later rounds of `--repeat`, the case's id with `#2` and so on.
    pub id: Arc<str>,
    pub case: &'a Case,
}

impl Job<'_> {
    /// The ids of the cases that it needs, in its own round.
    pub fn needs(&self, plan: &Plan) -> impl Iterator<Item = String> {
        let round = &self.id[self.case.id.len()..];
        self.case.needs.iter().map(move |&needed| format!("{}{round}", plan.cases[needed].id))
    }

    pub fn owner(&self) -> Owner {
        Owner::Case(self.id.clone())
    }
}
