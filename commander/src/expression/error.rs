//! Why an expression cannot be parsed, or cannot be evaluated.

use crate::input::Complaint;

/// A mistake in the text of an expression, with its place and perhaps a hint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// In bytes from the start of the expression.
    pub offset: usize,
    pub message: String,
    pub hint: Option<String>,
}

impl From<SyntaxError> for Complaint {
    fn from(SyntaxError { offset, message, hint }: SyntaxError) -> Self {
        Self { message, help: hint, offset: Some(offset) }
    }
}

impl SyntaxError {
    pub(super) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), hint: None }
    }

    pub(super) fn hint(self, hint: &str) -> Self {
        Self { hint: Some(hint.to_owned()), ..self }
    }
}

/// Why an expression has no value for the values that its names have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvaluationError {
    /// Holds the whole dotted name, or the path of an item such as `list[5]`.
    #[error("{0} is not set")]
    Unset(String),
    /// Holds the name that was given to `time(…)`.
    #[error("time({0}) is not known, since no <wait as=\"{0}\"> has named a write")]
    NoSuchWait(String),
    #[error("{0} is not a number")]
    NotANumber(String),
    #[error("{0} is neither true nor false")]
    NotATruthValue(String),
    /// Holds both sides, each with its type.
    #[error(
        "cannot compare {0} with {1}, since their types differ; write a number without quotes, or text(name) to compare a value as text"
    )]
    MixedTypes(String, String),
    /// Holds the whole dotted name.
    #[error("{0} cannot be read, since the value that should hold it is not valid JSON")]
    DamagedJson(String),
    /// Holds the name of a variable that a condition only names.
    #[error(
        "{0} is false, on which a condition with no test never holds; write that=\"{0}\" to demand true, or that=\"defined({0})\" to accept any value"
    )]
    SetToFalse(String),
    #[error("{0} is not a whole number")]
    NotWhole(String),
    /// Holds the value, what it counts, and the greatest count allowed.
    #[error("{0} is not a number of {1} from 0 to {2}")]
    BadCount(String, &'static str, u32),
    #[error("{0} is negative, and has no square root")]
    NoSquareRoot(String),
    #[error("{0} is not a list; a list is JSON such as [1, 2], or is made from text by split(…)")]
    NotAList(String),
    #[error("{0} begins as a list or an object but is not valid JSON; len(text(…)) counts characters")]
    NoLength(String),
    /// Holds the name of the function.
    #[error("an empty list has no {0}")]
    EmptyList(&'static str),
    #[error("a list may have 1,000,000 items and 16 MiB of text at most")]
    ListTooLong,
    /// Holds what the text was meant to be, such as "the separator".
    #[error("{0} is empty, and so would be found anywhere")]
    EmptyText(&'static str),
    /// Holds a whole sentence.
    #[error("{0}")]
    BadPattern(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("the result is too large for a number")]
    Overflow,
}
