//! Python steps that spend most of their time on imports, which `preload` or a resident driver would save.

use super::{Seconds, StepResult};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Less than this is not worth a change to the schedule.
const WORTH_A_HINT: Duration = Duration::from_millis(100);
/// A module is named if it took at least this share of the time of all the imports.
const WORTH_NAMING: f64 = 0.1;

/// The imports of one step, where they took long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SlowImports {
    pub duration: Seconds,
    /// The costliest first.
    pub modules: Vec<String>,
}

impl SlowImports {
    /// `None` if they were quick.
    pub fn among(imports: &[(String, Duration)]) -> Option<Self> {
        let total: Duration = imports.iter().map(|(_, time)| *time).sum();
        if total < WORTH_A_HINT {
            return None;
        }
        let mut costliest = imports.iter().sorted_by(|a, b| b.1.cmp(&a.1));
        let first = costliest.next();
        let named =
            first.into_iter().chain(costliest.filter(|(_, time)| *time >= total.mul_f64(WORTH_NAMING)));
        Some(Self { duration: total.as_secs_f64(), modules: named.map(|(name, _)| name.clone()).collect() })
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_modules_that_matter_are_named() {
        let among = |imports: &[(&str, u64)]| {
            let imports = imports.iter().map(|&(name, time)| (name.into(), Duration::from_millis(time)));
            SlowImports::among(&imports.collect_vec()).map(|slow| slow.modules)
        };
        assert_eq!(among(&[("yaml", 10), ("pyvisa", 100), ("numpy", 300)]).unwrap(), ["numpy", "pyvisa"]);
        assert_eq!(among(&[("yaml", 90)]), None);
    }
}
