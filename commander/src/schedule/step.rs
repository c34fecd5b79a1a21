//! The kinds of step.

use super::{Expect, FromAttribute, Late, Monitor, Observation, Pattern, Template, WrittenCondition};
use crate::expression::Expression;
use crate::input::{Place, quoted};
use crate::record::StepKind;
use std::fmt;
use std::time::Duration;

#[derive(Debug)]
pub struct Step {
    /// Its part of a full id: its own id or its position from 1. At the top of a fixture it carries the
    /// fixture's prefix, as in `setup/1` or `each-teardown/off`.
    pub segment: String,
    pub name: Option<Template>,
    pub place: Place,
    pub condition: Option<Expression>,
    pub xfail: Option<Box<Xfail>>,
    pub retries: Option<Late<u32>>,
    pub on_failure: Option<Late<OnFailure>>,
    pub confirm: Option<Template>,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Stop,
    Continue,
}

impl FromAttribute for OnFailure {
    fn from_attribute(text: &str) -> Result<Self, String> {
        match text.trim() {
            "stop" => Ok(Self::Stop),
            "continue" => Ok(Self::Continue),
            _ => Err(format!("{} is neither `stop` nor `continue`", quoted(text))),
        }
    }
}

impl fmt::Display for OnFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Self::Stop { "stop" } else { "continue" })
    }
}

#[derive(Clone, Debug)]
pub struct Xfail {
    pub reason: Template,
    pub codes: Option<Late<Expect>>,
    pub matches: Option<Late<Pattern>>,
}

impl Xfail {
    /// A table's column of known problems often says "no" or holds a dash where there is none. Taken for a
    /// reason, that would excuse the row's failure.
    pub fn check_reason(reason: &str) -> Result<(), String> {
        const DENIALS: [&str; 9] = ["no", "n", "false", "off", "0", "none", "null", "n/a", "na"];
        let reason = reason.trim();
        let is_dash = !reason.is_empty() && reason.chars().all(|letter| "-‐‑‒–—―−".contains(letter));
        if is_dash || DENIALS.iter().any(|denial| reason.eq_ignore_ascii_case(denial)) {
            return Err(format!(
                "`xfail` names a known problem, and cannot be switched off with {}; leave it empty where there is none",
                quoted(reason)
            ));
        }
        Ok(())
    }
}

#[derive(Debug)]
pub enum Action {
    /// `<step>` and `<shell>`.
    Process(Box<Process>),
    Service {
        process: Box<Process>,
        ready: Vec<Ready>,
    },
    Stop {
        service: Template,
    },
    Call {
        block: Template,
        arguments: Vec<(String, Template)>,
    },
    Set {
        variable: Template,
        value: Assigned,
    },
    Check {
        observation: Box<Observation>,
        fresh: Option<Late<bool>>,
    },
    Wait {
        observation: Box<Observation>,
        timeout: Option<Late<Duration>>,
        fresh: Option<Late<bool>>,
        since: Option<Template>,
    },
    Hold {
        observation: Box<Observation>,
        max_gap: Option<Late<Duration>>,
        steps: Vec<Step>,
    },
    Sleep(Late<Duration>),
    Manual {
        instruction: Template,
        expected: Option<Template>,
        variable: Option<Template>,
    },
    /// Only directly in the body of a case.
    Monitor(Box<Monitor>),
    Parallel(Vec<Step>),
    Sequence(Vec<Step>),
    Repeat {
        times: Late<u32>,
        steps: Vec<Step>,
    },
    Poll {
        every: Option<Late<Duration>>,
        timeout: Option<Late<Duration>>,
        steps: Vec<Step>,
    },
}

#[derive(Debug)]
pub enum Assigned {
    Text(Template),
    Computed(Expression),
}

#[derive(Debug)]
pub struct Process {
    pub program: Program,
    pub expect: Option<Late<Expect>>,
    pub timeout: Option<Late<Duration>>,
    pub env: Vec<(String, Template)>,
    pub dir: Option<Template>,
    pub stdin: Option<Template>,
    pub host: Option<Template>,
    pub capture: Option<Template>,
    pub results: Option<Template>,
    pub detach: Option<Late<bool>>,
    pub outputs: Vec<OutputTest>,
}

#[derive(Debug)]
pub enum Program {
    Run(Vec<Template>),
    Driver { name: Template, args: Vec<Template> },
    Shell(String),
}

#[derive(Debug)]
pub enum OutputTest {
    Contains(Template),
    Matches(Late<Pattern>),
}

#[derive(Debug)]
pub struct Ready {
    pub sign: ReadySign,
    pub timeout: Option<Late<Duration>>,
}

#[derive(Debug)]
pub enum ReadySign {
    Variable(WrittenCondition),
    Port(Late<u16>),
    Output(Late<Pattern>),
}

impl Action {
    /// Whether the variables that a wait has just judged keep those values for this step. A step that only
    /// holds others lets them through to its first.
    pub fn sees_what_a_wait_saw(&self) -> bool {
        matches!(
            self,
            Self::Set { .. } | Self::Check { .. } | Self::Call { .. } | Self::Sequence(_) | Self::Parallel(_)
        )
    }

    pub fn kind(&self) -> StepKind {
        match self {
            Self::Process(process) if matches!(process.program, Program::Shell(_)) => StepKind::Shell,
            Self::Process(_) => StepKind::Step,
            Self::Service { .. } => StepKind::Service,
            Self::Stop { .. } => StepKind::Stop,
            Self::Call { .. } => StepKind::Call,
            Self::Set { .. } => StepKind::Set,
            Self::Check { .. } => StepKind::Check,
            Self::Wait { .. } => StepKind::Wait,
            Self::Hold { .. } => StepKind::Hold,
            Self::Sleep(_) => StepKind::Sleep,
            Self::Manual { .. } => StepKind::Manual,
            Self::Monitor(_) => StepKind::Monitor,
            Self::Parallel(_) => StepKind::Parallel,
            Self::Sequence(_) => StepKind::Sequence,
            Self::Repeat { .. } => StepKind::Repeat,
            Self::Poll { .. } => StepKind::Poll,
        }
    }
}

impl Step {
    /// The steps written inside it. Those of a called block are not.
    pub fn inner(&self) -> &[Step] {
        match &self.action {
            Action::Hold { steps, .. }
            | Action::Parallel(steps)
            | Action::Sequence(steps)
            | Action::Repeat { steps, .. }
            | Action::Poll { steps, .. } => steps,
            _ => &[],
        }
    }

    /// Its `if`, and its `that` or `to`.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let own = match &self.action {
            Action::Set { value: Assigned::Computed(expression), .. } => Some(expression),
            Action::Check { observation, .. }
            | Action::Wait { observation, .. }
            | Action::Hold { observation, .. } => match &observation.condition {
                WrittenCondition::That(expression) => Some(expression),
                WrittenCondition::Variable { .. } => None,
            },
            _ => None,
        };
        self.condition.iter().chain(own)
    }

    /// Its segment without a fixture's prefix.
    pub fn own_id(&self) -> &str {
        self.segment.rsplit('/').next().unwrap_or_default()
    }
}

/// These steps and all that are written inside them, in the order of the file.
pub fn all_steps(steps: &[Step]) -> impl Iterator<Item = &Step> {
    let (mut siblings, mut outer) = (steps.iter(), Vec::new());
    std::iter::from_fn(move || {
        loop {
            let Some(step) = siblings.next() else {
                siblings = outer.pop()?;
                continue;
            };
            if !step.inner().is_empty() {
                outer.push(std::mem::replace(&mut siblings, step.inner().iter()));
            }
            return Some(step);
        }
    })
}
