//! What a run notes in its trace, so that a replay judges just as the run did.

use crate::input::Micros;
use std::fmt;

/// A line of a run's trace that is no write. Its `Display` is the text in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// Written when the run starts, and again after each `resume`.
    MonitoringBegan,
    /// Shows how long a run that was then killed had watched, and so which deadlines had passed.
    StillMonitoring,
    /// The commander was not running between these times, which lie shortly before the marker's own.
    Suspended {
        from: Micros,
        to: Micros,
    },
    /// A name that has not been written by now is one that nothing in the schedules writes.
    AllCasesRan,
    CasesLeftOut,
    TriggeringEnded,
    MonitoringEnded,
}

impl Marker {
    pub fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "monitoring began" => Self::MonitoringBegan,
            "still monitoring" => Self::StillMonitoring,
            "all cases ran" => Self::AllCasesRan,
            "cases left out" => Self::CasesLeftOut,
            "triggering ended" => Self::TriggeringEnded,
            "monitoring ended" => Self::MonitoringEnded,
            _ => {
                let (from, to) =
                    text.strip_prefix("suspended from ")?.strip_suffix(" us")?.split_once(" to ")?;
                Self::Suspended { from: from.parse().ok()?, to: to.parse().ok()? }
            }
        })
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::MonitoringBegan => "monitoring began",
            Self::StillMonitoring => "still monitoring",
            Self::Suspended { from, to } => return write!(formatter, "suspended from {from} to {to} us"),
            Self::AllCasesRan => "all cases ran",
            Self::CasesLeftOut => "cases left out",
            Self::TriggeringEnded => "triggering ended",
            Self::MonitoringEnded => "monitoring ended",
        })
    }
}
