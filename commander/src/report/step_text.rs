//! How a step is described, alike on the terminal and on the page. Durations and sizes are in `text.rs`.

use crate::record::{Measurement, StepInfo, StepKind};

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

/// What tells one run of a step from the others, such as `round 3` and `try 2`.
pub fn notes(step: &StepInfo) -> impl Iterator<Item = String> + use<> {
    let round = step.round.map(|round| format!("round {round}"));
    round.into_iter().chain((step.retry > 0).then(|| format!("try {}", u64::from(step.retry) + 1)))
}

/// Such as `28.1 V`.
pub fn value_with_unit(seen: &Measurement) -> String {
    seen.unit.as_ref().map_or_else(|| seen.value.clone(), |unit| format!("{} {unit}", seen.value))
}

/// Such as `bus.volts = 28.1 V`.
pub fn reading(seen: &Measurement) -> String {
    format!("{} = {}", seen.variable, value_with_unit(seen))
}
