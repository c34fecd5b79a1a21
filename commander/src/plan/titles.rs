//! Fills in the names of cases, which are fixed before any step runs.

use super::{Case, Plan};
use crate::input::{Diagnostics, quoted};
use crate::schedule::Unset;
use bytes::Bytes;

/// Fills in what a case's row alone could not, once the starting values are final, and refuses the rest.
pub fn fill(plan: &mut Plan, diagnostics: &Diagnostics) {
    let mut last_refused = None;
    for position in 0..plan.cases.len() {
        let case = &plan.cases[position];
        let Some(title) = case.written.name.as_ref().filter(|title| title.plain().is_none()) else {
            continue;
        };
        let has_faulty_table = case.written.has_table() && case.parameters.is_empty();
        match title.fill(&|name| value(plan, case, name)) {
            Ok(title) => plan.cases[position].name = Some((*String::from_utf8_lossy(&title)).into()),
            Err(_) if has_faulty_table => {}
            Err(_) if last_refused.is_some_and(|row| case.shares_written_case(&plan.cases[row])) => {}
            Err(Unset(name)) => {
                last_refused = Some(position);
                let message = format!(
                    "{} is not a column of this case's table, and has no starting value",
                    quoted(&name)
                );
                let advice = "a case's `name` is filled in at load, and never with a secret; write `$${` for a literal `${`";
                let columns = case.parameters.iter().map(|(column, _)| &**column);
                diagnostics.add(
                    &case.written.place.attribute("name"),
                    diagnostics.unknown(message, &name, columns, advice),
                );
            }
        }
    }
}

fn value(plan: &Plan, case: &Case, name: &str) -> Option<Bytes> {
    let text = || match (name, name.strip_prefix("env.")) {
        ("here", _) => Some(case.written.place.source.folder.to_string_lossy().into_owned()),
        ("case.id", _) => Some(case.id.to_string()),
        (_, Some(setting)) => std::env::var(setting).ok(),
        _ if plan.is_secret(name) => None,
        _ => plan.schedules[case.schedule]
            .variables
            .iter()
            .find(|variable| variable.name == name)?
            .value
            .clone(),
    };
    case.cell(name).or_else(|| text().map(Bytes::from))
}
