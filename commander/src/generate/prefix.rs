//! Reads `--start` and `--prefix`: where every case begins, and with what.

use super::error::GenerateError;
use super::explorer::Explorer;
use crate::expression::Value;
use crate::model::{Input, Model, State, Stimulus, UNSET, literal};
use regex::Regex;
use std::mem::discriminant;
use std::sync::LazyLock;

/// Matches an input's name, optionally followed by its data in brackets.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([^\s,(]+|\()(?:\(([^)]*)\))?").expect("the pattern is valid"));

pub fn start_state(model: &Model, settings: &[(String, String)]) -> Result<State, GenerateError> {
    let mut state = model.initial_state();
    for (name, text) in settings {
        let names = model.declared_variables().map(|(_, variable)| variable.name.as_str());
        let (index, variable) = model
            .declared_variables()
            .find(|(_, variable)| variable.name == *name)
            .ok_or_else(|| GenerateError::unknown("--start", "state", name, names))?;
        state[index] = literal(text);
        if variable.initial != UNSET && discriminant(&state[index]) != discriminant(&variable.initial) {
            let initial = &variable.initial;
            return Err(GenerateError(format!(
                "--start: {name} starts as {initial}, and '{text}' is another kind of value"
            )));
        }
    }
    Ok(state)
}

/// Parses the prefix into stimuli. Data that it omits is chosen so that a rule fires, if one can.
pub fn stimuli(explorer: &Explorer, prefix: &str) -> Result<Vec<Stimulus>, GenerateError> {
    let model = explorer.model;
    let mut words: Vec<(&str, &str)> = WORD
        .captures_iter(prefix)
        .map(|word| [1, 2].map(|group| word.get(group).map_or("", |found| found.as_str())).into())
        .collect();
    if let Some(edge) = model.graph.as_ref().and_then(|graph| graph.first_edge)
        && words.first().is_none_or(|(name, _)| !is_called(model, edge, name))
    {
        words.insert(0, (&model.rules[edge].id, ""));
    }
    let (mut state, mut stimuli) = (explorer.start.clone(), Vec::new());
    for (name, data) in words {
        if !(0..model.inputs.len()).any(|input| is_called(model, input, name)) {
            return Err(GenerateError::unknown(
                "--prefix",
                "input",
                name,
                model.inputs.iter().map(|input| input.name.as_str()),
            ));
        }
        let mut usable = Vec::new();
        for stimulus in candidates(explorer, &state, name, data)? {
            let faulty =
                |fault| explorer.faulty(&fault, &[&stimuli[..], std::slice::from_ref(&stimulus)].concat());
            let reaction = explorer.try_react(&state, &stimulus).map_err(faulty)?;
            usable.extend(reaction.map(|reaction| (stimulus, reaction)));
        }
        let best = usable.into_iter().min_by_key(|(_, reaction)| reaction.rule.unwrap_or(usize::MAX));
        let place = stimuli.len() + 1;
        let (stimulus, reaction) =
            best.ok_or_else(|| GenerateError(format!("the walk cannot take {name} as its step {place}")))?;
        state = reaction.effect.state;
        stimuli.push(stimulus);
    }
    Ok(stimuli)
}

/// Whether the name refers to this input. An edge can also be named by its id, since edges may share a name
/// or have none.
fn is_called(model: &Model, input: usize, name: &str) -> bool {
    model.inputs[input].name == name || (model.graph.is_some() && model.rules[input].id == name)
}

fn candidates(
    explorer: &Explorer,
    state: &[Value],
    name: &str,
    data: &str,
) -> Result<Vec<Stimulus>, GenerateError> {
    let mut candidates = explorer.moves(state, 0);
    candidates.retain(|stimulus| is_called(explorer.model, stimulus.input, name));
    for stimulus in &mut candidates {
        let mut values = stimulus.data.to_vec();
        for setting in data.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let (field, value) = field_value(&explorer.model.inputs[stimulus.input], setting)?;
            values[field] = value;
        }
        stimulus.data = values.into();
    }
    Ok(candidates)
}

fn field_value(input: &Input, setting: &str) -> Result<(usize, Value), GenerateError> {
    let (name, text) = setting.split_once('=').unwrap_or((setting, ""));
    let (name, names) = (name.trim(), input.fields.iter().map(|field| field.name.as_str()));
    let field = names
        .clone()
        .position(|known| known == name)
        .ok_or_else(|| GenerateError::unknown("--prefix", "field", name, names))?;
    let value = input.fields[field].domain.admit(&literal(text));
    Ok((
        field,
        value
            .ok_or_else(|| GenerateError(format!("--prefix: {name} of {} cannot be '{text}'", input.name)))?,
    ))
}
