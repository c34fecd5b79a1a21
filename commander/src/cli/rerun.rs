//! `--rerun-failed`: which cases of the plan an earlier run leaves to be run again.

use super::outcome::Refusal;
use crate::input::{printable, some_of};
use crate::plan::{Case, Plan, Selection};
use crate::record::{CaseResult, Results, RunFolder};
use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

const MOST_NAMED: usize = 10;

pub fn narrow(selection: Selection, run: &Path, plan: &Plan) -> Result<Selection, Refusal> {
    let earlier = RunFolder::open(run)?.results()?;
    let ids = |is_wanted: fn(&CaseResult) -> bool| -> HashSet<String> {
        let wanted = earlier.cases.iter().filter(|case| is_wanted(case));
        wanted.map(|case| case.info.id_in_schedule().to_owned()).collect()
    };
    let mut failed = ids(|case| case.verdict.fails_run());
    if failed.is_empty() {
        return Err(format!("--rerun-failed matches no case: none failed in {}", run.display()).into());
    }
    name_the_missing(&failed, plan);
    failed.extend(changed_rows(&failed, plan, &earlier));
    // A mended case gets further than before, into steps that these have never seen.
    let bystanders = ids(|case| case.info.is_monitor && !case.verdict.fails_run());
    Ok(Selection { ids: Some(failed), bystanders, ..selection })
}

/// None if every case runs again, since each monitor then sees all that it needs.
pub fn bystanders(selection: &Selection, plan: &Plan, selected: &[bool]) -> Vec<String> {
    let is_whole =
        plan.cases.iter().zip(selected).all(|(case, selected)| *selected || case.written.is_monitor);
    let mut ids: Vec<String> = selection.bystanders.iter().filter(|_| !is_whole).cloned().collect();
    ids.sort();
    ids
}

fn name_the_missing(failed: &HashSet<String>, plan: &Plan) {
    let planned: HashSet<&str> = plan.cases.iter().map(|case| case.id.as_str()).collect();
    let mut missing: Vec<&str> =
        failed.iter().map(String::as_str).filter(|id| !planned.contains(id)).collect();
    if !missing.is_empty() {
        missing.sort_unstable();
        let named = some_of(missing.into_iter(), MOST_NAMED);
        let _ = writeln!(
            anstream::stderr(),
            "note: these cases failed too, but are not in the schedules given: {}",
            printable(&named)
        );
    }
}

/// In a table that has been sorted or added to, a row that failed may now have another's number.
fn changed_rows(failed: &HashSet<String>, plan: &Plan, earlier: &Results) -> Vec<String> {
    let tables: HashSet<&str> = failed.iter().filter_map(|id| Some(id.split_once('[')?.0)).collect();
    let left_out: HashSet<&str> = earlier.left_out.iter().map(|info| &*info.id).collect();
    let has_changed = |row: &&Case| match earlier.case(&row.id) {
        Some(then) => {
            let cells = then.info.parameters.iter().map(|(column, value)| (column.as_str(), value));
            !cells.eq(row.parameters.iter().map(|(column, value)| (&**column, value)))
        }
        None => !left_out.contains(row.id.as_str()),
    };
    let rows = plan.cases.iter().filter(|case| tables.contains(case.written.id.as_str()));
    rows.filter(has_changed).map(|row| row.id.clone()).collect()
}
