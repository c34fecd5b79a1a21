//! Lists the timing that a suite assumes or leaves untested, because one call cannot know how long another
//! took.

use super::case::Case;
use super::wording::output_names;
use crate::model::{Model, Rule};
use humantime::format_duration;
use serde::Serialize;
use std::time::Duration;

const DEADLINES_ADD_UP: &str = "a late output can pass, since each `expect` gets its time anew; \
    a <monitor> that follows the model judges times exactly";

/// A warning about the timing of one rule, shown in the summary.
#[derive(Serialize)]
pub struct Caveat {
    pub rule: String,
    pub text: String,
}

pub fn caveats(model: &Model, cases: &[Case]) -> Vec<Caveat> {
    let assuming: Vec<&Case> = cases.iter().filter(|case| case.assumed_immediate.is_some()).collect();
    let mut caveats = Vec::new();
    for (index, rule) in model.rules.iter().enumerate().filter(|(_, rule)| rule.outputs.len() > 1) {
        let own: Vec<&Case> = assuming.iter().copied().filter(|case| case.subject == Some(index)).collect();
        let texts = about_slow_outputs(rule, &own).into_iter().chain([DEADLINES_ADD_UP.to_owned()]);
        caveats.extend(texts.map(|text| Caveat { rule: rule.id.clone(), text }));
    }
    caveats
}

/// Builds the warnings about a rule's slow outputs. `assuming` are the cases that assume those outputs to
/// come at once.
fn about_slow_outputs(rule: &Rule, assuming: &[&Case]) -> Vec<String> {
    let with_advice = |problem: String, delay: Duration| {
        let slow = output_names(rule.undelayed_outputs_beyond(delay));
        format!("{problem}; give {slow} a `within` below {}", format_duration(delay))
    };
    let mut texts = Vec::new();
    if let Some(delay) = rule.first_delay().filter(|_| !assuming.is_empty()) {
        let slow = output_names(rule.slow_outputs());
        texts.push(with_advice(format!("a case can fail a correct system that is slow with {slow}"), delay));
    }
    let tests_delays = assuming.iter().any(|case| case.interruptions.is_empty());
    for output in rule.outputs.iter().filter(|output| !output.after.is_zero() && !tests_delays) {
        if rule.undelayed_outputs_beyond(output.after).next().is_some() {
            texts.push(with_advice(format!("no case would see {} come early", output.name), output.after));
        }
    }
    texts
}
