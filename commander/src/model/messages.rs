//! Reads a model's inputs from variables' values, and compares its outputs with them.

use super::{Content, Domain, Input, Output};
use crate::expression::{Relation, Value, json};
use bytes::Bytes;
use std::sync::Arc;

impl Input {
    /// Reads the input's fields from a JSON object. A value outside a field's range is accepted, since the
    /// rules still say what must happen. Fails with the name of a field that is missing or has the wrong
    /// type.
    pub fn data_from(&self, message: &Bytes) -> Result<Arc<[Value]>, &str> {
        let value_of = |name: &str, domain: &Domain| {
            let text = json::field(message, name).ok()??;
            let stored = Value::Stored(text.clone());
            match domain {
                Domain::Whole { .. } | Domain::Real { .. } => stored.as_number().map(Value::Number),
                _ if *domain == Domain::truth_values() => stored.as_truth().map(Value::Truth),
                Domain::Choice(values) => {
                    let number = values[0].as_number().and(stored.as_number()).map(Value::Number);
                    domain.admit(&stored).or(number).or(Some(Value::Text(text)))
                }
            }
        };
        self.fields.iter().map(|field| value_of(&field.name, &field.domain).ok_or(&*field.name)).collect()
    }
}

impl Output {
    /// Whether a message matches the expected output. Numbers are compared by value, and an object's members
    /// may be in any order.
    pub fn is_met_by(&self, expected: &Value, message: &Bytes) -> bool {
        match self.content {
            Content::Nothing => true,
            Content::Single(_) | Content::Object(_) => {
                expected.compare(Relation::Equal, &Value::Stored(message.clone())) == Ok(true)
            }
        }
    }
}
