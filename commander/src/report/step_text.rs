//! How a step is described, alike on the terminal and on the page. Durations and sizes are in `text.rs`.

use super::text::one_line;
use crate::record::{JudgedWrite, Measurement, StepInfo, StepKind};

/// The most characters of a loop's value that stand beside a step.
const WIDEST_LOOP_VALUE: usize = 60;
const WIDEST_WRITE: usize = 200;

/// The first line of a command, script or instruction that is not blank.
fn first_line(action: &str) -> &str {
    action.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
}

/// The step's name, or else the first line of what it does.
pub fn gist<'a>(name: Option<&'a str>, action: &'a str) -> &'a str {
    first_line(name.unwrap_or(action))
}

/// The gist for a place that does not show the kind, which is put in front where the gist needs it.
pub fn title(kind: StepKind, name: Option<&str>, action: &str) -> String {
    let gist = gist(name, action);
    if name.is_some() || kind == StepKind::Step { gist.into() } else { format!("{} {gist}", kind.name()) }
}

/// Such as `round 3`, or `round 3, volts = 25` in a `<for>`.
pub fn round(step: &StepInfo) -> Option<String> {
    let value = step.loop_value.as_ref().map(|value| one_line(value, WIDEST_LOOP_VALUE));
    match (step.round, value) {
        (Some(round), Some(value)) => Some(format!("round {round}, {value}")),
        (round, value) => round.map(|round| format!("round {round}")).or(value),
    }
}

/// What tells one run of a step from the others, such as `round 3` and `try 2`.
pub fn notes(step: &StepInfo) -> impl Iterator<Item = String> + use<> {
    round(step).into_iter().chain((step.retry > 0).then(|| format!("try {}", u64::from(step.retry) + 1)))
}

/// Such as `stage = ACCEPTED  at 1.204 s`.
pub fn judged_write(JudgedWrite { time, variable, value }: &JudgedWrite) -> String {
    match value {
        Some(value) => format!("{variable} = {}  at {time:.3} s", one_line(value, WIDEST_WRITE)),
        None => format!("{variable} was deleted  at {time:.3} s"),
    }
}

/// Such as `28.1 V`.
pub fn value_with_unit(seen: &Measurement) -> String {
    seen.unit.as_ref().map_or_else(|| seen.value.clone(), |unit| format!("{} {unit}", seen.value))
}

/// Such as `bus.volts = 28.1 V`.
pub fn reading(seen: &Measurement) -> String {
    format!("{} = {}", seen.variable, value_with_unit(seen))
}
