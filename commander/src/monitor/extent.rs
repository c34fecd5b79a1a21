//! Evaluates a condition for many instances at once, from the least and the greatest value that they hold.

use crate::expression::{Arithmetic, Function, Kind, Name, Node, Number, Reading, Relation, Value};
use std::cmp::Ordering;

/// The range of values that one name has across a group of instances.
#[derive(Clone, PartialEq)]
pub enum Extent {
    /// The same in all of them, with the number that it spells.
    Exact(Reading, Option<Number>),
    Between(Number, Number),
    Mixed,
}

/// For which instances of a group a condition cannot be evaluated.
#[derive(Clone, Copy)]
pub enum Unjudgeable {
    ForAll,
    Perhaps,
}

impl Extent {
    pub fn of(reading: Reading) -> Self {
        let number = reading.as_ref().ok().and_then(|value| value.as_ref()?.as_number());
        Self::Exact(reading, number)
    }

    pub fn union(&self, other: &Self) -> Self {
        match self.ends().zip(other.ends()) {
            _ if self == other => self.clone(),
            Some(((low, high), (other_low, other_high))) => {
                Self::Between(low.min(other_low), high.max(other_high))
            }
            None => Self::Mixed,
        }
    }

    fn ends(&self) -> Option<(Number, Number)> {
        match *self {
            Self::Exact(_, number) => number.map(|number| (number, number)),
            Self::Between(low, high) => Some((low, high)),
            Self::Mixed => None,
        }
    }

    fn numbers(&self) -> Result<(Number, Number), Unjudgeable> {
        self.ends().ok_or(if *self == Self::Mixed { Unjudgeable::Perhaps } else { Unjudgeable::ForAll })
    }

    fn apply(&self, operator: Arithmetic, other: &Self) -> Result<Self, Unjudgeable> {
        let ((low, high), (other_low, other_high)) = (self.numbers()?, other.numbers()?);
        if low == high && other_low == other_high {
            let number = low.apply(operator, other_low).map_err(|_| Unjudgeable::ForAll)?;
            return Ok(Self::of(Ok(Some(Value::Number(number)))));
        }
        let corner = |left: Number, right| left.apply(operator, right).map_err(|_| Unjudgeable::Perhaps);
        Ok(match operator {
            Arithmetic::Add => Self::Between(corner(low, other_low)?, corner(high, other_high)?),
            Arithmetic::Subtract => Self::Between(corner(low, other_high)?, corner(high, other_low)?),
            Arithmetic::Remainder | Arithmetic::Bits(_) => Self::Mixed,
            Arithmetic::Divide if (other_low..=other_high).contains(&0.into()) => Self::Mixed,
            Arithmetic::Multiply | Arithmetic::Divide => {
                let mut corners = [
                    corner(low, other_low)?,
                    corner(low, other_high)?,
                    corner(high, other_low)?,
                    corner(high, other_high)?,
                ];
                corners.sort_unstable();
                Self::Between(corners[0], corners[3])
            }
        })
    }

    fn compare(&self, relation: Relation, other: &Self) -> Result<Option<bool>, Unjudgeable> {
        if let (Self::Exact(Ok(Some(left)), _), Self::Exact(Ok(Some(right)), _)) = (self, other) {
            return left.compare(relation, right).map(Some).map_err(|_| Unjudgeable::ForAll);
        }
        let is_quoted = |side: &Self| matches!(side, Self::Exact(Ok(Some(Value::Text(_))), _));
        if is_quoted(self) || is_quoted(other) || *self == Self::Mixed || *other == Self::Mixed {
            return Err(Unjudgeable::Perhaps);
        }
        let ((low, high), (other_low, other_high)) = (self.numbers()?, other.numbers()?);
        let possible = low.cmp(&other_high)..=high.cmp(&other_low);
        let orderings = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        let mut answers =
            orderings.into_iter().filter(|it| possible.contains(it)).map(|it| relation.accepts(it));
        Ok(answers.next().filter(|&first| answers.all(|answer| answer == first)))
    }
}

