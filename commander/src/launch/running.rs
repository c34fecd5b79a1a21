//! A step that has started, here or on a host, and what its exit status means.

use super::python_note::{self, DriverReport};
use super::request::{Program, Request};
use super::{python, remote, shell};
use crate::process::{self, Ending, Exit};
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use variable_service::Secrets;

/// A shell gives 128 and the number of the signal.
const SIGNAL_STATUSES: RangeInclusive<i64> = 129..=192;

pub(super) enum Kind {
    Command,
    Shell(shell::Script),
    Python { interpreter: OsString, secrets: Arc<Secrets> },
}

impl Kind {
    /// `script_path` is where bash reads the script, if the request is for one.
    pub fn of(request: &Request, script_path: &Path) -> Self {
        match &request.program {
            Program::Command(_) => Self::Command,
            Program::Shell(script) => Self::Shell(shell::Script::new(script, script_path, request)),
            Program::Python { interpreter, .. } => Self::Python {
                interpreter: interpreter.clone().unwrap_or_else(|| python::DEFAULT.into()),
                secrets: request.secrets.clone(),
            },
        }
    }
}

type IsResult = Box<dyn Fn(i64) -> bool>;

enum Process {
    Here(Box<process::Running>),
    OnHost(remote::Running, IsResult),
}

/// Dropping it ends its tree.
pub struct Running {
    process: Process,
    kind: Kind,
    report: DriverReport,
    is_broken_script: bool,
}

impl Running {
    pub(super) fn here(process: process::Running, kind: Kind) -> Self {
        Self {
            process: Process::Here(Box::new(process)),
            kind,
            report: DriverReport::default(),
            is_broken_script: false,
        }
    }

    pub(super) fn on_host(process: remote::Running, is_result: IsResult, kind: Kind) -> Self {
        Self {
            process: Process::OnHost(process, is_result),
            kind,
            report: DriverReport::default(),
            is_broken_script: false,
        }
    }

    /// Waits until the step's own process has ended and all that it wrote is in the logs; after
    /// `terminate` or `kill`, until the whole tree is gone. Cancel-safe, and may be called again.
    pub async fn wait(&mut self) -> Exit {
        let exit = match &mut self.process {
            Process::Here(process) => process.wait().await,
            Process::OnHost(process, is_result) => {
                let exit = process.wait().await;
                match exit.ending {
                    Ending::Code(status) if SIGNAL_STATUSES.contains(&status) && !is_result(status) => {
                        Exit { ending: Ending::Signal(status as i32 - 128), ..exit }
                    }
                    _ => exit,
                }
            }
        };
        if let Kind::Shell(script) = &mut self.kind
            && !matches!(exit.ending, Ending::Broken(_))
            && let Some(fault) = script.fault(&exit).await
        {
            self.is_broken_script = true;
            return Exit { ending: Ending::Broken(fault), ..exit };
        }
        let Kind::Python { interpreter, secrets } = &self.kind else { return exit };
        let ending;
        (ending, self.report) = python_note::read(&exit.note, exit.ending, interpreter, secrets);
        Exit { ending, ..exit }
    }

    /// After `wait`: what a Python driver has told beside its result.
    pub fn report(&self) -> &DriverReport {
        &self.report
    }

    /// After `wait`: whether it is a `<shell>` script that was found to be broken, however it ended.
    pub fn is_broken_script(&self) -> bool {
        self.is_broken_script
    }

    /// Sends SIGTERM to the whole tree, and SIGKILL after 5 s.
    pub fn terminate(&mut self) {
        match &mut self.process {
            Process::Here(process) => process.terminate(),
            Process::OnHost(process, _) => process.terminate(false),
        }
    }

    /// Sends SIGKILL to the whole tree.
    pub fn kill(&mut self) {
        match &mut self.process {
            Process::Here(process) => process.kill(),
            Process::OnHost(process, _) => process.terminate(true),
        }
    }

    /// After `wait`: whatever the step started that outlived it.
    pub fn into_leftovers(self) -> Option<Leftovers> {
        match self.process {
            Process::Here(process) => process.into_leftovers().map(Box::new).map(Leftovers::Here),
            Process::OnHost(process, _) => process.has_leftovers().then(|| Leftovers::OnHost(process)),
        }
    }
}

/// Dropping it ends them.
pub enum Leftovers {
    Here(Box<process::Leftovers>),
    OnHost(remote::Running),
}

impl Leftovers {
    /// Sends SIGTERM, and SIGKILL after 5 s or at once. Names what was still alive, as "1234 sleep 100".
    pub async fn end(self, at_once: bool) -> Vec<String> {
        match self {
            Self::Here(leftovers) => leftovers.end(at_once).await,
            Self::OnHost(leftovers) => leftovers.end(at_once).await,
        }
    }

    /// Lets them live on after the commander.
    pub fn detach(self) {
        match self {
            Self::Here(leftovers) => leftovers.detach(),
            Self::OnHost(leftovers) => leftovers.detach(),
        }
    }
}
