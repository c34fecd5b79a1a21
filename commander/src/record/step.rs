//! What the journal says of one step: how it began and how it ended.

use super::{Observed, Owner, Seconds, Verdict, is_default};
use serde::{Deserialize, Serialize};

/// Steps are numbered from 0 in the order in which the journal first names them. Each try has its own number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StepKey(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Setup,
    #[default]
    Body,
    Teardown,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Setup => "setup",
            Self::Body => "body",
            Self::Teardown => "teardown",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    Step,
    Shell,
    Service,
    Stop,
    Call,
    Set,
    Check,
    Wait,
    Hold,
    Sleep,
    Manual,
    Parallel,
    Sequence,
    Repeat,
    Poll,
    Monitor,
}

impl StepKind {
    /// The name of its element.
    pub fn name(self) -> &'static str {
        match self {
            Self::Step => "step",
            Self::Shell => "shell",
            Self::Service => "service",
            Self::Stop => "stop",
            Self::Call => "call",
            Self::Set => "set",
            Self::Check => "check",
            Self::Wait => "wait",
            Self::Hold => "hold",
            Self::Sleep => "sleep",
            Self::Manual => "manual",
            Self::Parallel => "parallel",
            Self::Sequence => "sequence",
            Self::Repeat => "repeat",
            Self::Poll => "poll",
            Self::Monitor => "monitor",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepInfo {
    #[serde(rename = "step")]
    pub key: StepKey,
    /// The full id, such as `TC-01/1/2`. Tries and rounds of a step share it.
    pub id: String,
    /// It belongs to the latest attempt of this owner.
    #[serde(flatten)]
    pub owner: Owner,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<StepKey>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub phase: Phase,
    pub kind: StepKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// `file:line:column`
    pub place: String,
    /// What it does, with values filled in: the command, script, condition, instruction or call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub action: String,
    /// How many tries of this step came before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retry: u32,
    /// The round of its parent `<repeat>` or `<poll>`, from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub round: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: Option<Seconds>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub driver: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub host: Option<String>,
    /// The variables that its condition could read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: Vec<String>,
    /// It is a wait that counts only writes made since an earlier step.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fresh: bool,
    /// The requirements that a case's monitor adds to those of the case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verifies: Vec<String>,
    /// Its logs, relative to the run folder and less the ending. A stream with no output has no file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub log: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub const BOTH: [Self; 2] = [Self::Stdout, Self::Stderr];

    pub fn name(self) -> &'static str {
        match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
        }
    }
}

impl StepInfo {
    /// An outermost step of the body, which gets its key when it is recorded.
    pub fn new(id: String, owner: Owner, kind: StepKind, place: String) -> Self {
        Self {
            key: StepKey(u32::MAX),
            id,
            owner,
            parent: None,
            phase: Phase::Body,
            kind,
            name: None,
            place,
            action: String::new(),
            retry: 0,
            round: None,
            limit: None,
            driver: None,
            host: None,
            reads: Vec::new(),
            fresh: false,
            verifies: Vec::new(),
            log: None,
        }
    }

    pub fn log_file(&self, stream: Stream) -> Option<String> {
        self.log.as_ref().map(|stem| format!("{stem}.{}.txt", stream.name()))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepOutcome {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: Option<Skip>,
    /// What its `xfail` names, if it is `xfail` or `xpass` by that mark.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known_problem: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expected: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub actual: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<ProcessOutcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measurement: Option<Box<Measurement>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<ImportedTest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Option<Box<Observed>>,
}

impl StepOutcome {
    pub fn of(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }

    pub fn because(verdict: Verdict, message: impl Into<String>) -> Self {
        Self { verdict, message: Some(message.into()), ..Self::default() }
    }

    pub fn skipped(skip: Skip, message: impl Into<String>) -> Self {
        Self { skip: Some(skip), ..Self::because(Verdict::Skipped, message) }
    }
}

/// Why a step was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    /// There was nothing to do, as when its `if` was false. This leaves the case's verdict alone.
    NotApplicable,
    Code,
    Operator,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProcessOutcome {
    #[serde(default, skip_serializing_if = "is_default")]
    pub code: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signal: Option<String>,
    /// This and `max_rss` are 0 where they were not measured. Another host measures only this.
    pub cpu: Seconds,
    pub max_rss: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stdout_bytes: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stderr_bytes: u64,
}

/// The value that a `<check>`, `<wait>`, `<hold>` or `<manual>` saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub variable: String,
    /// Cut short if it is long; `variables.jsonl` has it whole.
    pub value: String,
    /// Since it was written.
    pub age: Seconds,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: Option<String>,
}

/// A test from the JUnit file that a step wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ImportedTest {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub class: String,
    pub verdict: Verdict,
    pub duration: Seconds,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub details: Option<String>,
}
