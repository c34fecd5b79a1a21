//! `run --rerun-failed`: which cases of an earlier run are run again.

use super::outcome::Refusal;
use crate::input::{printable, some_of};
use crate::plan::Plan;
use crate::record::RunFolder;
use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

pub fn failing_cases(run: &Path, plan: &Plan) -> Result<HashSet<String>, Refusal> {
    let results = RunFolder::open(run)?.results()?;
    let failing = results.cases.iter().filter(|case| case.verdict.fails_run());
    let mut ids: HashSet<String> =
        failing.clone().map(|case| case.info.id_in_schedule().to_owned()).collect();
    if ids.is_empty() {
        return Err(format!("--rerun-failed matches no case: none failed in {}", run.display()).into());
    }
    // A row has another number once its table has been sorted or added to.
    let rows: HashSet<_> = failing.filter_map(|case| row(&case.info.id, &case.info.parameters)).collect();
    let moved = plan
        .cases
        .iter()
        .filter(|case| row(&case.id, &case.parameters).is_some_and(|row| rows.contains(&row)));
    ids.extend(moved.map(|case| case.id.clone()));
    Ok(ids)
}

pub fn tell_what_a_rerun_lacks(failed: &HashSet<String>, plan: &Plan, selected: &[bool]) {
    const MOST_NAMED: usize = 10;
    let tell = |what: &str, mut ids: Vec<&str>| {
        ids.sort_unstable();
        if !ids.is_empty() {
            let _ = writeln!(
                anstream::stderr(),
                "note: {what}: {}",
                printable(&some_of(ids.into_iter(), MOST_NAMED))
            );
        }
    };
    let present: HashSet<&str> = plan.cases.iter().map(|case| case.id.as_str()).collect();
    let missing = failed.iter().map(String::as_str).filter(|id| !present.contains(id));
    tell("these cases failed too, but are not in the schedules given", missing.collect());
    let idle =
        plan.cases.iter().zip(selected).filter(|(case, selected)| case.written.is_monitor && !**selected);
    tell(
        "these monitors do not watch the cases that run again",
        idle.map(|(case, _)| case.id.as_str()).collect(),
    );
}

/// The id of its table's case, and its cells.
fn row<'a, Name>(id: &'a str, parameters: &'a [(Name, String)]) -> Option<(&'a str, Vec<&'a String>)> {
    let (table, _) = id.rsplit_once('[').filter(|_| !parameters.is_empty())?;
    Some((table, parameters.iter().map(|(_, cell)| cell).collect()))
}
