//! What an expression gives, and how two such values compare.

use super::content::{self, Content, without_line_end};
use super::{EvaluationError, Number, Relation, json};
use crate::input::limits::LIST_ITEMS;
use bytes::Bytes;
use itertools::Itertools;
use std::fmt;
use std::sync::Arc;

/// How much of a value an error quotes.
const QUOTED_BYTES: usize = 60;

/// The value of an expression, or of a name in one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Number(Number),
    Truth(bool),
    /// Quoted in an expression: text, whatever it looks like.
    Text(Bytes),
    /// Read from a variable: a number, a truth value, a list or an object if it is spelled as one.
    Stored(Bytes),
    /// Made by `[…]` or `split`. Its items keep their types until it is stored, as JSON.
    List(Arc<[Value]>),
}

/// A value that a function or an operator works on, with the name that it was read from for errors to quote.
#[derive(Debug)]
pub(super) struct Operand<'a> {
    pub value: Value,
    pub name: Option<&'a str>,
}

/// Why two values cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incomparable {
    LeftIsNoNumber,
    RightIsNoNumber,
    MixedTypes,
}

impl Incomparable {
    /// The error for two values, each with the name that it was read from.
    pub(super) fn explain(
        self,
        (left_name, left): (Option<&str>, &Value),
        (right_name, right): (Option<&str>, &Value),
    ) -> EvaluationError {
        match self {
            Self::LeftIsNoNumber => left.not_a_number(left_name),
            Self::RightIsNoNumber => right.not_a_number(right_name),
            Self::MixedTypes => {
                EvaluationError::MixedTypes(left.with_type(left_name), right.with_type(right_name))
            }
        }
    }
}

impl Operand<'_> {
    pub fn number(&self) -> Result<Number, EvaluationError> {
        self.value.as_number().ok_or_else(|| self.value.not_a_number(self.name))
    }

    pub fn whole(&self) -> Result<i128, EvaluationError> {
        self.number()?.as_whole().ok_or_else(|| EvaluationError::NotWhole(self.subject()))
    }

    /// A whole number from 0 to `most`. `unit` is what it counts.
    pub fn count(&self, unit: &'static str, most: u32) -> Result<u32, EvaluationError> {
        let count = u32::try_from(self.whole()?).ok().filter(|&count| count <= most);
        count.ok_or_else(|| EvaluationError::BadCount(self.subject(), unit, most))
    }

    /// Its text, without a line end at the end.
    pub fn line(&self) -> Bytes {
        let bytes = self.value.to_bytes();
        bytes.slice_ref(without_line_end(&bytes))
    }

    /// The words with which an error about it begins.
    pub fn subject(&self) -> String {
        self.value.subject(self.name)
    }
}

impl Value {
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Stored(bytes) => content::number(bytes),
            Self::Truth(_) | Self::Text(_) | Self::List(_) => None,
        }
    }

    pub fn as_truth(&self) -> Option<bool> {
        match self {
            Self::Truth(truth) => Some(*truth),
            Self::Stored(bytes) => content::truth(bytes),
            Self::Number(_) | Self::Text(_) | Self::List(_) => None,
        }
    }

    /// The value as a variable stores it. Unlike `Display`, this keeps bytes that are not UTF-8.
    pub fn to_bytes(&self) -> Bytes {
        match self {
            Self::Text(bytes) | Self::Stored(bytes) => bytes.clone(),
            Self::Number(_) | Self::Truth(_) | Self::List(_) => self.to_string().into(),
        }
    }

    /// The items, if it is a list. Of one that is over the limit, there is just one item too many.
    pub(super) fn items(&self) -> Option<Arc<[Self]>> {
        match self {
            Self::List(items) => Some(items.clone()),
            Self::Stored(bytes) => {
                Some(json::items(bytes, LIST_ITEMS + 1)?.into_iter().map(Self::Stored).collect())
            }
            Self::Number(_) | Self::Truth(_) | Self::Text(_) => None,
        }
    }

    /// The value as an item of a JSON array.
    fn to_json(&self) -> String {
        match self {
            Self::Stored(bytes) if json::is_unquoted_value(bytes) => {
                String::from_utf8_lossy(bytes.trim_ascii()).into_owned()
            }
            Self::Text(_) | Self::Stored(_) => serde_json::Value::from(self.to_string()).to_string(),
            Self::Number(_) | Self::Truth(_) | Self::List(_) => self.to_string(),
        }
    }

    /// Equal for values that `==` finds equal, so a hash table can find the candidates.
    pub fn equality_key(&self) -> Content {
        match self {
            Self::Text(bytes) => Content::of(bytes),
            other => other.content(),
        }
        .with_items_read()
    }

    fn content(&self) -> Content {
        match self {
            Self::Number(number) => Content::Number(*number),
            Self::Truth(truth) => Content::Truth(*truth),
            Self::Text(bytes) => Content::Text(bytes.slice_ref(without_line_end(bytes))),
            Self::Stored(bytes) => Content::of(bytes),
            Self::List(items) => Content::List(items.iter().map(Self::content).collect()),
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
            (Self::List(_), _) | (_, Self::List(_)) if relation.is_equality() => {
                return Ok(self.has_same_items(other)? == (relation == Relation::Equal));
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

    /// Compares item by item, so that quotes in a written list mean what they do in any comparison.
    fn has_same_items(&self, other: &Self) -> Result<bool, Incomparable> {
        let (left, right) = self.items().zip(other.items()).ok_or(Incomparable::MixedTypes)?;
        let mut pairs = left.iter().zip(right.iter());
        pairs.try_fold(left.len() == right.len(), |all, (left, right)| {
            Ok(left.compare(Relation::Equal, right)? && all)
        })
    }

    /// The value as it would be written between `[` and `]`.
    pub(super) fn as_key(&self) -> String {
        self.as_number().map_or_else(|| self.shown(), |number| number.to_string())
    }

    /// The value and its type in words, such as `x ('ON', text)`.
    fn with_type(&self, name: Option<&str>) -> String {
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
            Self::List(items) => write!(formatter, "[{}]", items.iter().map(Self::to_json).format(", ")),
        }
    }
}
