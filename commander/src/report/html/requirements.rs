//! The requirements that this run's cases name, each with its status.

use crate::record::{Results, Verdict};
use crate::report::coverage::Status;
use crate::report::findings::imported_known_problem;
use crate::report::rules::{self, RuleCoverage};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Requirement<'a> {
    id: &'a str,
    pub status: Status,
    colour: Verdict,
    /// A case that was not selected has no verdict.
    cases: Vec<(&'a str, Option<Verdict>)>,
    /// Its rules that no passing case has exercised.
    unexercised: Vec<&'a str>,
}

pub fn gather<'a>(results: &'a Results, rules: &[RuleCoverage<'a>]) -> Vec<Requirement<'a>> {
    let selected = results.cases.iter().map(|case| (&case.info, Some(case)));
    let mut naming: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (case, result) in selected.chain(results.left_out.iter().map(|case| (case, None))) {
        for id in &case.verifies {
            let verdict = result.map(|result| match imported_known_problem(results, result) {
                Some(_) => Verdict::Xfail,
                None => results.verdict_on(result, id),
            });
            naming.entry(id).or_default().push((&*case.id, verdict));
        }
    }
    let mut lacking: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for rule in rules::unexercised(rules) {
        for id in &rule.verifies {
            naming.entry(id).or_default();
            lacking.entry(id).or_default().push(&rule.id);
        }
    }
    let judged = naming.into_iter().map(|(id, cases)| {
        let unexercised = lacking.remove(id).unwrap_or_default();
        let status = Status::of(cases.iter().map(|&(_, verdict)| verdict)).with_rules(unexercised.is_empty());
        Requirement { id, status, colour: status.looks_like(), cases, unexercised }
    });
    judged.collect()
}
