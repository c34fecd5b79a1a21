//! Works out which rule a stimulus fires and what that rule does. Every generation strategy and the monitor
//! share this evaluator.

use super::{Content, Formula, Model, Output, Rule, Scope, State, UNSET};
use crate::expression::{EvaluationError, Number, Value};
use std::sync::Arc;

/// One of a model's inputs, with its data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stimulus {
    pub input: usize,
    /// A value for each of the input's fields.
    pub data: Arc<[Value]>,
}

/// The new state and the outputs that result from a stimulus.
#[derive(Clone, Debug)]
pub struct Effect<'m> {
    pub state: State,
    pub outputs: Vec<(&'m Output, Value)>,
}

/// The rule that a stimulus fires, if any, and its effect.
#[derive(Clone, Debug)]
pub struct Reaction<'m> {
    pub rule: Option<usize>,
    pub effect: Effect<'m>,
}

/// An error in a model that shows only when it is evaluated: two rules overlap, or a formula fails.
#[derive(Clone, Debug)]
pub enum Fault {
    Overlap(usize, usize),
    Evaluation(usize, EvaluationError),
}

impl Model {
    pub fn react(&self, state: &[Value], stimulus: &Stimulus) -> Result<Reaction<'_>, Fault> {
        let scope = Scope { state, data: &stimulus.data };
        let mut taker = None;
        for &rule in &self.inputs[stimulus.input].rules {
            let takes = self.rules[rule].guard.as_ref().map_or(Ok(true), |guard| guard.holds(&scope));
            if takes.map_err(|cause| Fault::Evaluation(rule, cause))?
                && let Some(earlier) = taker.replace(rule)
            {
                return Err(Fault::Overlap(earlier, rule));
            }
        }
        let effect = match taker {
            Some(rule) => {
                self.rules[rule].fire(&scope, None).map_err(|cause| Fault::Evaluation(rule, cause))?
            }
            None => Effect::nothing(state),
        };
        Ok(Reaction { rule: taker, effect })
    }

    /// Returns the reaction to each stimulus in turn, and stops at the first fault.
    pub fn follow(&self, start: &[Value], stimuli: &[Stimulus]) -> impl Iterator<Item = Reaction<'_>> {
        stimuli.iter().scan(start.to_vec(), |state, stimulus| {
            let reaction = self.react(state, stimulus).ok()?;
            state.clone_from(&reaction.effect.state);
            Some(reaction)
        })
    }

    pub fn state_as_json(&self, state: &[Value]) -> String {
        let set = self.declared_variables().filter(|(index, _)| state[*index] != UNSET);
        json_object(set.map(|(index, variable)| (variable.name.as_str(), &state[index])))
    }

    pub fn data_as_json(&self, stimulus: &Stimulus) -> String {
        let names = self.inputs[stimulus.input].fields.iter().map(|field| field.name.as_str());
        json_object(names.zip(stimulus.data.iter()))
    }

    /// Formats a stimulus, as in `SET(degrees=30)`.
    pub fn describe(&self, stimulus: &Stimulus) -> String {
        let input = &self.inputs[stimulus.input];
        let fields = input.fields.iter().zip(stimulus.data.iter());
        let data: Vec<String> = fields.map(|(field, value)| format!("{}={value}", field.name)).collect();
        if data.is_empty() { input.name.clone() } else { format!("{}({})", input.name, data.join(",")) }
    }

    pub fn explain(&self, fault: &Fault) -> String {
        let name = |rule: &usize| match &self.rules[*rule] {
            Rule { id, place: Some(place), .. } => format!("{id} ({place})"),
            Rule { id, .. } => id.clone(),
        };
        match fault {
            Fault::Overlap(first, second) => {
                format!(
                    "the rules {} and {} take the same input in the same state",
                    name(first),
                    name(second)
                )
            }
            Fault::Evaluation(rule, cause) => {
                format!("the rule {} cannot be worked out: {cause}", name(rule))
            }
        }
    }
}

