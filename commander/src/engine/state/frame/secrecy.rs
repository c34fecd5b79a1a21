//! Keeps what an expression works out from a secret out of the record, where the secret's mask would miss it.

use super::Frame;
use crate::engine::state::run::Run;
use crate::expression::{EvaluationError, Expression, Names, Value};
use memchr::memmem;

/// The fault without the values that it quotes, if a secret went into the expression.
pub fn conceal(
    run: &Run,
    expression: &Expression,
    names: &dyn Names,
    fault: EvaluationError,
) -> EvaluationError {
    // A wait meets this fault at every write, and it quotes nothing.
    if matches!(&fault, EvaluationError::Unset(name) if !name.contains('[')) {
        return fault;
    }
    let secrets = run.variables.secrets();
    let holds_secret = |name: &&str| names.value(name).is_some_and(|value| secrets.are_in(&value));
    match expression.candidates().filter(|_| !secrets.is_empty()).find(holds_secret) {
        Some(name) => fault.without_values(name),
        None => fault,
    }
}

impl Frame<'_> {
    /// If a secret went into the expression, masks from now on each text among its results that cannot be read
    /// anyway in the expression or in its masked inputs.
    pub fn keep_secret(&self, expression: &Expression, results: impl IntoIterator<Item = Value>) {
        let secrets = self.run.variables.secrets();
        let inputs = || expression.candidates().filter_map(|name| self.value(name));
        if secrets.is_empty() || !inputs().any(|value| secrets.are_in(&value)) {
            return;
        }
        let readable: Vec<Vec<u8>> = inputs()
            .map(|value| secrets.mask(&value).into_owned())
            .chain([expression.text().into()])
            .collect();
        let mut pending = Vec::from_iter(results);
        while let Some(value) = pending.pop() {
            match value {
                Value::Number(_) | Value::Truth(_) => {}
                Value::List(items) => pending.extend(items.iter().cloned()),
                Value::Text(text) | Value::Stored(text) => {
                    let masked = secrets.mask(&text);
                    if !readable.iter().any(|readable| memmem::find(readable, &masked).is_some()) {
                        self.run.variables.expect_secret(&text);
                    }
                }
            }
        }
    }
}
