//! Python steps that spend most of their time on imports, which `preload` or a resident driver would save.

use super::Seconds;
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