impl Rule {
    /// Returns the rule's effect, ignoring its guard. `altered` replaces one formula with a fixed value.
    pub fn fire(
        &self,
        scope: &Scope,
        altered: Option<(&Formula, &Value)>,
    ) -> Result<Effect<'_>, EvaluationError> {
        let evaluate = |formula: &Formula, state: &[Value]| match altered {
            Some((chosen, value)) if std::ptr::eq(chosen, formula) => Ok(value.clone()),
            _ => formula.evaluate(&Scope { state, data: scope.data }),
        };
        let state = self.assign_with(self.assignments.len(), scope.state, evaluate)?;
        let mut outputs = Vec::with_capacity(self.outputs.len());
        for output in &self.outputs {
            let value = match &output.content {
                Content::Nothing => Value::Text("".into()),
                Content::Single(formula) => as_sent(evaluate(formula, &state)?),
                Content::Object(members) => {
                    let values = members.iter().map(|(_, formula)| evaluate(formula, &state).map(as_sent));
                    let values = values.collect::<Result<Vec<_>, _>>()?;
                    Value::Text(
                        json_object(members.iter().map(|(name, _)| name.as_str()).zip(&values)).into(),
                    )
                }
            };
            outputs.push((output, value));
        }
        Ok(Effect { state, outputs })
    }

    pub fn fire_without_assignment(
        &self,
        position: usize,
        scope: &Scope,
    ) -> Result<Effect<'_>, EvaluationError> {
        let assignment = &self.assignments[position];
        let unchanged = self.assign(position, scope)?.swap_remove(assignment.variable);
        self.fire(scope, Some((&assignment.formula, &unchanged)))
    }

    /// The state after the first `count` assignments.
    pub fn assign(&self, count: usize, scope: &Scope) -> Result<State, EvaluationError> {
        self.assign_with(count, scope.state, |formula, state| {
            formula.evaluate(&Scope { state, data: scope.data })
        })
    }

    fn assign_with(
        &self,
        count: usize,
        state: &[Value],
        evaluate: impl Fn(&Formula, &[Value]) -> Result<Value, EvaluationError>,
    ) -> Result<State, EvaluationError> {
        let mut state = state.to_vec();
        for assignment in &self.assignments[..count] {
            state[assignment.variable] = evaluate(&assignment.formula, &state)?;
        }
        Ok(state)
    }
}

impl Effect<'_> {
    pub fn nothing(state: &[Value]) -> Self {
        Self { state: state.to_vec(), outputs: Vec::new() }
    }

    /// Whether both effects have the same outputs, in any order, leaving out those that the input `next`
    /// cancels.
    pub fn looks_like(&self, other: &Self, next: Option<usize>) -> bool {
        let is_seen = |output: &Output| next.is_none_or(|input| !output.can_be_cancelled_by(input));
        let count = |effect: &Self, name: &str, value: &Value| {
            let seen = effect.outputs.iter().filter(|(output, _)| is_seen(output));
            seen.filter(|(output, given)| output.name == name && given == value).count()
        };
        let mut all = self.outputs.iter().chain(&other.outputs);
        all.all(|(output, value)| count(self, &output.name, value) == count(other, &output.name, value))
    }
}

/// A system sends a fraction with the digits of a double at most, so no more of a third can be expected of it.
fn as_sent(value: Value) -> Value {
    match value {
        Value::Number(number) if number.as_whole().is_none() => {
            Value::Number(Number::real(number.as_f64()).unwrap_or(number))
        }
        other => other,
    }
}

/// Writes a JSON object. The JSON library is not used for numbers, because it keeps neither 128 bits nor the
/// digits that `Value` shows.
fn json_object<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let members: Vec<String> = members
        .map(|(name, value)| match value {
            Value::Number(_) | Value::Truth(_) => format!("{}:{value}", quoted(name)),
            Value::Text(_) | Value::Stored(_) | Value::List(_) => {
                format!("{}:{}", quoted(name), quoted(&value.to_string()))
            }
        })
        .collect();
    format!("{{{}}}", members.join(","))
}
