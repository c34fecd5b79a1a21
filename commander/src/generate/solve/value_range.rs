//! Evaluates a formula over ranges of values. The result always holds every value that could come out.

use crate::expression::{Arithmetic, Kind, Node, Number, Relation, Value};
use crate::model::{Assignment, Domain, Formula, Scope, UNSET};
use std::cmp::Ordering;

/// The values that a formula may take when its unknowns vary over ranges.
#[derive(Clone, Debug)]
pub enum ValueRange {
    Exact(Value),
    Between(Interval),
    Any(SplitHint),
    /// Evaluation fails, as it does on a division by zero.
    Invalid,
}

/// A closed range of numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: Number,
    pub high: Number,
    pub is_whole: bool,
    pub split_hint: SplitHint,
}

/// The unknown that adds most to a result's uncertainty, and how much it adds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SplitHint {
    pub dimension: Option<usize>,
    weight: f64,
}

/// Whether something holds for all values in a range, for none, or is still undecided.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    Yes,
    No,
    Open(SplitHint),
}

impl SplitHint {
    fn stronger(self, other: Self) -> Self {
        if self.dimension.is_none() || (other.dimension.is_some() && other.weight > self.weight) {
            other
        } else {
            self
        }
    }

    fn scaled(self, factor: f64) -> Self {
        Self { weight: self.weight * factor, ..self }
    }
}

impl Answer {
    pub fn is_no(self) -> bool {
        matches!(self, Self::No)
    }

    pub fn all(answers: impl IntoIterator<Item = Self>) -> Self {
        let mut so_far = Self::Yes;
        for answer in answers {
            match (so_far, answer) {
                (_, Self::No) => return Self::No,
                (Self::Yes | Self::Open(SplitHint { dimension: None, .. }), Self::Open(_)) => so_far = answer,
                _ => {}
            }
        }
        so_far
    }

    fn negated(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Open(_) => self,
        }
    }
}

impl ValueRange {
    pub fn over(domain: &Domain, (first, last): (i128, i128), dimension: Option<usize>) -> Self {
        let value = domain.value(first);
        match (domain, value.as_number(), domain.value(last).as_number()) {
            _ if first == last => Self::Exact(value),
            (Domain::Whole { .. } | Domain::Real { .. }, Some(low), Some(high)) => {
                let split_hint =
                    SplitHint { dimension, weight: (high.as_f64() - low.as_f64()).max(f64::MIN_POSITIVE) };
                Self::Between(Interval {
                    low,
                    high,
                    is_whole: matches!(domain, Domain::Whole { .. }),
                    split_hint,
                })
            }
            _ => Self::Any(SplitHint { dimension, weight: f64::INFINITY }),
        }
    }

    pub fn interval(&self) -> Option<Interval> {
        match self {
            Self::Between(interval) => Some(*interval),
            Self::Exact(value) => value.as_number().map(|number| Interval {
                low: number,
                high: number,
                is_whole: number.as_whole().is_some(),
                split_hint: SplitHint::default(),
            }),
            Self::Any(_) | Self::Invalid => None,
        }
    }

    pub fn split_hint(&self) -> SplitHint {
        match self {
            Self::Between(Interval { split_hint, .. }) | Self::Any(split_hint) => *split_hint,
            Self::Exact(_) | Self::Invalid => SplitHint::default(),
        }
    }

    fn apply(&self, operator: Arithmetic, other: &Self) -> Self {
        let (left, right) = match (self.interval(), other.interval()) {
            (Some(left), Some(right)) => (left, right),
            _ if matches!(self, Self::Any(_)) || matches!(other, Self::Any(_)) => {
                return Self::Any(self.split_hint().stronger(other.split_hint()));
            }
            _ => return Self::Invalid,
        };
        if let (Self::Exact(_), Self::Exact(_)) = (self, other) {
            return left
                .low
                .apply(operator, right.low)
                .map_or(Self::Invalid, |number| Self::Exact(Value::Number(number)));
        }
        left.apply(operator, right)
            .map_or(Self::Any(left.split_hint.stronger(right.split_hint)), Self::Between)
    }
}

