//! What `commander generate` prints.

use super::caveats::Caveat;
use super::findings::{Finding, Kind, Status};
use super::suite::Suite;
use super::wording::some_of;
use crate::input::counted;
use crate::model::Model;
use indexmap::IndexMap;
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// The coverage summary of a generated suite, printed as text or JSON.
#[derive(Serialize)]
pub struct Summary<'a> {
    model: &'a str,
    schedule: String,
    cases: usize,
    stimuli: usize,
    targets: &'a [Finding],
    caveats: &'a [Caveat],
}

impl<'a> Summary<'a> {
    pub fn new(model: &'a Model, suite: &'a Suite, schedule: &Path) -> Self {
        Self {
            model: &model.name,
            schedule: schedule.display().to_string(),
            cases: suite.cases.len(),
            stimuli: suite.cases.iter().map(|case| case.stimuli.len()).sum(),
            targets: &suite.findings,
            caveats: &suite.caveats,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.targets.iter().all(|target| target.status.is_covered())
    }

    fn write_caveats(&self, text: &mut fmt::Formatter) -> fmt::Result {
        let mut rules_by_text = IndexMap::<&str, Vec<&str>>::new();
        for caveat in self.caveats {
            rules_by_text.entry(&caveat.text).or_default().push(&caveat.rule);
        }
        if !rules_by_text.is_empty() {
            writeln!(text)?;
        }
        rules_by_text
            .iter()
            .try_for_each(|(caveat, rules)| writeln!(text, "timing: in {}, {caveat}", some_of(rules)))
    }

    fn write_group(&self, text: &mut fmt::Formatter, status: Status) -> fmt::Result {
        let mut members = self.targets.iter().filter(|target| target.status == status).peekable();
        if members.peek().is_some() {
            writeln!(text)?;
        }
        members.try_for_each(|Finding { rule, kind, target, .. }| match kind {
            Kind::Rule => writeln!(text, "{}: rule {rule}", status.explanation()),
            _ => writeln!(text, "{}: in {rule}, {target}", status.explanation()),
        })
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, text: &mut fmt::Formatter) -> fmt::Result {
        let (cases, stimuli) = (
            counted(self.cases, "case"),
            format!("{} {}", self.stimuli, if self.stimuli == 1 { "stimulus" } else { "stimuli" }),
        );
        writeln!(text, "{}: {cases} with {stimuli} for {}", self.schedule, self.model)?;
        for (kind, name) in Kind::ALL {
            let of_kind = || self.targets.iter().filter(|target| target.kind == kind);
            let (covered, all) =
                (of_kind().filter(|target| target.status.is_covered()).count(), of_kind().count());
            if all > 0 {
                writeln!(text, "  {covered} of {all} {name} covered")?;
            }
        }
        Status::LISTED_IN_SUMMARY.into_iter().try_for_each(|status| self.write_group(text, status))?;
        self.write_caveats(text)
    }
}
