//! Evaluates a syntax tree. What cannot be evaluated is an error, which `not` cannot turn into a pass.

use super::function::Body;
use super::json::DamagedJson;
use super::value::Operand;
use super::{Choice, EvaluationError, Function, Kind, Name, Node, Number, Relation, Value};

/// The value of a whole dotted name, or `None` if it is unset.
pub type Reading = Result<Option<Value>, DamagedJson>;

/// Says what each name in an expression stands for.
pub trait Reader: Fn(&Name) -> Reading {}

impl<F: Fn(&Name) -> Reading> Reader for F {}

impl Name {
    fn read(&self, read: &impl Reader) -> Result<Option<Value>, EvaluationError> {
        read(self).map_err(|DamagedJson| EvaluationError::DamagedJson(self.text.to_string()))
    }

    fn unset(&self) -> EvaluationError {
        match self.wait() {
            Some(wait) => EvaluationError::NoSuchWait(wait.to_owned()),
            None => EvaluationError::Unset(self.text.to_string()),
        }
    }

    /// The value as this use of the name reads it: as text, or as it is.
    pub fn interpret(&self, value: Value) -> Value {
        if self.is_text { Value::Text(value.to_bytes()) } else { value }
    }
}

impl Choice {
    /// The branch that its condition chooses. The other one is never evaluated.
    pub(super) fn branch(&self, read: &impl Reader) -> Result<&Node, EvaluationError> {
        Ok(if self.condition.holds(read)? { &self.then } else { &self.otherwise })
    }
}

impl Node {
    pub fn evaluate(&self, read: &impl Reader) -> Result<Value, EvaluationError> {
        match &self.kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Name(name) => {
                name.read(read)?.map(|value| name.interpret(value)).ok_or_else(|| name.unset())
            }
            Kind::Call(function, arguments) => call(function, arguments, read),
            Kind::List(items) => Value::list(items.iter().map(|item| item.evaluate(read))),
            Kind::Index(container, keys) => index(container, keys, read)?.map_err(EvaluationError::Unset),
            Kind::Choice(choice) => choice.branch(read)?.evaluate(read),
            Kind::Negative(operand) => {
                operand.number(read)?.negated().map(Value::Number).ok_or(EvaluationError::Overflow)
            }
            Kind::Chain(first, rest) => rest
                .iter()
                .try_fold(first.number(read)?, |left, (operator, right)| {
                    left.apply(*operator, right.number(read)?)
                })
                .map(Value::Number),
            Kind::Comparison(..) | Kind::In(..) | Kind::Not(_) | Kind::And(_) | Kind::Or(_) => {
                self.holds(read).map(Value::Truth)
            }
        }
    }

    /// `and` and `or` go from left to right, and stop as soon as the outcome is known.
    pub fn holds(&self, read: &impl Reader) -> Result<bool, EvaluationError> {
        match &self.kind {
            Kind::Not(operand) => Ok(!operand.holds(read)?),
            Kind::And(operands) => Ok(!any_is(false, operands, read)?),
            Kind::Or(operands) => any_is(true, operands, read),
            Kind::Choice(choice) => choice.branch(read)?.holds(read),
            Kind::Comparison(left, relation, right) => {
                let (left_value, right_value) = (left.evaluate(read)?, right.evaluate(read)?);
                compare((left, &left_value), *relation, (right, &right_value))
            }
            Kind::In(wanted, list) => {
                let wanted = wanted.operand(read)?;
                list.operand(read)?.has_item(&wanted)
            }
            Kind::Literal(_)
            | Kind::Name(_)
            | Kind::Call(..)
            | Kind::List(_)
            | Kind::Index(..)
            | Kind::Negative(_)
            | Kind::Chain(..) => {
                let value = self.evaluate(read)?;
                value.as_truth().ok_or_else(|| value.not_a_truth_value(self.name()))
            }
        }
    }

    /// Whether the node is as `wanted`, or could be once the names that `is_awaited` accepts are set.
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
            (Kind::Choice(choice), _) => match choice.branch(read) {
                Ok(branch) => could(branch),
                Err(EvaluationError::Unset(name)) => {
                    is_awaited(&name) && (could(&choice.then) || could(&choice.otherwise))
                }
                Err(_) => false,
            },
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

    fn operand(&self, read: &impl Reader) -> Result<Operand<'_>, EvaluationError> {
        Ok(Operand { value: self.evaluate(read)?, name: self.name() })
    }

    /// Whether the name or the item is there. An unset key is still an error, since it is likely misspelt.
    fn is_set(&self, read: &impl Reader) -> Result<bool, EvaluationError> {
        match &self.kind {
            Kind::Name(name) => Ok(name.read(read)?.is_some()),
            Kind::Index(container, keys) => Ok(index(container, keys, read)?.is_ok()),
            _ => self.evaluate(read).map(|_| true),
        }
    }
}

fn call(function: &Function, arguments: &[Node], read: &impl Reader) -> Result<Value, EvaluationError> {
    match function.body {
        Body::Values(body) => {
            body(&arguments.iter().map(|argument| argument.operand(read)).collect::<Result<Vec<_>, _>>()?)
        }
        Body::IsSet => arguments[0].is_set(read).map(Value::Truth),
        Body::AsText => Ok(Value::Text(arguments[0].evaluate(read)?.to_bytes())),
        Body::TimeOfWait => unreachable!("the parser turns this call into a name"),
    }
}

/// The inner error names what is not there, such as `list[5]`.
fn index(
    container: &Node,
    keys: &[Node],
    read: &impl Reader,
) -> Result<Result<Value, String>, EvaluationError> {
    let (mut value, base) = match &container.kind {
        Kind::Name(name) => match name.read(read)? {
            Some(value) => (name.interpret(value), &*name.text),
            None => return Ok(Err(name.text.to_string())),
        },
        _ => (container.evaluate(read)?, "the item "),
    };
    let mut taken = Vec::with_capacity(keys.len());
    for key in keys {
        let key = key.evaluate(read)?;
        let found = Operand { value, name: None }.pick(&key);
        taken.push(key);
        let path = || taken.iter().fold(base.to_owned(), |path, key| format!("{path}[{}]", key.as_key()));
        value = match found {
            Ok(Some(item)) => item,
            Ok(None) => return Ok(Err(path())),
            Err(DamagedJson) => return Err(EvaluationError::DamagedJson(path())),
        };
    }
    Ok(Ok(value))
}

/// Compares two values. Each comes with the node that gave it, so that an error can name it.
pub fn compare(
    (left, left_value): (&Node, &Value),
    relation: Relation,
    (right, right_value): (&Node, &Value),
) -> Result<bool, EvaluationError> {
    left_value
        .compare(relation, right_value)
        .map_err(|why| why.explain((left.name(), left_value), (right.name(), right_value)))
}

fn any_is(wanted: bool, operands: &[Node], read: &impl Reader) -> Result<bool, EvaluationError> {
    for operand in operands {
        if operand.holds(read)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}