impl Interval {
    fn magnitude(self) -> f64 {
        self.low.as_f64().abs().max(self.high.as_f64().abs())
    }

    /// The smallest absolute value in the interval.
    pub fn least_magnitude(self) -> f64 {
        self.low.as_f64().max(-self.high.as_f64()).max(0.0)
    }

    fn apply(self, operator: Arithmetic, other: Self) -> Option<Self> {
        let split_hint = match operator {
            Arithmetic::Add | Arithmetic::Subtract => self.split_hint.stronger(other.split_hint),
            Arithmetic::Multiply => {
                self.split_hint.scaled(other.magnitude()).stronger(other.split_hint.scaled(self.magnitude()))
            }
            Arithmetic::Divide if other.least_magnitude() == 0.0 => return None,
            Arithmetic::Divide => {
                let divisor = other.least_magnitude();
                self.split_hint
                    .stronger(other.split_hint.scaled(self.magnitude() / divisor))
                    .scaled(1.0 / divisor)
            }
            Arithmetic::Remainder => return self.remainder(other),
            Arithmetic::Bits(_) => return None,
        };
        let mut corners =
            [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
                .map(|(left, right)| saturating(left, operator, right));
        corners.sort_unstable();
        let is_whole = self.is_whole && other.is_whole && operator != Arithmetic::Divide;
        Some(Self { low: corners[0], high: corners[3], is_whole, split_hint })
    }

    fn remainder(self, divisor: Self) -> Option<Self> {
        let zero = Number::from(0);
        let negated = |number| saturating(zero, Arithmetic::Subtract, number);
        let is_whole = self.is_whole && divisor.is_whole;
        let period = divisor.high.max(negated(divisor.low));
        let rises_throughout = divisor.low == divisor.high
            && saturating(self.high, Arithmetic::Subtract, self.low) < period
            && (self.low >= zero || self.high <= zero);
        if rises_throughout {
            let low = self.low.apply(Arithmetic::Remainder, period).ok()?;
            let high = self.high.apply(Arithmetic::Remainder, period).ok()?;
            if low <= high {
                return Some(Self { low, high, is_whole, split_hint: self.split_hint });
            }
        }
        let top = saturating(period, Arithmetic::Subtract, i64::from(is_whole).into()).max(zero);
        let (low, high) = (self.low.clamp(negated(top), zero), self.high.clamp(zero, top));
        Some(Self {
            low,
            high,
            is_whole,
            split_hint: self.split_hint.stronger(divisor.split_hint.scaled(self.magnitude())),
        })
    }

    /// Compares every value of this interval with every value of the other.
    pub fn compare(self, accepts: impl Fn(Ordering) -> bool, other: Self) -> Answer {
        let (least, most) = (self.low.cmp(&other.high), self.high.cmp(&other.low));
        let possible = || {
            [Ordering::Less, Ordering::Equal, Ordering::Greater]
                .into_iter()
                .filter(|o| (least..=most).contains(o))
        };
        match (possible().any(&accepts), possible().all(&accepts)) {
            (false, _) => Answer::No,
            (_, true) => Answer::Yes,
            _ => Answer::Open(self.split_hint.stronger(other.split_hint)),
        }
    }
}

/// Applies the operator, clamping on overflow. The end of a range may overflow even though no value that a
/// test uses would.
fn saturating(left: Number, operator: Arithmetic, right: Number) -> Number {
    left.apply(operator, right).unwrap_or_else(|_| {
        let (left, right) = (left.as_f64(), right.as_f64());
        let rounded = match operator {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide | Arithmetic::Remainder => left / right,
            Arithmetic::Bits(_) => unreachable!("a model has no bit operators"),
        };
        Number::real(rounded.clamp(f64::MIN, f64::MAX)).unwrap_or(0.into())
    })
}

pub fn evaluate(formula: &Formula, node: &Node, scope: &Scope<ValueRange>) -> ValueRange {
    match &node.kind {
        Kind::Literal(value) => ValueRange::Exact(value.clone()),
        Kind::Name(name) => match formula.read(name, scope) {
            ValueRange::Exact(value) if *value == UNSET => ValueRange::Invalid,
            ValueRange::Exact(value) => ValueRange::Exact(name.interpret(value.clone())),
            ValueRange::Between(interval) if name.is_text => ValueRange::Any(interval.split_hint),
            range => range.clone(),
        },
        Kind::Call(function, arguments) if function.asks_if_set() => {
            match evaluate(formula, &arguments[0], scope) {
                ValueRange::Invalid => ValueRange::Exact(Value::Truth(false)),
                ValueRange::Exact(_) => ValueRange::Exact(Value::Truth(true)),
                range => ValueRange::Any(range.split_hint()),
            }
        }
        Kind::Call(..) | Kind::List(_) | Kind::Index(..) | Kind::In(..) | Kind::Choice(_) => {
            unreachable!("a model is refused if it has what cannot be solved for")
        }
        Kind::Negative(operand) => ValueRange::Exact(Value::Number(0.into()))
            .apply(Arithmetic::Subtract, &evaluate(formula, operand, scope)),
        Kind::Chain(first, rest) => {
            rest.iter().fold(evaluate(formula, first, scope), |left, (operator, right)| {
                left.apply(*operator, &evaluate(formula, right, scope))
            })
        }
        Kind::Comparison(left, relation, right) => {
            compare(&evaluate(formula, left, scope), *relation, &evaluate(formula, right, scope))
        }
        Kind::Not(_) | Kind::And(_) | Kind::Or(_) => match answer(formula, node, true, scope) {
            Answer::Open(split_hint) => ValueRange::Any(split_hint),
            known => ValueRange::Exact(Value::Truth(!known.is_no())),
        },
    }
}

fn compare(left: &ValueRange, relation: Relation, right: &ValueRange) -> ValueRange {
    let truth = |truth| ValueRange::Exact(Value::Truth(truth));
    match (left, right, left.interval().zip(right.interval())) {
        (ValueRange::Invalid, ..) | (_, ValueRange::Invalid, _) => ValueRange::Invalid,
        (ValueRange::Exact(left), ValueRange::Exact(right), _) => {
            left.compare(relation, right).map_or(ValueRange::Invalid, truth)
        }
        (.., Some((left, right))) => match left.compare(|ordering| relation.accepts(ordering), right) {
            Answer::Open(split_hint) => ValueRange::Any(split_hint),
            known => truth(!known.is_no()),
        },
        (.., None) => ValueRange::Any(left.split_hint().stronger(right.split_hint())),
    }
}

/// Whether the node has the wanted truth value. A node that cannot be evaluated counts as a yes: either
/// short-circuiting skips it, or the data found will expose the fault in the model.
pub fn answer(formula: &Formula, node: &Node, wanted: bool, scope: &Scope<ValueRange>) -> Answer {
    let each = |operand| answer(formula, operand, wanted, scope);
    match (&node.kind, wanted) {
        (Kind::Not(operand), _) => answer(formula, operand, !wanted, scope),
        (Kind::And(operands), true) | (Kind::Or(operands), false) => Answer::all(operands.iter().map(each)),
        (Kind::And(operands), false) | (Kind::Or(operands), true) => {
            Answer::all(operands.iter().map(|operand| each(operand).negated())).negated()
        }
        _ => match evaluate(formula, node, scope) {
            ValueRange::Exact(value) if value.as_truth() == Some(!wanted) => Answer::No,
            ValueRange::Exact(_) | ValueRange::Invalid => Answer::Yes,
            range => Answer::Open(range.split_hint()),
        },
    }
}

pub fn difference(formula: &Formula, left: &Node, right: &Node, scope: &Scope<ValueRange>) -> ValueRange {
    evaluate(formula, left, scope).apply(Arithmetic::Subtract, &evaluate(formula, right, scope))
}

pub fn assign(assignments: &[Assignment], state: &mut [ValueRange], data: &[ValueRange]) {
    for Assignment { variable, formula } in assignments {
        state[*variable] = evaluate(formula, formula.root(), &Scope { state, data });
    }
}
