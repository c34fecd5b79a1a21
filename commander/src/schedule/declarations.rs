//! What a schedule file declares.

use super::{Action, Expect, Late, Monitor, Step, Template, Xfail};
use crate::expression::Expression;
use crate::input::Place;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use variable_service::glob;

/// One file, before its includes are followed.
pub struct File {
    pub name: Option<String>,
    pub place: Place,
    pub step_timeout: Option<Duration>,
    pub uses: Vec<String>,
    pub declarations: Vec<Declaration>,
}

pub enum Declaration {
    Include(PathBuf, Place),
    Variable(Variable, Place),
    Driver(Box<Driver>),
    Block(Box<Block>),
    Host(Box<Host>),
    Model(Vec<ModelRule>),
    /// Its steps have no positions yet, since those run on from file to file.
    Fixture {
        phase: Phase,
        each_case: bool,
        steps: Vec<Step>,
    },
    Case(Arc<Case>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Setup,
    Teardown,
}

#[derive(Debug, Default)]
pub struct Fixture {
    pub setup: Vec<Step>,
    pub teardown: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// A glob, where it only declares.
    pub name: String,
    pub value: Option<String>,
    pub shared: bool,
    pub secret: bool,
}

#[derive(Debug)]
pub struct Driver {
    pub name: String,
    pub place: Place,
    pub program: DriverProgram,
    pub env: Vec<(String, Template)>,
    pub timeout: Option<Late<Duration>>,
    pub host: Option<Template>,
    pub codes: Vec<Code>,
}

#[derive(Debug)]
pub enum DriverProgram {
    Command(Vec<Template>),
    Python { script: Template, interpreter: Option<Template>, preload: Vec<String>, warm: bool },
}

#[derive(Clone, Debug)]
pub struct Code {
    pub value: Expect,
    pub means: Option<String>,
    pub verdict: Option<CodeVerdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeVerdict {
    Skipped,
    Error,
}

#[derive(Debug)]
pub struct Block {
    pub name: String,
    pub place: Place,
    pub parameters: Vec<Parameter>,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub default: Option<Template>,
}

#[derive(Debug)]
pub struct Host {
    pub name: String,
    pub place: Place,
    pub address: Template,
    pub user: Option<Template>,
    pub port: Option<Late<u16>>,
    pub options: Vec<Template>,
}

impl Host {
    /// The name of the commander's own machine, unless a `<host>` has it.
    pub const LOCAL: &str = "local";
}

/// A rule of the model that a schedule was generated from.
#[derive(Debug)]
pub struct ModelRule {
    pub model: String,
    pub id: String,
    pub place: Place,
    pub verifies: Vec<String>,
    pub reference: Option<String>,
}

#[derive(Debug)]
pub struct Case {
    pub id: String,
    pub place: Place,
    pub name: Option<Template>,
    pub description: Option<String>,
    pub verifies: Option<Template>,
    pub tags: Option<Template>,
    /// The ids of the model's rules that it fires.
    pub exercises: Vec<String>,
    pub needs: Vec<String>,
    pub uses: Vec<String>,
    pub condition: Option<Expression>,
    pub timeout: Option<Late<Duration>>,
    pub retries: u32,
    pub xfail: Option<Box<Xfail>>,
    pub data: Option<PathBuf>,
    /// In a case with a table, the names that it writes as `${name}`.
    pub mentioned: Vec<String>,
    pub host: Option<Template>,
    pub fixture: Fixture,
    pub steps: Vec<Step>,
    /// It stands for a `<monitor>` of the schedule, which is its one step.
    pub is_monitor: bool,
}

impl Variable {
    /// Whether it declares this name, outright or by its glob.
    pub fn covers(&self, name: &str) -> bool {
        self.name == name || glob::matches(self.name.as_bytes(), name.as_bytes())
    }
}

impl Fixture {
    pub fn parts(&self) -> [&[Step]; 2] {
        [&self.setup, &self.teardown]
    }
}

impl Case {
    pub fn monitors(&self) -> impl Iterator<Item = (&Step, &Monitor)> {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Monitor(monitor) => Some((step, &**monitor)),
            _ => None,
        })
    }

    /// Its set-up, body and teardown.
    pub fn parts(&self) -> [&[Step]; 3] {
        [&self.fixture.setup, &self.steps, &self.fixture.teardown]
    }
}
