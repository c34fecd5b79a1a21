//! The options that say what to load and which cases to pick, shared by `check`, `list` and `run`.

use super::outcome::Refusal;
use super::rerun::EarlierRun;
use crate::plan::{self, Plan, Request, Selection};
use clap::Args;
use std::path::PathBuf;

#[derive(Args, Clone, Debug)]
pub struct Loading {
    /// The schedule files
    #[arg(value_name = "SCHEDULE", required = true)]
    pub schedules: Vec<PathBuf>,

    /// Overrides the starting value of a declared variable
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,

    /// Lays a release's values, known problems, skips and budgets over the schedules
    #[arg(long, value_name = "FILE")]
    pub expectations: Option<PathBuf>,
}

impl Loading {
    pub fn request(&self) -> Request {
        let Self { schedules, settings, expectations } = self.clone();
        Request { schedules, settings, expectations }
    }
}

pub fn setting(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write a name, then `=`, then the value".to_owned()),
    }
}

#[derive(Args, Clone, Debug)]
pub struct Selecting {
    /// Picks the cases whose id matches, and those that they need
    #[arg(long = "case", value_name = "GLOB", help_heading = HEADING)]
    pub cases: Vec<String>,

    /// Picks the cases that have this tag
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',', help_heading = HEADING)]
    pub tags: Vec<String>,

    /// Leaves out the cases that have this tag
    #[arg(long = "skip-tag", value_name = "TAG", value_delimiter = ',', help_heading = HEADING)]
    pub skip_tags: Vec<String>,

    /// Picks the cases that verify this requirement
    #[arg(long = "requirement", value_name = "ID", value_delimiter = ',', help_heading = HEADING)]
    pub requirements: Vec<String>,

    /// Picks the cases that failed this earlier run, or that it never reached, and keeps its settings
    #[arg(long, value_name = "RUN", help_heading = HEADING)]
    pub rerun_failed: Option<PathBuf>,
}

const HEADING: &str = "Selecting cases (repeat an option for more cases, combine options for fewer)";

impl Selecting {
    pub fn load(&self, loading: &Loading) -> Result<Loaded, Refusal> {
        let Self { cases, tags, skip_tags, requirements, rerun_failed } = self.clone();
        let selection = Selection { cases, tags, skip_tags, requirements, ..Selection::default() };
        let request = loading.request();
        let Some(run) = rerun_failed else {
            let plan = plan::load(&request)?;
            return Ok(Loaded { request, plan, selection: Some(selection), earlier: None });
        };
        let earlier = EarlierRun::open(&run)?;
        let (request, plan) = earlier.load(request)?;
        let selection = earlier.narrow(selection, &plan)?;
        Ok(Loaded { request, plan, selection, earlier: Some(earlier) })
    }
}

/// The plan that the options ask for, and which of its cases they pick.
pub struct Loaded {
    /// With what `--rerun-failed` has kept.
    pub request: Request,
    pub plan: Plan,
    /// `None` if `--rerun-failed` found no case to run again.
    pub selection: Option<Selection>,
    pub earlier: Option<EarlierRun>,
}

// Where a new run is recorded, and under which labels.
#[derive(Args, Clone, Debug)]
pub struct Recording {
    /// The run folder, which must be new or empty [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Records a fact about the run, such as the version under test
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = setting)]
    pub labels: Vec<(String, String)>,
}
