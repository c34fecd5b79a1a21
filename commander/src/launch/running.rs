//! A step that runs as a process, here or on a host, and how its exit becomes its result.

use super::execution::{Completion, Execution, Fault};
use super::python_note;
use super::remote::RemoteProcess;
use super::request::{Program, Request};
use super::{python, shell};
use crate::process::{self, Ending, Recipients, RunningJob};
use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use variable_service::Secrets;

/// A shell gives 128 and the number of the signal.
const SIGNAL_STATUSES: RangeInclusive<i64> = 129..=192;

/// The kind of program, which decides how its exit is read.
pub(super) enum Kind {
    Command,
    Shell(shell::Script),
    Python { interpreter: OsString, secrets: Arc<Secrets> },
}

impl Kind {
    /// `script_path` is where bash reads the script, if the request is for one.
    pub fn of(request: &Request, script_path: &Path) -> Self {
        match &request.invocation.program {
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
    Local(Box<RunningJob>),
    Remote(RemoteProcess, IsResult),
}

/// A step that runs as a process. Dropping it ends its process tree.
pub struct RunningProcess {
    process: Process,
    kind: Kind,
}

impl RunningProcess {
    pub(super) fn local(job: RunningJob, kind: Kind) -> Self {
        Self { process: Process::Local(Box::new(job)), kind }
    }

    pub(super) fn on_host(process: RemoteProcess, is_result: IsResult, kind: Kind) -> Self {
        Self { process: Process::Remote(process, is_result), kind }
    }

    pub(super) fn is_python(&self) -> bool {
        matches!(self.kind, Kind::Python { .. })
    }

    /// Sends SIGINT to a process on this machine. On a host, that order travels with the driver's requests.
    pub(super) async fn interrupt(&mut self, recipients: Recipients) {
        if let Process::Local(job) = &mut self.process {
            job.interrupt(recipients).await;
        }
    }

    /// Whether a signal from outside has told a process on this machine to end.
    pub(super) async fn was_told_to_end(&mut self) -> bool {
        match &mut self.process {
            Process::Local(job) => job.was_told_to_end().await,
            Process::Remote(..) => false,
        }
    }

    /// Returns the processes that outlived the step, if any. Call it after `wait`.
    pub fn into_orphans(self) -> Option<OrphanProcesses> {
        let orphans = match self.process {
            Process::Local(job) => job.into_orphans().map(Box::new).map(Orphans::Local),
            Process::Remote(process, _) => process.has_orphans().then(|| Orphans::Remote(process)),
        };
        orphans.map(OrphanProcesses)
    }
}

impl Execution for RunningProcess {
    async fn wait(&mut self) -> Completion {
        let (mut exit, mut fault) = match &mut self.process {
            Process::Local(job) => (job.wait().await, None),
            Process::Remote(process, is_result) => {
                let mut exit = process.wait().await;
                if let Ending::Code(status) = exit.ending
                    && SIGNAL_STATUSES.contains(&status)
                    && !is_result(status)
                {
                    exit.ending = Ending::Signal(status as i32 - 128);
                }
                let is_lost = matches!(exit.ending, Ending::Broken(_)) && process.has_lost_connection();
                (exit, is_lost.then_some(Fault::ConnectionLost))
            }
        };
        let mut report = Default::default();
        match &mut self.kind {
            Kind::Command => {}
            Kind::Shell(script) => {
                if !matches!(exit.ending, Ending::Broken(_))
                    && let Some(why) = script.fault(&exit).await
                {
                    (exit.ending, fault) = (Ending::Broken(why), Some(Fault::BrokenScript));
                }
            }
            Kind::Python { interpreter, secrets } => {
                (exit.ending, report) = python_note::read(&exit.note, exit.ending, interpreter, secrets);
            }
        }
        Completion { fault, report, ..exit.into() }
    }

    fn terminate(&mut self) {
        match &mut self.process {
            Process::Local(job) => job.terminate(),
            Process::Remote(process, _) => process.terminate(false),
        }
    }

    fn kill(&mut self) {
        match &mut self.process {
            Process::Local(job) => job.kill(),
            Process::Remote(process, _) => process.terminate(true),
        }
    }
}

/// The processes that a step started and that outlived it. Dropping this ends them.
pub struct OrphanProcesses(Orphans);

enum Orphans {
    Local(Box<process::OrphanProcesses>),
    Remote(RemoteProcess),
}

impl OrphanProcesses {
    /// Sends SIGTERM, and SIGKILL after 5 s or at once. Names what was still alive, as "1234 sleep 100".
    pub async fn end(self, at_once: bool) -> Vec<String> {
        match self.0 {
            Orphans::Local(orphans) => orphans.end(at_once).await,
            Orphans::Remote(orphans) => orphans.end(at_once).await,
        }
    }

    /// Lets them live on after the commander.
    pub fn detach(self) {
        match self.0 {
            Orphans::Local(orphans) => orphans.detach(),
            Orphans::Remote(orphans) => orphans.detach(),
        }
    }
}
