//! Reads the condition of a `<check>`, `<wait>`, `<hold>`, `<ready>` or call.

use super::attributes::{Patterns, expression, reference};
use crate::expression::{Expression, Number};
use crate::input::{Diagnostic, Element};
use crate::schedule::condition::{Tolerance, check_limits};
use crate::schedule::{Late, Limit, Observation, RETURNED_VALUE, Template, WrittenCondition};
use std::sync::Arc;

pub const CONDITION_ATTRIBUTES: &[&str] =
    &["variable", "equals", "tolerance", "matches", "min", "max", "that"];
/// The attributes that judge the value which a call returns.
pub const VALUE_ATTRIBUTES: &[&str] = &["equals", "tolerance", "matches", "min", "max", "that", "unit"];

pub fn value_observation(element: Element, patterns: &mut Patterns) -> Option<Arc<Observation>> {
    let unit = element.optional("unit", Template::parse);
    let condition = if element.has("that") {
        ["equals", "tolerance", "matches", "min", "max"]
            .into_iter()
            .for_each(|other| element.refuse_together("that", other));
        WrittenCondition::That(element.filled("that", expression_about_value)?)
    } else {
        tests(element, patterns, Some(Template::verbatim(RETURNED_VALUE)))?
    };
    Some(patterns.share(Observation { condition, unit }))
}

fn expression_about_value(text: &str) -> Result<Expression, Diagnostic> {
    let condition = expression(text, Expression::parse_condition)?;
    if !condition.candidates().any(|name| name == RETURNED_VALUE) {
        let help = "write `value` for what the call returns, or use a <check> after the step";
        return Err(Diagnostic::new("this condition does not judge the value of the call", help));
    }
    Ok(condition)
}

pub fn observation(element: Element, patterns: &mut Patterns) -> Option<Arc<Observation>> {
    let unit = element.optional("unit", Template::parse);
    element.one_of(&["variable", "that"])?;
    let condition = condition(element, patterns)?;
    Some(patterns.share(Observation { condition, unit }))
}

/// The caller has made sure that there is a `variable` or a `that`.
pub fn condition(element: Element, patterns: &mut Patterns) -> Option<WrittenCondition> {
    if !element.has("variable") {
        element.only_with("variable", &["equals", "tolerance", "matches", "min", "max"]);
        return element
            .filled("that", |text| expression(text, Expression::parse_condition))
            .map(WrittenCondition::That);
    }
    tests(element, patterns, element.filled("variable", reference))
}

/// Reads `equals`, `matches`, `min` and `max`, as tests of the variable with this name.
fn tests(element: Element, patterns: &mut Patterns, name: Option<Template>) -> Option<WrittenCondition> {
    for other in ["matches", "min", "max"] {
        element.refuse_together("equals", other);
    }
    if element.has("tolerance") {
        return within_tolerance(element, name);
    }
    let equals = element.optional("equals", Template::parse);
    let matches = element.optional("matches", |text| patterns.for_value(text));
    let [(min, lowest), (max, highest)] =
        ["min", "max"].map(|name| element.optional(name, Limit::parse).unzip());
    if let Err(message) = check_limits(lowest.flatten(), highest.flatten()) {
        element.error_at("min", Diagnostic::new(message, "swap the two limits"));
    }
    Some(WrittenCondition::Variable { name: name?, equals, matches, min, max })
}

/// `equals` with `tolerance` is another way to write `min` and `max`.
fn within_tolerance(element: Element, name: Option<Template>) -> Option<WrittenCondition> {
    element.only_with("equals", &["tolerance"]);
    let nominal =
        element.optional("equals", |text| Late::<Number>::parse(text).and_then(|_| Template::parse(text)));
    let tolerance = element
        .optional("tolerance", |text| Late::<Tolerance>::parse(text).and_then(|_| Template::parse(text)));
    let [min, max] = Limit::around(&nominal?, &tolerance?).map(Some);
    Some(WrittenCondition::Variable { name: name?, equals: None, matches: None, min, max })
}
