//! What a case's verdict says of the tool under qualification.

use super::tags::{Kind, Part};
use crate::record::Verdict;
use serde::Serialize;

/// What one case's verdict shows about the tool. The variants are ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    MissedDefect,
    FalseAlarm,
    UnacceptedReading,
    NoData,
    Limitation,
    Pass,
    NotCounted,
}

impl Standing {
    /// The standings that are counted, in the order of the table's columns.
    pub const COUNTED: [Self; 6] = [
        Self::Pass,
        Self::FalseAlarm,
        Self::MissedDefect,
        Self::UnacceptedReading,
        Self::Limitation,
        Self::NoData,
    ];

    /// A case that was not selected has no verdict.
    pub fn of(part: Part, verdict: Option<Verdict>) -> Self {
        let fault = match part.kind {
            Kind::Affirmative => Self::FalseAlarm,
            Kind::Negative => Self::MissedDefect,
            Kind::Discriminating => Self::UnacceptedReading,
            Kind::Indeterminate => return Self::NotCounted,
        };
        match verdict {
            Some(verdict) if verdict.is_pass() => Self::Pass,
            Some(Verdict::Xfail) if part.advanced => Self::Limitation,
            Some(Verdict::Failed | Verdict::Xfail) => fault,
            _ => Self::NoData,
        }
    }

    pub fn disqualifies(self) -> bool {
        self < Self::Limitation
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn plural(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::MissedDefect => ("missed defect", "missed defects"),
            Self::FalseAlarm => ("false alarm", "false alarms"),
            Self::UnacceptedReading => ("unaccepted reading", "unaccepted readings"),
            Self::NoData => ("no data", "no data"),
            Self::Limitation => ("limitation", "limitations"),
            Self::Pass => ("pass", "passes"),
            Self::NotCounted => ("not counted", "not counted"),
        }
    }

    /// The verdict whose colour it takes.
    pub fn looks_like(self) -> Verdict {
        match self {
            Self::MissedDefect | Self::FalseAlarm | Self::UnacceptedReading => Verdict::Failed,
            Self::NoData => Verdict::NotRun,
            Self::Limitation => Verdict::Xfail,
            Self::Pass => Verdict::Passed,
            Self::NotCounted => Verdict::Skipped,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Level;
    use super::*;

    fn allowing(kind: Kind, advanced: bool) -> Vec<Verdict> {
        let part = Part { level: Level::C, kind, advanced };
        Verdict::ALL
            .into_iter()
            .filter(|&verdict| !Standing::of(part, Some(verdict)).disqualifies())
            .collect()
    }

    #[test]
    fn of_all_verdicts_only_passes_and_advanced_limitations_allow_qualification() {
        use Verdict::{Flaky, Passed, Xfail, Xpass};
        for kind in [Kind::Affirmative, Kind::Negative, Kind::Discriminating] {
            assert_eq!(allowing(kind, false), [Passed, Flaky, Xpass]);
            assert_eq!(allowing(kind, true), [Passed, Flaky, Xfail, Xpass]);
        }
        assert_eq!(allowing(Kind::Indeterminate, false), Verdict::ALL);
    }
}
