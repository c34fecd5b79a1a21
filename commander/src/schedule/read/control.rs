//! Reads the attributes of loops, branches, local names and events. The caller reads the steps inside them.

use super::attributes::{EVERY_STEP, Patterns, expression, is_built_in, reference};
use super::conditions::{CONDITION_ATTRIBUTES, condition};
use crate::expression::{Expression, Kind, Number};
use crate::input::{Diagnostic, Element, quoted};
use crate::record::StepKind;
use crate::schedule::{
    Action, Assigned, EventOptions, Filter, ForLoop, Late, LoopValues, MOST_ROUNDS, Never, NumberRange, Step,
    Template, all_steps, options,
};

pub const EVENT_ATTRIBUTES: &[&str] = &["since", "as", "count", "increases-by", "modulo"];

pub fn for_loop(element: Element, steps: Box<[Step]>) -> Option<Action> {
    element.allow(&[&["each", "in", "from", "to", "by"], EVERY_STEP]);
    let each = element.required("each", local_name);
    element.only_with("from", &["to", "by"]);
    let values = match element.one_of(&["in", "from"])? {
        "in" => LoopValues::List(element.filled("in", list)?),
        _ => range(element)?,
    };
    Some(Action::For(Box::new(ForLoop { each: each?, values, steps })))
}

fn list(text: &str) -> Result<Expression, Diagnostic> {
    let help = "write a list as in=\"[1, 2]\" or in=\"['a', 'b']\", and a range as from=\"1\" to=\"5\"";
    let is_meant_as_list = !text.contains(['[', '(', '$']) || text.trim_start().starts_with("range(");
    match expression(text, Expression::parse) {
        Ok(list) if matches!(list.root().kind, Kind::Literal(_)) => {
            Err(Diagnostic::new(format!("{} is not a list", quoted(text)), help))
        }
        Err(diagnostic) if is_meant_as_list => Err(Diagnostic { help: Some(help.into()), ..diagnostic }),
        parsed => parsed,
    }
}

/// The other branches would go on after a `<return>`, and the value would be that of the slowest.
pub fn parallel(element: Element, steps: Box<[Step]>) -> Action {
    if let Some(step) = all_steps(&steps).find(|step| step.action.kind() == StepKind::Return) {
        let help = "keep the value with <let>, and return it after the <parallel>";
        element
            .diagnostics()
            .add(&step.place, Diagnostic::new("<return> cannot end a block from within a <parallel>", help));
    }
    Action::Parallel(steps)
}

fn range(element: Element) -> Option<LoopValues> {
    let [from, to] = ["from", "to"].map(|name| element.required(name, Late::<Number>::parse));
    let (from, to, by) = (from?, to?, element.optional("by", Late::parse));
    if let (Late::Known(from), Late::Known(to), Late::Known(by)) =
        (&from, &to, by.as_ref().unwrap_or(&Late::Known(Number::whole(1))))
    {
        match NumberRange::new(*from, *to, *by) {
            Err(why) => element.error_at("to", Diagnostic::new(why, "give a larger `by`")),
            Ok(range) if range.count == 0 => {
                let help = "swap the two ends, or turn the sign of `by`, which is 1 unless set";
                element.error_at("to", Diagnostic::new("these steps would never run", help));
            }
            Ok(_) => {}
        }
    }
    Some(LoopValues::Range { from, to, by })
}

pub fn while_loop(element: Element, steps: Box<[Step]>) -> Option<Action> {
    element.allow(&[&["that", "max"], EVERY_STEP]);
    let max = element.optional("max", |text| match Late::parse(text)? {
        Late::Known(max) if !(1..=MOST_ROUNDS).contains(&max) => {
            Err(Diagnostic::new("`max` is a number of rounds", "give one from 1 to 100 million"))
        }
        max => Ok(max),
    });
    Some(Action::While { condition: that(element)?, max, steps })
}

