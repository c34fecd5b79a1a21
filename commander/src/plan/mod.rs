//! Schedules made ready to run: includes followed, references checked, tables and expectations applied.

mod calls;
mod data;
mod expansion;
mod expectations;
mod generated;
mod includes;
mod matching;
mod monitors;
mod needs;
mod outline;
mod references;
mod selection;
mod variables;

pub use crate::input::Input;
pub use generated::check_blocks;
pub use outline::{OutlinedStep, Visit};
pub use selection::Selection;

use crate::input::{Complaint, Mistakes};
use crate::schedule::{self, Block, Driver, Fixture, Host, ModelRule, Variable, Xfail};
use bytes::Bytes;
use includes::Files;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Request {
    pub schedules: Vec<PathBuf>,
    /// From `--set`.
    pub settings: Vec<(String, String)>,
    pub expectations: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Plan {
    pub schedules: Vec<Schedule>,
    /// Those of all the schedules, in order.
    pub cases: Vec<Case>,
    /// Every file that was read: schedules, includes, tables, expectations and models.
    pub inputs: Vec<Input>,
    /// The name of the expectations.
    pub expectations: Option<String>,
}

#[derive(Debug, Default)]
pub struct Schedule {
    pub name: String,
    /// Its own file, in [`Plan::inputs`].
    pub input: usize,
    /// With the values of expectations and `--set` in place.
    pub variables: Vec<Variable>,
    pub drivers: HashMap<String, Driver>,
    pub blocks: HashMap<String, Block>,
    pub hosts: HashMap<String, Host>,
    /// Those of the model that it was generated from.
    pub rules: Vec<ModelRule>,
    pub step_timeout: Duration,
    pub uses: Vec<String>,
    pub fixture: Fixture,
    pub each_case: Fixture,
}

/// A written case, or one row of its table.
#[derive(Debug)]
pub struct Case {
    pub id: String,
    pub schedule: usize,
    pub written: Arc<schedule::Case>,
    pub name: Option<String>,
    pub verifies: Vec<String>,
    pub tags: Vec<String>,
    /// Its row.
    pub parameters: Vec<(Arc<str>, String)>,
    /// Into [`Plan::cases`]. They may point forward within a schedule, but never in a circle.
    pub needs: Vec<usize>,
    /// Shared among the cases of which nothing is said.
    pub expected: Arc<Expected>,
}

impl Case {
    /// The value in this column of its row.
    pub fn cell(&self, column: &str) -> Option<Bytes> {
        let (_, value) = self.parameters.iter().find(|(name, _)| **name == *column)?;
        Some(Bytes::copy_from_slice(value.as_bytes()))
    }
}

/// What the expectations say of a case.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub skip: Option<String>,
    /// Each for the step with that id within the case, such as `archive` or `1/2`, or for the case itself.
    pub xfails: Vec<(Option<String>, Arc<Xfail>)>,
    pub time: Option<Duration>,
    pub memory: Option<u64>,
}

/// Reads and checks everything, and runs nothing.
pub fn load(request: &Request) -> Result<Plan, Mistakes> {
    let mistakes = Mistakes::default();
    let mut files = Files::new(&mistakes);
    let drafts = files.assemble(&request.schedules);
    if !files.are_all_readable() {
        // What the missing file declares would be reported as unknown wherever it is used.
        return Err(mistakes);
    }
    drafts.iter().for_each(|draft| references::check(draft, &mistakes));
    drafts.iter().for_each(|draft| generated::check_rules(draft, &mistakes));
    let cases = expansion::expand(&drafts, &mut files, &mistakes);
    for draft in drafts.iter().filter(|draft| !draft.has_cases && mistakes.is_empty()) {
        let help = "add a <case>, or name the schedule that includes this file";
        mistakes.add(&draft.place, Complaint::new("this schedule has nothing to run", help));
    }
    let schedules = drafts.into_iter().map(|draft| draft.schedule).collect();
    let Some(cases) = cases else { return Err(mistakes) };

    let mut plan = Plan { schedules, cases, inputs: Vec::new(), expectations: None };
    needs::link(&mut plan.cases, &mistakes);
    if let Some(path) = &request.expectations {
        expectations::apply(path, &mut plan, &mut files, &mistakes);
    }
    variables::apply_settings(&request.settings, &mut plan.schedules, &mistakes);
    monitors::link(&mut plan, &mistakes);
    plan.inputs = files.into_inputs();
    monitors::add_models(&mut plan);
    mistakes.or(plan)
}
