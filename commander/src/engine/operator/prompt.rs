//! What the engine asks an operator, and the one set of actions behind every face of the console.

use crate::record::{Owner, Seconds, StepInfo, StepOutcome};
use std::ops::Range;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::{oneshot, watch};
use variable_service::Scope;

/// An operator at the run. Dropping the receiver of `prompts` tells the engine that they have gone.
pub struct Attendance {
    pub operator: String,
    pub bearings: SharedBearings,
    pub prompts: Sender<Prompt>,
}

/// What a console shows that is no part of the record. Only the engine changes it.
#[derive(Clone, Default)]
pub struct Bearings {
    /// Ids of cases and steps.
    pub breakpoints: Vec<String>,
    /// The run pauses before the next step that is nested at most this deep.
    pub pause_depth: Option<usize>,
    /// The variables of each attempt that was under way when a step was last reached.
    pub scopes: Vec<(Owner, Scope)>,
    /// When the time limits of each attempt stood still for a question, in the order in which those ended.
    pub pauses: Vec<(Owner, Range<Seconds>)>,
}

#[derive(Clone)]
pub struct SharedBearings(Arc<Mutex<Bearings>>);

/// One question. An action that does not settle it, such as a note, is followed by the same question anew.
pub struct Prompt {
    pub question: Question,
    /// As this step sees them.
    pub variables: Scope,
    pub(super) preview: watch::Receiver<Preview>,
    pub(super) reply: oneshot::Sender<Action>,
}

/// The step that a question is about.
#[derive(Clone)]
pub struct Preview {
    /// With its values filled in. Only once a step has started does its key mean anything.
    pub step: StepInfo,
    /// Why it would be an `error` if it started now.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Question {
    /// `holds_steps`: `into` would pause inside it.
    Before {
        holds_steps: bool,
    },
    /// `ends_case`: unless it is retried or waived, only teardown follows it.
    WentWrong {
        outcome: Box<StepOutcome>,
        ends_case: bool,
    },
    /// The instruction is the step's `action`.
    Manual {
        expected: Option<String>,
        variable: Option<String>,
    },
    Confirm {
        warning: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Next,
    Into,
    Continue,
    Retry,
    Skip(Option<String>),
    Waive(String),
    Pass(Option<String>),
    Fail(Option<String>),
    Yes,
    No,
    Set {
        name: String,
        value: String,
    },
    Break(String),
    Unbreak(String),
    Note(String),
    /// Pause before the next step.
    Pause,
    Quit,
}

impl Bearings {
    /// Questions in parallel branches overlap, and such a time counts once.
    pub fn time_paused(&self, owner: &Owner, since: Seconds) -> Seconds {
        let (mut paused, mut counted_from) = (0.0, Seconds::INFINITY);
        for (_, pause) in self.pauses.iter().rev().filter(|(own, _)| own == owner) {
            paused += (pause.end.min(counted_from) - pause.start.max(since)).max(0.0);
            counted_from = counted_from.min(pause.start);
        }
        paused
    }
}

impl SharedBearings {
    /// `step`: pause before the very first step.
    pub fn new(step: bool, breakpoints: Vec<String>) -> Self {
        let bearings = Bearings { breakpoints, pause_depth: step.then_some(0), ..Bearings::default() };
        Self(Arc::new(Mutex::new(bearings)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Bearings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<StepInfo> for Preview {
    fn from(step: StepInfo) -> Self {
        Self { step, obstacle: None }
    }
}

impl Prompt {
    /// Before a step has started, it follows the variables as they change.
    pub fn preview(&self) -> Preview {
        self.preview.borrow().clone()
    }

    /// Dropping a prompt without an answer is the end of input.
    pub fn answer(self, action: Action) {
        // If the question was withdrawn meanwhile, the answer must have no effect.
        let _ = self.reply.send(action);
    }

    /// The run went on without the answer, as it does when it is stopped.
    pub fn is_withdrawn(&self) -> bool {
        self.reply.is_closed()
    }
}

impl Question {
    pub fn is_settled_by(&self, action: &Action) -> bool {
        use Action::{Continue, Fail, Into, Next, No, Pass, Quit, Retry, Skip, Waive, Yes};
        match (self, action) {
            (_, Quit)
            | (Self::Before { .. }, Next | Into | Continue | Skip(_))
            | (Self::WentWrong { .. }, Next | Continue | Retry | Waive(_))
            | (Self::Manual { .. }, Fail(_) | Skip(_))
            | (Self::Confirm { .. }, Yes | No | Skip(_)) => true,
            // A reading that was never typed cannot have been seen to pass.
            (Self::Manual { variable, .. }, Pass(value)) => variable.is_none() || value.is_some(),
            _ => false,
        }
    }
}

impl Action {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Next => "next",
            Self::Into => "into",
            Self::Continue => "continue",
            Self::Retry => "retry",
            Self::Skip(_) => "skip",
            Self::Waive(_) => "waive",
            Self::Pass(_) => "pass",
            Self::Fail(_) => "fail",
            Self::Yes => "yes",
            Self::No => "no",
            Self::Set { .. } => "set",
            Self::Break(_) => "break",
            Self::Unbreak(_) => "unbreak",
            Self::Note(_) => "note",
            Self::Pause => "pause",
            Self::Quit => "quit",
        }
    }

    /// It answers no question, and so can be done at any time.
    pub fn is_aside(&self) -> bool {
        matches!(self, Self::Set { .. } | Self::Break(_) | Self::Unbreak(_) | Self::Note(_) | Self::Pause)
    }

    pub fn text(&self) -> Option<String> {
        match self {
            Self::Skip(text) | Self::Pass(text) | Self::Fail(text) => text.clone(),
            Self::Waive(text) | Self::Break(text) | Self::Unbreak(text) | Self::Note(text) => {
                Some(text.clone())
            }
            Self::Set { name, value } => Some(format!("{name} {value}")),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_count_once_and_only_for_their_own_attempt_and_from_a_steps_start() {
        let pauses = [(0, 0.0..1.0), (0, 2.0..6.0), (0, 5.0..8.0), (1, 7.0..20.0), (0, 30.0..31.0)];
        let pauses = pauses.map(|(schedule, span)| (Owner::Schedule(schedule), span)).into();
        assert_eq!(Bearings { pauses, ..Bearings::default() }.time_paused(&Owner::Schedule(0), 3.0), 6.0);
    }
}
