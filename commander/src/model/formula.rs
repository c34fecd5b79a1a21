//! An expression whose names have been resolved to a model's variables and an input's fields.

use crate::expression::{EvaluationError, Expression, Kind, Name, Node, Reader, Value};
use bytes::Bytes;

/// What a GraphWalker variable holds until an action sets it.
pub const UNSET: Value = Value::Stored(Bytes::new());

/// An expression in a model, with each name resolved to a variable or a field.
#[derive(Debug)]
pub struct Formula {
    expression: Expression,
    slots: Vec<Slot>,
}

/// What a name in a formula refers to: a variable or an input's field, by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Variable(usize),
    Field(usize),
}

/// The state and the input data that a formula reads. The solver puts ranges in place of the values.
pub struct Scope<'a, T = Value> {
    pub state: &'a [T],
    pub data: &'a [T],
}

impl Formula {
    /// Resolves the expression's names. Fails at the first name that `resolve` rejects, with its offset in
    /// the text.
    pub fn new<E>(
        expression: Expression,
        resolve: impl Fn(&str) -> Result<Slot, E>,
    ) -> Result<Self, (usize, E)> {
        let offset_of = |wanted: &Name| {
            let mut offsets = Vec::new();
            expression.root().walk(&mut |node| {
                offsets.extend((node.name() == Some(&wanted.text)).then_some(node.span.start))
            });
            offsets.first().copied().unwrap_or(0)
        };
        let slots = expression
            .names()
            .iter()
            .map(|name| resolve(&name.text).map_err(|cause| (offset_of(name), cause)));
        Ok(Self { slots: slots.collect::<Result<_, _>>()?, expression })
    }

    pub fn root(&self) -> &Node {
        self.expression.root()
    }

    pub fn text_of(&self, node: &Node) -> &str {
        &self.expression.text()[node.span.clone()]
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Variable(index) => Some(*index),
            Slot::Field(_) => None,
        })
    }

    /// Whether the formula is a comparison or a logical operation, rather than a name, a literal or
    /// arithmetic.
    pub fn is_decision(&self) -> bool {
        matches!(self.root().kind, Kind::Comparison(..) | Kind::Not(_) | Kind::And(_) | Kind::Or(_))
    }

    pub fn read<'a, T>(&self, name: &Name, scope: &Scope<'a, T>) -> &'a T {
        match self.slots[name.index] {
            Slot::Variable(index) => &scope.state[index],
            Slot::Field(index) => &scope.data[index],
        }
    }

    pub fn reader(&self, scope: &Scope) -> impl Reader {
        move |name: &Name| Ok(Some(self.read(name, scope)).filter(|value| **value != UNSET).cloned())
    }

    pub fn evaluate(&self, scope: &Scope) -> Result<Value, EvaluationError> {
        self.root().evaluate(&self.reader(scope))
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool, EvaluationError> {
        self.root().holds(&self.reader(scope))
    }
}

/// Parses a value written outside an expression: a number, a truth value, or text with or without quotes.
pub fn literal(text: &str) -> Value {
    let text = text.trim();
    if let Ok(expression) = Expression::parse(text)
        && let Kind::Literal(value) = &expression.root().kind
    {
        return value.clone();
    }
    let bytes = Bytes::copy_from_slice(text.as_bytes());
    let stored = Value::Stored(bytes.clone());
    stored
        .as_number()
        .map(Value::Number)
        .or(stored.as_truth().map(Value::Truth))
        .unwrap_or(Value::Text(bytes))
}
