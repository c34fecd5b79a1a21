//! What a plan holds: schedules, their cases, and what is expected of each.

use crate::input::Input;
use crate::schedule::{self, Block, Driver, Fixture, Host, ModelRule, Template, Variable, Xfail};
use bytes::Bytes;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use variable_service::Secrets;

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

impl Plan {
    pub fn is_secret(&self, name: &str) -> bool {
        let mut declared = self.schedules.iter().flat_map(|schedule| &schedule.variables);
        declared.any(|variable| variable.secret && variable.covers(name))
    }

    /// Their ids.
    pub fn cases_holding_resources(&self) -> foldhash::HashSet<&str> {
        let holding = self.cases.iter().filter(|case| self.schedules[case.schedule].holds_resources_in(case));
        holding.map(|case| case.id.as_str()).collect()
    }

    pub fn has_secrets(&self) -> bool {
        self.schedules.iter().flat_map(|schedule| &schedule.variables).any(|variable| variable.secret)
    }

    pub fn starting_secrets(&self) -> Secrets {
        let declared = self.schedules.iter().flat_map(|schedule| &schedule.variables);
        let secret = declared.filter(|variable| self.is_secret(&variable.name));
        Secrets::new(secret.filter_map(|variable| Some(variable.value.clone()?.into_bytes())).collect())
    }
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

impl Schedule {
    /// Its own, or the case's.
    pub fn holds_resources_in(&self, case: &Case) -> bool {
        !self.uses.is_empty() || !case.written.uses.is_empty()
    }

    /// The block that a `<call>` names, unless it is only chosen at run time.
    pub fn block(&self, name: &Template) -> Option<&Block> {
        self.blocks.get(name.plain()?)
    }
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
    /// Whether the two are rows of one table.
    pub(super) fn shares_written_case(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.written, &other.written)
    }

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
