//! The part of JavaScript that a GraphWalker model's guards and actions may use.

use super::solvable::require_solvable;
use crate::expression::Expression;
use regex::Regex;
use std::sync::LazyLock;

static STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:'[^']*'|"[^"]*"|[^;\n])+"#).expect("the pattern is valid"));

static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[\p{Alphabetic}_][\w.]*";
    let forms = format!(r"^(?:(\+\+|--)\s*({name})|({name})\s*(?:(\+\+|--)|([-+]?=)([^=].*)))$");
    Regex::new(&forms).expect("the pattern is valid")
});

pub(super) fn guard(text: &str) -> Result<Expression, String> {
    expression(text.trim().trim_end_matches(';'))
        .map_err(|cause| format!("the guard `{}` is not supported: {cause}", text.trim()))
}

/// Parses each statement into a variable's name and the expression for its new value.
pub(super) fn actions(text: &str) -> impl Iterator<Item = Result<(String, Expression), String>> {
    let statements = STATEMENT.find_iter(text).map(|found| found.as_str().trim());
    statements.filter(|statement| !statement.is_empty()).map(|statement| {
        action(statement).map_err(|cause| format!("the action `{statement}` is not supported: {cause}"))
    })
}

fn action(statement: &str) -> Result<(String, Expression), String> {
    let parts =
        ACTION.captures(statement).ok_or("an action is `x = e`, `x++`, `x--`, `x += e` or `x -= e`")?;
    let part =
        |groups: &[usize]| groups.iter().find_map(|group| parts.get(*group)).map(|found| found.as_str());
    let name = part(&[2, 3]).unwrap_or_default();
    let operand = part(&[6]).unwrap_or("1").trim();
    let value = match part(&[1, 4, 5]).unwrap_or_default() {
        "=" => expression(operand)?,
        operator => {
            // Parse the operand alone first, so that `x += 1) + (2` is not made valid by the brackets added
            // here.
            expression(operand)?;
            expression(&format!("{name} {} ({operand})", &operator[..1]))?
        }
    };
    Ok((name.to_owned(), value))
}

fn expression(text: &str) -> Result<Expression, String> {
    // The expression parser would read `++x` as two signs and lose the increment.
    let mut unquoted = text.split(['\'', '"']).step_by(2);
    if unquoted.any(|code| code.contains("++") || code.contains("--")) {
        return Err("`++` and `--` must be statements of their own".to_owned());
    }
    Expression::parse_script(text).and_then(require_solvable).map_err(|error| error.message)
}
