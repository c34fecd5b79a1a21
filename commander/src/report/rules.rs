//! Coverage of a model: which of a generated schedule's rules the passing cases have exercised.

use crate::record::{Results, RuleInfo};
use foldhash::HashMap;
use serde::Serialize;

/// A rule of a model, and the cases that exercised it.
#[derive(Serialize)]
pub struct RuleCoverage<'a> {
    #[serde(flatten)]
    pub rule: &'a RuleInfo,
    /// The passing cases in which it fires.
    pub cases: Vec<&'a str>,
}

/// Each rule once, however many of the run's schedules come from its model.
pub fn gather(results: &Results) -> Vec<RuleCoverage<'_>> {
    let mut rules = indexmap::IndexMap::new();
    let mut positions = HashMap::default();
    for (schedule, info) in results.header.schedules.iter().enumerate() {
        for rule in &info.rules {
            let entry = rules.entry(rule);
            positions.insert((schedule, &rule.id), entry.index());
            entry.or_insert_with(|| RuleCoverage { rule, cases: Vec::new() });
        }
    }
    for info in results.cases.iter().filter(|case| case.verdict.is_pass()).map(|case| &case.info) {
        for &position in info.exercises.iter().filter_map(|id| positions.get(&(info.schedule, id))) {
            rules[position].cases.push(&*info.id);
        }
    }
    rules.into_values().collect()
}

/// The rules that no passing case has exercised.
pub fn unexercised<'a>(rules: &[RuleCoverage<'a>]) -> impl Iterator<Item = &'a RuleInfo> {
    rules.iter().filter(|covered| covered.cases.is_empty()).map(|covered| covered.rule)
}
