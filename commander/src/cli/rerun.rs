//! `--rerun-failed`: what an earlier run leaves to be run again, and with which settings.

use super::outcome::{CliError, note};
use crate::input::{printable, some_of};
use crate::plan::{self, Case, Plan, Request, Selection};
use crate::record::{CaseResult, Results, RunFolder, Setting, Verdict};
use crate::report::Failure;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use variable_service::MASK;

const MOST_NAMED: usize = 10;

/// The run that `--rerun-failed` names.
pub struct EarlierRun {
    pub folder: RunFolder,
    pub results: Results,
}

impl EarlierRun {
    pub fn open(path: &Path) -> Result<Self, CliError> {
        let folder = RunFolder::open(path)?;
        Ok(Self { results: folder.results()?, folder })
    }

    /// Loads the plan with this run's `--set` and `--expectations`, where they are not given again.
    pub fn load(&self, mut given: Request) -> Result<(Request, Plan), CliError> {
        let invocation = &self.results.header.invocation;
        let is_given = |name: &str| given.settings.iter().any(|(given, _)| given == name);
        let settings = invocation.settings.iter().filter(|setting| !is_given(&setting.name));
        let mut kept: Vec<(String, String)> =
            settings.filter_map(|setting| Some((setting.name.clone(), kept_value(setting)?))).collect();
        let mut options: Vec<String> = kept.iter().map(|(name, _)| format!("--set {name}")).collect();
        if let (None, Some(path)) = (&given.expectations, &invocation.expectations) {
            options.push(format!("--expectations {}", path.display()));
            given.expectations = Some(path.clone());
        }
        if !options.is_empty() {
            note(&format!("kept from {}: {}", self.folder.shown().display(), options.join(", ")));
        }
        let with = |kept: &[(String, String)]| Request {
            settings: [kept, &given.settings].concat(),
            ..given.clone()
        };
        let plan = match plan::load(&with(&kept)) {
            Ok(plan) => plan,
            // A setting may belong to a schedule of that run which is not given now.
            Err(diagnostics) => {
                let bare = plan::load(&given).map_err(|_| diagnostics)?;
                for (name, _) in kept.extract_if(.., |(name, _)| !bare.declares(name)) {
                    note(&format!("--set {name} is dropped, since the schedules given do not declare it"));
                }
                plan::load(&with(&kept))?
            }
        };
        Ok((with(&kept), plan))
    }

    /// Refuses a rerun that does not give the earlier run's secrets again. They were not kept, and their defaults would
    /// silently be used instead.
    pub fn demand_secrets(&self, request: &Request, plan: &Plan) -> Result<(), CliError> {
        let mut names = self.results.header.invocation.settings.iter().map(|setting| &setting.name);
        let is_set = |name: &str| request.settings.iter().any(|(set, _)| set == name);
        match names.find(|name| !is_set(name) && plan.declares(name)) {
            Some(name) => Err(lost_secret(name)),
            None => Ok(()),
        }
    }

    pub fn labels(&self) -> BTreeMap<String, String> {
        self.results.header.labels.clone()
    }

    /// Limits the selection to the cases that failed the earlier run. Returns `None` if there are none.
    pub fn narrow(&self, selection: Selection, plan: &Plan) -> Result<Option<Selection>, CliError> {
        let ids = |is_wanted: fn(&CaseResult) -> bool| -> HashSet<String> {
            let wanted = self.results.cases.iter().filter(|case| is_wanted(case));
            wanted.map(|case| case.info.id_in_schedule().to_owned()).collect()
        };
        let mut failed = ids(|case| case.verdict.fails_run());
        if failed.is_empty() {
            let (known, run) = (ids(|_| true), self.folder.shown().display());
            // A run of other schedules may have passed, but that says nothing about these.
            if !known.is_empty() && !plan.cases.iter().any(|case| known.contains(case.id.as_str())) {
                return Err(
                    format!("--rerun-failed: {run} ran none of the cases of the schedules given").into()
                );
            }
            plan.select(&selection)?;
            note(&format!("no case failed in {run}, so there is none to run again"));
            return Ok(None);
        }
        name_the_missing(&failed, plan);
        failed.extend(changed_rows(&failed, plan, &self.results));
        // A rerun also runs the monitors that passed. A fixed case may now reach steps that they have not seen.
        let bystanders = ids(|case| case.info.is_monitor && !case.verdict.fails_run());
        Ok(Some(Selection { ids: Some(failed), bystanders, ..selection }))
    }

    /// Returns a sentence for each set-up or teardown that went wrong and that no selected case makes run again.
    pub fn fixtures_left_failing(&self, plan: &Plan, selected: &[bool]) -> Vec<String> {
        let again = plan.cases.iter().zip(selected).filter(|(_, selected)| **selected);
        let schedules: HashSet<usize> =
            again.filter_map(|(case, _)| Some(self.results.case(&case.id)?.info.schedule)).collect();
        let left = Failure::of_fixtures(&self.results).filter(|failure| {
            failure.conclusion.verdict != Verdict::Aborted && !schedules.contains(&failure.schedule)
        });
        left.map(|failure| {
            let sentence = format!(
                "the {} of {} went wrong in {}, and no failed case makes it run again; run that schedule without --rerun-failed",
                failure.subject(),
                failure.title(&self.results),
                self.folder.shown().display()
            );
            printable(&sentence).to_string()
        })
        .collect()
    }
}

/// Returns the setting's value, unless it is a secret or holds one. Such a value is masked in the journal.
pub fn kept_value(setting: &Setting) -> Option<String> {
    setting.value.clone().filter(|value| !value.contains(MASK))
}

pub fn lost_secret(name: &str) -> CliError {
    format!("{name} is or holds a secret, so the run did not keep it; give it again with --set {name}=VALUE")
        .into()
}

/// Returns the monitors that passed before and only watch the rerun. The list is empty if every case runs again,
/// because each monitor is then judged in full.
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
        note(&format!("these cases failed too, but are not in the schedules given: {named}"));
    }
}

/// Returns the rows that are new or changed in the tables that had a failure. If a table was sorted or added to, the
/// row that failed may now have another number.
fn changed_rows(failed: &HashSet<String>, plan: &Plan, earlier: &Results) -> Vec<String> {
    let tables: HashSet<&str> = failed.iter().filter_map(|id| Some(id.split_once('[')?.0)).collect();
    let left_out: HashSet<&str> = earlier.left_out.iter().map(|info| &*info.id).collect();
    let has_changed = |row: &&Case| match earlier.case(&row.id) {
        Some(then) => {
            let cells = then.info.parameters.iter().map(|(column, value)| (column.as_str(), value.as_str()));
            !cells.eq(row.parameters.iter().map(|(column, value)| (&**column, value.as_str())))
        }
        None => !left_out.contains(row.id.as_str()),
    };
    let rows = plan.cases.iter().filter(|case| tables.contains(case.written.id.as_str()));
    rows.filter(has_changed).map(|row| row.id.to_string()).collect()
}
