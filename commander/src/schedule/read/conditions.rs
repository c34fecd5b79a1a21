//! Reads the condition of a `<check>`, `<wait>`, `<hold>` or `<ready>`.

use super::attributes::{Patterns, expression, reference};
use crate::expression::Expression;
use crate::input::{Complaint, Element};
use crate::schedule::condition::check_limits;
use crate::schedule::{Limit, Observation, Template, WrittenCondition};
use std::sync::Arc;

pub const CONDITION_ATTRIBUTES: &[&str] = &["variable", "equals", "matches", "min", "max", "that"];

pub fn observation(element: Element, patterns: &mut Patterns) -> Option<Arc<Observation>> {
    let unit = element.optional("unit", Template::parse);
    element.one_of(&["variable", "that"])?;
    let condition = condition(element, patterns)?;
    Some(patterns.share(Observation { condition, unit }))
}

/// The caller has made sure that there is a `variable` or a `that`.
pub fn condition(element: Element, patterns: &mut Patterns) -> Option<WrittenCondition> {
    if !element.has("variable") {
        element.only_with("variable", &["equals", "matches", "min", "max"]);
        return element
            .filled("that", |text| expression(text, Expression::parse_condition))
            .map(WrittenCondition::That);
    }
    for other in ["matches", "min", "max"] {
        element.refuse_together("equals", other);
    }
    let equals = element.optional("equals", Template::parse);
    let matches = element.optional("matches", |text| patterns.for_value(text));
    let [(min, lowest), (max, highest)] =
        ["min", "max"].map(|name| element.optional(name, Limit::parse).unzip());
    if let Err(message) = check_limits(lowest.flatten(), highest.flatten()) {
        element.complain_of("min", Complaint::new(message, "swap the two limits"));
    }
    let name = element.filled("variable", reference)?;
    Some(WrittenCondition::Variable { name, equals, matches, min, max })
}
