//! Works out a syntax tree. What cannot be worked out is an error, which `not` cannot turn into a pass.

use super::json::DamagedJson;
use super::{EvaluationError, Incomparable, Kind, Name, Node, Number, Relation, Value};

/// The value of a whole dotted name, or `None` if it is unset.
pub type Reading = Result<Option<Value>, DamagedJson>;

/// Says what each name in an expression stands for.
pub trait Reader: Fn(&Name) -> Reading {}

impl<F: Fn(&Name) -> Reading> Reader for F {}

impl Name {
    fn read(&self, read: &impl Reader) -> Result<Option<Value>, EvaluationError> {
        read(self).map_err(|DamagedJson| EvaluationError::DamagedJson(self.text.to_string()))
    }

    /// What this use of the name makes of its value.
    pub fn interpret(&self, value: Value) -> Value {
        if self.is_text { Value::Text(value.to_bytes()) } else { value }
    }
}

impl Node {
    pub fn evaluate(&self, read: &impl Reader) -> Result<Value, EvaluationError> {
        match &self.kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Name(name) => match name.read(read)? {
                Some(value) => Ok(name.interpret(value)),
                None => Err(EvaluationError::Unset(name.text.to_string())),
            },
            Kind::Negative(operand) => {
                operand.number(read)?.negated().map(Value::Number).ok_or(EvaluationError::Overflow)
            }
            Kind::Chain(first, rest) => rest
                .iter()
                .try_fold(first.number(read)?, |left, (operator, right)| {
                    left.apply(*operator, right.number(read)?)
                })
                .map(Value::Number),
            Kind::Defined(_) | Kind::Comparison(..) | Kind::Not(_) | Kind::And(_) | Kind::Or(_) => {
                self.holds(read).map(Value::Truth)
            }
        }
    }

    /// `and` and `or` go from left to right, and stop as soon as the outcome is known.
    pub fn holds(&self, read: &impl Reader) -> Result<bool, EvaluationError> {
        match &self.kind {
            Kind::Defined(name) => Ok(name.read(read)?.is_some()),
            Kind::Not(operand) => Ok(!operand.holds(read)?),
            Kind::And(operands) => Ok(!any_is(false, operands, read)?),
            Kind::Or(operands) => any_is(true, operands, read),
            Kind::Comparison(left, relation, right) => {
                let (left_value, right_value) = (left.evaluate(read)?, right.evaluate(read)?);
                compare((left, &left_value), *relation, (right, &right_value))
            }
            Kind::Literal(_) | Kind::Name(_) | Kind::Negative(_) | Kind::Chain(..) => {
                let value = self.evaluate(read)?;
                value.as_truth().ok_or_else(|| value.not_a_truth_value(self.name()))
            }
        }
    }

    pub(super) fn could_be(
        &self,
        wanted: bool,
        read: &impl Reader,
        is_awaited: &impl Fn(&str) -> bool,
    ) -> bool {
        let could = |operand: &Self| operand.could_be(wanted, read, is_awaited);
        match (&self.kind, wanted) {
            (Kind::Not(operand), _) => operand.could_be(!wanted, read, is_awaited),
            (Kind::And(operands), true) | (Kind::Or(operands), false) => operands.iter().all(could),
            (Kind::And(operands) | Kind::Or(operands), _) => operands.iter().any(could),
            _ => match self.holds(read) {
                Err(EvaluationError::Unset(name)) => is_awaited(&name),
                known => known == Ok(wanted),
            },
        }
    }

    pub fn number(&self, read: &impl Reader) -> Result<Number, EvaluationError> {
        let value = self.evaluate(read)?;
        value.as_number().ok_or_else(|| value.not_a_number(self.name()))
    }

    /// The name, if the node is nothing else.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(&name.text),
            _ => None,
        }
    }
}

/// Each side comes with the node that gave it, so that an error can name it.
pub fn compare(
    (left, left_value): (&Node, &Value),
    relation: Relation,
    (right, right_value): (&Node, &Value),
) -> Result<bool, EvaluationError> {
    left_value.compare(relation, right_value).map_err(|why| match why {
        Incomparable::LeftIsNoNumber => left_value.not_a_number(left.name()),
        Incomparable::RightIsNoNumber => right_value.not_a_number(right.name()),
        Incomparable::MixedTypes => EvaluationError::MixedTypes(
            left_value.with_type(left.name()),
            right_value.with_type(right.name()),
        ),
    })
}

fn any_is(wanted: bool, operands: &[Node], read: &impl Reader) -> Result<bool, EvaluationError> {
    for operand in operands {
        if operand.holds(read)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}
