//! Adds up the slow imports of each driver over a run.

use super::{Seconds, StepResult};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::Serialize;

/// The sum over those steps of one driver that spent most of their time on imports.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ImportCost {
    pub driver: String,
    pub steps: usize,
    /// The whole time of those steps.
    pub duration: Seconds,
    pub importing: Seconds,
    #[serde(serialize_with = "as_list")]
    pub modules: IndexSet<String>,
}

fn as_list<S: serde::Serializer>(modules: &IndexSet<String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(modules)
}

/// The drivers that had slow imports. They are summed as steps end, since a long run does not hold every step.
#[derive(Debug, Default)]
pub struct ImportCosts(IndexMap<String, ImportCost>);

impl ImportCosts {
    pub(super) fn add(&mut self, step: &StepResult) {
        let imports = step.outcome.process.as_ref().and_then(|process| process.slow_imports.as_ref());
        let (Some(imports), Some(driver)) = (imports, &step.info.driver) else { return };
        if imports.duration <= step.duration() / 2.0 {
            return;
        }
        let cost = self.0.entry(driver.clone()).or_default();
        cost.driver.clone_from(driver);
        cost.steps += 1;
        cost.duration += step.duration();
        cost.importing += imports.duration;
        cost.modules.extend(imports.modules.iter().cloned());
    }

    /// The costliest first.
    pub fn ranked(&self) -> impl Iterator<Item = &ImportCost> {
        self.0.values().sorted_by(|a, b| b.importing.total_cmp(&a.importing))
    }
}
