//! What stands beside a requirement's status: earlier failures, retries, waivers and skipped steps.

use crate::record::{CaseResult, Phase, Results, RuleInfo, Skip, StepResult, Verdict};
use crate::report::findings::final_steps;
use foldhash::HashMap;
use serde::Serialize;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, Serialize)]
pub struct Remark {
    pub kind: RemarkKind,
    pub run: Arc<str>,
    /// The id of a case, a step or a rule.
    pub at: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RemarkKind {
    EarlierFailure,
    Retry,
    Waiver,
    Skipped,
    Unexercised,
}

impl Remark {
    pub(super) fn unexercised(rule: &RuleInfo, run: &Arc<str>) -> Self {
        let text = format!("no passing case exercises this rule of {}", rule.model);
        Self { kind: RemarkKind::Unexercised, run: run.clone(), at: rule.id.clone(), text }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, run, at, text } = self;
        let what = match kind {
            RemarkKind::EarlierFailure => "earlier failure of",
            RemarkKind::Retry => "retry of",
            RemarkKind::Waiver => "waiver at",
            RemarkKind::Skipped => "skipped",
            RemarkKind::Unexercised => "rule",
        };
        write!(formatter, "{what} {at} in {run}: {text}")
    }
}

/// The remarks on each of a run's cases, in their order.
pub(super) fn remarks_by_case<'a>(
    run: &'a Arc<str>,
    results: &'a Results,
) -> impl Iterator<Item = Vec<Remark>> + 'a {
    let remark = move |kind, at: &str, text| Remark { kind, run: run.clone(), at: at.into(), text };
    let mut waivers: HashMap<&str, Vec<Remark>> = HashMap::default();
    for action in results.actions.iter().map(|timed| &timed.what).filter(|action| action.action == "waive") {
        let Some(case) = action.case.as_deref() else { continue };
        let text = format!("{} ({})", action.text.as_deref().unwrap_or_default(), action.operator);
        let waiver = remark(RemarkKind::Waiver, action.at.as_deref().unwrap_or(case), text);
        waivers.entry(case).or_default().push(waiver);
    }
    results.cases.iter().map(move |case| {
        let retries = retries(results, case).map(|(at, text)| remark(RemarkKind::Retry, at, text));
        let skips = skips(results, case).map(|(at, text)| remark(RemarkKind::Skipped, at, text));
        retries.chain(waivers.remove(&*case.info.id).unwrap_or_default()).chain(skips).collect()
    })
}

fn retries<'a>(results: &'a Results, case: &'a CaseResult) -> impl Iterator<Item = (&'a str, String)> {
    let replaced = case.attempts.iter().zip(1..).filter(|(attempt, _)| attempt.replaced);
    let of_case = replaced
        .map(|(attempt, number)| (&*case.info.id, format!("attempt {number} was {}", attempt.verdict)));
    let steps = case.attempts.iter().flat_map(|attempt| results.descend(&attempt.steps));
    of_case.chain(steps.flat_map(|step| {
        let again = (step.info.retry > 0)
            .then(|| format!("try {} was {}", u64::from(step.info.retry) + 1, step.verdict()));
        let texts = again.into_iter().chain(imported(step, Verdict::Flaky));
        texts.map(|text| (step.info.id.as_str(), text))
    }))
}

fn skips<'a>(results: &'a Results, case: &'a CaseResult) -> impl Iterator<Item = (&'a str, String)> {
    let steps = final_steps(results, case).into_iter().filter(|step| step.children.is_empty());
    steps.flat_map(|step| {
        // A teardown that had nothing to tidy takes nothing away from the test.
        let idle = step.info.phase == Phase::Teardown && step.outcome.skip == Some(Skip::NotApplicable);
        let skipped = (step.verdict() == Verdict::Skipped && !idle)
            .then(|| step.outcome.message.clone().unwrap_or_else(|| "no reason was given".into()));
        let tests =
            [Verdict::Skipped, Verdict::Xfail].into_iter().filter_map(|verdict| imported(step, verdict));
        skipped.into_iter().chain(tests).map(|text| (step.info.id.as_str(), text))
    })
}

fn imported(step: &StepResult, verdict: Verdict) -> Option<String> {
    let count = step.outcome.tests.iter().filter(|test| test.verdict == verdict).count();
    (count > 0).then(|| format!("{count} of its {} imported tests {verdict}", step.outcome.tests.len()))
}