pub fn branch(element: Element, steps: Box<[Step]>) -> Option<Action> {
    element.allow(&[&["that"], EVERY_STEP]);
    let is_else = |step: &&Step| step.action.kind() == StepKind::Else;
    if let Some(early) = steps.iter().rev().skip(1).find(is_else) {
        let help = "put the steps for the other case inside it: <if that=\"…\">…<else>…</else></if>";
        element
            .diagnostics()
            .add(&early.place, Diagnostic::new("<else> must be the last child of its <if>", help));
    }
    Some(Action::If { condition: that(element)?, steps })
}

fn that(element: Element) -> Option<Expression> {
    element.required("that", |text| expression(text, Expression::parse_condition))
}

pub fn assigned(element: Element) -> Option<Assigned> {
    Some(match element.one_of(&["value", "to"])? {
        "value" => Assigned::Text(element.optional("value", Template::parse)?),
        _ => Assigned::Computed(element.filled("to", |text| expression(text, Expression::parse))?),
    })
}

/// The text between the tags of a `<manual>`, `<log>` or `<fail>`. `what` says what it should be.
pub fn text(element: Element, noun: &str, what: &str) -> Option<Template> {
    let ((text, _), name) = (element.text(&[]), element.name());
    if text.is_empty() {
        let help = format!("write {what} between <{name}> and </{name}>");
        element.error(Diagnostic::new(format!("<{name}> holds no {noun}"), help));
    }
    Template::parse(&text).map_err(|diagnostic| element.error(diagnostic)).ok()
}

pub fn event_options(element: Element) -> Option<Box<EventOptions>> {
    element.only_with("increases-by", &["modulo"]);
    element.only_with("variable", &["increases-by"]);
    for other in ["equals", "matches", "min", "max", "count"] {
        element.refuse_together("increases-by", other);
    }
    options::boxed(EventOptions {
        since: element.filled("since", reference),
        label: element.filled("as", local_name),
        count: element.optional("count", |text| match Late::parse(text)? {
            Late::Known(0) => {
                Err(Diagnostic::new("a wait for no writes judges nothing", "to forbid a write, use <never>"))
            }
            count => Ok(count),
        }),
        increases_by: element.optional("increases-by", Late::parse),
        modulo: element.optional("modulo", |text| match Late::<Number>::parse(text)? {
            Late::Known(modulo) if modulo <= Number::whole(0) => Err(Diagnostic::new(
                "`modulo` must be above 0",
                "give the value at which the counter wraps, such as 256",
            )),
            modulo => Ok(modulo),
        }),
    })
}

pub fn never(element: Element, steps: Box<[Step]>, patterns: &mut Patterns) -> Option<Action> {
    element.allow(&[CONDITION_ATTRIBUTES, &["for"], EVERY_STEP]);
    if element.has("for") != steps.is_empty() {
        let help = "give it either `for`, or steps to watch over";
        element.error(Diagnostic::new("<never> needs one thing that says how long it lasts", help));
    }
    let span = element.optional("for", |text| match Late::parse(text)? {
        Late::Known(std::time::Duration::ZERO) => {
            Err(Diagnostic::new("no write can come in no time", "give a longer time"))
        }
        span => Ok(span),
    });
    let that = element.filled("that", |text| expression(text, Expression::parse_condition));
    element.one_of(&["variable"])?;
    let filter = Filter { place: element.place(), condition: condition(element, patterns)?, that };
    Some(Action::Never(Box::new(Never { filter, span, steps })))
}

/// A name that the schedule gives to a value, and that expressions can then read.
pub fn local_name(text: &str) -> Result<String, Diagnostic> {
    let name = text.trim();
    let is_a_name = Expression::parse(name).is_ok_and(|parsed| parsed.root().name() == Some(name));
    if is_a_name && !name.contains('.') && !is_built_in(name) {
        Ok(name.into())
    } else {
        let help = "use letters, digits and `_`, and no word of the language";
        Err(Diagnostic::new(format!("{} cannot be used as a name", quoted(text)), help))
    }
}
