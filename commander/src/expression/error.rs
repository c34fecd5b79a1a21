//! Why an expression cannot be read, or cannot be worked out.

use crate::input::Complaint;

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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvaluationError {
    /// Holds the whole dotted name.
    #[error("{0} is not set")]
    Unset(String),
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
    #[error("division by zero")]
    DivisionByZero,
    #[error("the result is too large for a number")]
    Overflow,
}
