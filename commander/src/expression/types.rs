//! Refuses at load what could never be evaluated, since short-circuiting might hide it for years.

use super::function::{Function, Type};
use super::{Arithmetic, Kind, Node, SyntaxError, Value, pattern};

fn type_of(node: &Node) -> Type {
    match &node.kind {
        Kind::Literal(Value::Number(_)) | Kind::Negative(_) | Kind::Chain(..) => Type::Number,
        Kind::Literal(Value::Text(_)) => Type::Text,
        Kind::Literal(Value::List(_)) | Kind::List(_) => Type::List,
        Kind::Literal(Value::Truth(_)) | Kind::Comparison(..) | Kind::In(..) => Type::Truth,
        Kind::Not(_) | Kind::And(_) | Kind::Or(_) => Type::Truth,
        Kind::Call(function, _) => function.gives,
        Kind::Literal(Value::Stored(_)) | Kind::Name(_) | Kind::Index(..) | Kind::Choice(_) => Type::Any,
    }
}

fn refusal(node: &Node, text: &str, fault: &str, hint: &str) -> Result<(), SyntaxError> {
    Err(SyntaxError::new(node.span.start, format!("`{}` {fault}", &text[node.span.clone()])).hint(hint))
}

/// Refuses what is never true or false, such as the `2` in `x == 1 or 2`.
pub(super) fn require_truth(node: &Node, text: &str) -> Result<(), SyntaxError> {
    let hint = match (&node.kind, type_of(node)) {
        (Kind::Choice(choice), _) => {
            return require_truth(&choice.then, text).and_then(|()| require_truth(&choice.otherwise, text));
        }
        (_, Type::Any | Type::Truth) => return Ok(()),
        (Kind::Chain(_, rest), _) if matches!(rest[0].0, Arithmetic::Bits(_)) => {
            &format!("write `{} != 0`, or test one bit with `bit(flags, 15)`", &text[node.span.clone()])
        }
        (_, Type::List) => "look for a value in it, as in `x in [1, 2]`",
        _ => "compare it with something, as in `x != 0`",
    };
    refusal(node, text, "is neither true nor false", hint)
}

/// Refuses `(a == 1) & (b == 2)`, where `and` is meant.
pub(super) fn check_bit_operand(node: &Node, text: &str) -> Result<(), SyntaxError> {
    match type_of(node) {
        Type::Truth => refusal(node, text, "has no bits", "join conditions with `and` or `or`"),
        _ => require_number(node, text, "bit operators take whole numbers"),
    }
}

fn require_number(node: &Node, text: &str, hint: &str) -> Result<(), SyntaxError> {
    match type_of(node) {
        Type::Any | Type::Number => Ok(()),
        _ => refusal(node, text, "is not a number", hint),
    }
}

pub(super) fn require_list(node: &Node, text: &str, hint: &str) -> Result<(), SyntaxError> {
    match type_of(node) {
        Type::Any | Type::List => Ok(()),
        _ => refusal(node, text, "is not a list", hint),
    }
}

/// Refuses `bit(flags, 3) == 1`, which is how a language without truth values would say it.
pub(super) fn check_comparison(left: &Node, right: &Node, text: &str) -> Result<(), SyntaxError> {
    for (call, other) in [(left, right), (right, left)] {
        if let Kind::Call(function, _) = &call.kind
            && (function.gives, type_of(other)) == (Type::Truth, Type::Number)
            && !function.asks_if_set()
        {
            let hint = "write it by itself, or with `not` before it";
            return refusal(call, text, "is true or false, and cannot be compared with a number", hint);
        }
    }
    Ok(())
}

/// `start` is where the function's name stands.
pub(super) fn check_arguments(
    function: &Function,
    arguments: &[Node],
    start: usize,
    text: &str,
) -> Result<(), SyntaxError> {
    let hint = &format!("write `{}`", function.usage);
    if !function.arity.contains(&arguments.len()) {
        let fault = if arguments.len() < *function.arity.start() { "few" } else { "many" };
        return Err(
            SyntaxError::new(start, format!("`{}` has too {fault} arguments", function.name)).hint(hint)
        );
    }
    for (position, argument) in arguments.iter().enumerate() {
        match (function.takes[position.min(function.takes.len() - 1)], &argument.kind) {
            (Type::NumberOrList, _) if arguments.len() == 1 => require_list(argument, text, hint)?,
            (Type::Number | Type::NumberOrList, _) => require_number(argument, text, hint)?,
            (Type::Pattern, Kind::Literal(written)) => {
                pattern::cached(&written.to_string())
                    .map_err(|message| SyntaxError::new(argument.span.start, message))?;
            }
            _ => {}
        }
    }
    Ok(())
}
