//! What an expression gives, and how two such values compare.

use super::content::{self, Content, without_line_end};
use super::{EvaluationError, Number, Relation};
use bytes::Bytes;
use std::fmt;

/// How much of a value an error quotes.
const QUOTED_BYTES: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Number(Number),
    Truth(bool),
    /// Quoted in an expression: text, whatever it looks like.
    Text(Bytes),
    /// Read from a variable: a number, a truth value, a list or an object if it is spelled as one.
    Stored(Bytes),
}

/// Why two values cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incomparable {
    LeftIsNoNumber,
    RightIsNoNumber,
    MixedTypes,
}

impl Value {
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Stored(bytes) => content::number(bytes),
            Self::Truth(_) | Self::Text(_) => None,
        }
    }

    pub fn as_truth(&self) -> Option<bool> {
        match self {
            Self::Truth(truth) => Some(*truth),
            Self::Stored(bytes) => content::truth(bytes),
            Self::Number(_) | Self::Text(_) => None,
        }
    }

    /// The value as a variable stores it. Unlike `Display`, this keeps bytes that are not UTF-8.
    pub fn to_bytes(&self) -> Bytes {
        match self {
            Self::Text(bytes) | Self::Stored(bytes) => bytes.clone(),
            Self::Number(_) | Self::Truth(_) => self.to_string().into(),
        }
    }

    /// Equal for values that `==` finds equal, so a hash table can find the candidates.
    pub fn equality_key(&self) -> Content {
        match self {
            Self::Text(bytes) => Content::of(bytes),
            other => other.content(),
        }
    }

    fn content(&self) -> Content {
        match self {
            Self::Number(number) => Content::Number(*number),
            Self::Truth(truth) => Content::Truth(*truth),
            Self::Text(bytes) => Content::Text(bytes.slice_ref(without_line_end(bytes))),
            Self::Stored(bytes) => Content::of(bytes),
        }
    }

    pub fn compare(&self, relation: Relation, other: &Self) -> Result<bool, Incomparable> {
        let is_quoted = matches!(self, Self::Text(_)) || matches!(other, Self::Text(_));
        let (left, right) = match (self, other) {
            // Every variable has a text, which may be equal to a quoted one whatever else it spells.
            (Self::Text(left) | Self::Stored(left), Self::Text(right) | Self::Stored(right))
                if is_quoted && relation.is_equality() =>
            {
                let is_equal = without_line_end(left) == without_line_end(right)
                    || content::container(left).is_some_and(|left| Some(left) == content::container(right));
                return Ok(is_equal == (relation == Relation::Equal));
            }
            _ => (self.content(), other.content()),
        };
        match (&left, &right) {
            (Content::Number(left), Content::Number(right)) => Ok(relation.accepts(left.cmp(right))),
            (Content::Text(left), Content::Text(right)) if is_quoted => Ok(relation.accepts(left.cmp(right))),
            _ if left.type_name() != right.type_name() => Err(Incomparable::MixedTypes),
            _ if left.has_nan() => Err(Incomparable::LeftIsNoNumber),
            _ if right.has_nan() => Err(Incomparable::RightIsNoNumber),
            _ if relation.is_equality() => Ok((left == right) == (relation == Relation::Equal)),
            _ => Err(Incomparable::LeftIsNoNumber),
        }
    }

    /// The value and its type in words, such as `x ('ON', text)`.
    pub(super) fn with_type(&self, name: Option<&str>) -> String {
        let (shown, type_name) = (self.shown(), self.content().type_name());
        match name {
            Some(name) => format!("{name} ({shown}, {type_name})"),
            None => format!("{shown} ({type_name})"),
        }
    }

    /// The error for this value where a number is needed. `name` is where it was read from.
    pub(super) fn not_a_number(&self, name: Option<&str>) -> EvaluationError {
        EvaluationError::NotANumber(self.subject(name))
    }

    pub(super) fn not_a_truth_value(&self, name: Option<&str>) -> EvaluationError {
        EvaluationError::NotATruthValue(self.subject(name))
    }

    fn subject(&self, name: Option<&str>) -> String {
        match name {
            Some(name) => format!("{name} is {}, which", self.shown()),
            None => self.shown(),
        }
    }

    fn shown(&self) -> String {
        let bytes = self.to_bytes();
        // The start of a long value is left out too: cut short, a secret would escape its mask.
        match bytes.len() {
            ..=QUOTED_BYTES => format!("'{}'", String::from_utf8_lossy(&bytes)),
            length => format!("a text of {length} bytes"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Truth(truth) => truth.fmt(formatter),
            Self::Text(bytes) | Self::Stored(bytes) => String::from_utf8_lossy(bytes).fmt(formatter),
        }
    }
}
