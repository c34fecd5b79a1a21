//! A condition as written, which becomes one that can be tested once its `${name}`s are filled in.

use super::late::{fill_and_parse, fill_text};
use super::{Late, Lookup, Template, Unresolved, ValuePattern};
use crate::expression::{Condition, Expression, Number};
use crate::input::Complaint;

/// The condition of a `<check>`, `<wait>` or `<hold>`, with the unit of the value that it measures.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Observation {
    pub condition: WrittenCondition,
    pub unit: Option<Template>,
}

/// A condition before its `${name}`s are filled in: tests of one variable, or an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum WrittenCondition {
    Variable {
        name: Template,
        equals: Option<Template>,
        matches: Option<Late<ValuePattern>>,
        min: Option<Limit>,
        max: Option<Limit>,
    },
    That(Expression),
}

/// A `min` or `max`. It is kept as text, which takes a quarter of the memory of a boxed [`Number`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Limit(Template);

impl Limit {
    /// Also returns its value, unless that has to be filled in.
    pub(super) fn parse(text: &str) -> Result<(Self, Option<Number>), Complaint> {
        Ok(match Late::parse(text)? {
            Late::Known(number) => (Self(Template::parse(text)?), Some(number)),
            Late::Filled(template) => (Self(*template), None),
        })
    }

    fn known(&self) -> Option<Number> {
        Number::parse(self.0.plain()?.trim())
    }

    fn resolve(&self, lookup: &Lookup) -> Result<Number, Unresolved> {
        self.known().map_or_else(|| fill_and_parse(&self.0, lookup), Ok)
    }

    pub(super) fn show(&self, known: &Lookup) -> String {
        self.known().map_or_else(|| self.0.fill_known(known), |number| number.to_string())
    }
}

impl WrittenCondition {
    pub fn resolve(&self, lookup: &Lookup) -> Result<Condition, Unresolved> {
        let (name, equals, matches, min, max) = match self {
            Self::That(expression) => return Ok(Condition::That(expression.clone())),
            Self::Variable { name, equals, matches, min, max } => (name, equals, matches, min, max),
        };
        let min = min.as_ref().map(|min| min.resolve(lookup)).transpose()?;
        let max = max.as_ref().map(|max| max.resolve(lookup)).transpose()?;
        check_limits(min, max).map_err(Unresolved::Invalid)?;
        let matches = matches.as_ref().map(|pattern| pattern.resolve(lookup)).transpose()?;
        Ok(Condition::Variable {
            name: fill_text(name, lookup)?,
            equals: equals.as_ref().map(|wanted| wanted.fill(lookup)).transpose()?,
            matches: matches.map(|pattern| pattern.regex().clone()),
            min,
            max,
        })
    }
}

pub(super) fn check_limits(min: Option<Number>, max: Option<Number>) -> Result<(), String> {
    match (min, max) {
        (Some(min), Some(max)) if min > max => {
            Err(format!("min {min} is above max {max}, so no value can pass"))
        }
        _ => Ok(()),
    }
}