/// Whether the node holds for every instance of a group, or for none. `None` if it may differ among them.
pub fn holds(node: &Node, read: &impl Fn(&Name) -> Extent) -> Result<Option<bool>, Unjudgeable> {
    match &node.kind {
        Kind::Not(operand) => Ok(holds(operand, read)?.map(|truth| !truth)),
        Kind::And(operands) => junction(false, operands.iter().map(|operand| holds(operand, read))),
        Kind::Or(operands) => junction(true, operands.iter().map(|operand| holds(operand, read))),
        Kind::Comparison(left, relation, right) => {
            evaluate(left, read)?.compare(*relation, &evaluate(right, read)?)
        }
        Kind::Call(function, arguments)
            if function.asks_if_set()
                && matches!(&arguments[0].kind, Kind::Name(name) if matches!(read(name), Extent::Between(..))) =>
        {
            Ok(Some(true))
        }
        _ => match evaluate(node, read)? {
            Extent::Exact(Ok(Some(value)), _) => value.as_truth().map(Some).ok_or(Unjudgeable::ForAll),
            _ => Err(Unjudgeable::Perhaps),
        },
    }
}

/// An `and` or an `or`, which ends at the first operand that is `deciding`.
pub fn junction(
    deciding: bool,
    operands: impl Iterator<Item = Result<Option<bool>, Unjudgeable>>,
) -> Result<Option<bool>, Unjudgeable> {
    let mut so_far = Some(!deciding);
    for operand in operands {
        match operand {
            Ok(Some(truth)) if truth == deciding => return operand,
            Ok(Some(_)) => {}
            Ok(None) => so_far = None,
            // Some instances may have been decided before they got to this operand.
            Err(_) if so_far.is_none() => return Err(Unjudgeable::Perhaps),
            Err(_) => return operand,
        }
    }
    Ok(so_far)
}

fn evaluate(node: &Node, read: &impl Fn(&Name) -> Extent) -> Result<Extent, Unjudgeable> {
    let exactly = |value| Extent::of(Ok(Some(value)));
    match &node.kind {
        Kind::Literal(value) => Ok(exactly(value.clone())),
        Kind::Name(name) => match read(name) {
            Extent::Exact(Ok(None) | Err(_), _) => Err(Unjudgeable::ForAll),
            Extent::Exact(Ok(Some(value)), _) if name.is_text => Ok(exactly(name.interpret(value))),
            _ if name.is_text => Ok(Extent::Mixed),
            extent => Ok(extent),
        },
        Kind::Negative(operand) => {
            let (low, high) = evaluate(operand, read)?.numbers()?;
            let (low, high) = high.negated().zip(low.negated()).ok_or(Unjudgeable::Perhaps)?;
            Ok(if low == high { exactly(Value::Number(low)) } else { Extent::Between(low, high) })
        }
        Kind::Chain(first, rest) => {
            rest.iter().try_fold(evaluate(first, read)?, |left, (operator, right)| {
                left.apply(*operator, &evaluate(right, read)?)
            })
        }
        Kind::Choice(choice) => match holds(&choice.condition, read)? {
            Some(truth) => evaluate(if truth { &choice.then } else { &choice.otherwise }, read),
            None => Err(Unjudgeable::Perhaps),
        },
        Kind::Call(Function { bounds: Some(bounds), .. }, arguments) => {
            let (low, high) = evaluate(&arguments[0], read)?.numbers()?;
            let (low, high) = bounds(low, high).ok_or(Unjudgeable::Perhaps)?;
            Ok(if low == high { exactly(Value::Number(low)) } else { Extent::Between(low, high) })
        }
        Kind::Call(..) | Kind::List(_) | Kind::Index(..) | Kind::In(..) => {
            evaluate_if_same(node, read).map(exactly)
        }
        Kind::Comparison(..) | Kind::Not(_) | Kind::And(_) | Kind::Or(_) => {
            Ok(holds(node, read)?.map_or(Extent::Mixed, |truth| exactly(Value::Truth(truth))))
        }
    }
}

/// Evaluates a node of which ranges say nothing, if every name in it is the same for the whole group.
fn evaluate_if_same(node: &Node, read: &impl Fn(&Name) -> Extent) -> Result<Value, Unjudgeable> {
    let mut is_same = true;
    node.for_each_name(&mut |name| is_same &= matches!(read(name), Extent::Exact(..)));
    if !is_same {
        return Err(Unjudgeable::Perhaps);
    }
    let exact = |name: &Name| if let Extent::Exact(reading, _) = read(name) { reading } else { Ok(None) };
    node.evaluate(&exact).map_err(|_| Unjudgeable::ForAll)
}
