//! Turns a request into a running step.

use super::kits::Kits;
use super::python;
use super::remote::{Berth, Hosts};
use super::request::{Program, Request};
use super::running::{Kind, Running};
use super::shell::{SCRIPT_PATH, SHELL, SHELL_PREFIX};
use crate::process::{self, Command, Job, Pool};
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

/// Inherited, these would turn checks off unseen: Python's `assert`, or with `noexec` a whole bash script.
/// A step that wants one has it in its `env`.
const NOT_INHERITED: [&str; 3] = ["BASHOPTS", "PYTHONOPTIMIZE", "SHELLOPTS"];
/// An exported function of one of these names would decide scripts' checks. Others, such as `module`, are kept.
const JUDGING_BUILTINS: [&str; 8] = ["[", "exit", "false", "return", "set", "source", "test", "true"];

pub struct Launcher {
    pub hosts: Hosts,
    pool: Pool,
    kits: Kits,
    own_path: PathBuf,
    lease: Option<PathBuf>,
}

impl Launcher {
    /// Forks the first keeper, so it must be called before any thread is started or much is loaded.
    pub fn new() -> io::Result<Self> {
        NOT_INHERITED.into_iter().for_each(process::remove_from_environment);
        for name in JUDGING_BUILTINS {
            process::remove_from_environment(&format!("BASH_FUNC_{name}%%"));
        }
        let pool = Pool::new()?;
        Ok(Self {
            hosts: Hosts::new(pool.clone()),
            pool,
            kits: Kits::unpack()?,
            own_path: std::env::current_exe()?,
            lease: None,
        })
    }

    /// Keeps this file locked for as long as any step lives, which can be longer than the commander does.
    pub fn lease(&mut self, path: PathBuf) {
        self.hosts.lease(&path);
        self.lease = Some(path);
    }

    /// May return before the process exists; a failed start then comes from `wait` as `Ending::Broken`.
    pub async fn start(&self, request: Request) -> Result<Running, String> {
        self.kits.restore().map_err(|cause| cause.to_string())?;
        let kind = Kind::of(&request, SCRIPT_PATH.as_ref());
        let mut job = Job {
            command: self.surroundings(request.dir, request.env),
            fork_server: None,
            note_variable: None,
            stdout: request.stdout.into(),
            stderr: request.stderr.into(),
            keep_stdout: request.keep_stdout,
            lease: self.lease.clone().map(Into::into),
            grace: Job::USUAL_GRACE,
            secrets: request.secrets.clone(),
        };
        let mut script_text = None;
        match request.program {
            Program::Command(arguments) => job.command.arguments = arguments,
            Program::Shell(script) => {
                // A file, because an argument is limited in size and standard input is the step's.
                job.command.arguments = SHELL.into_iter().chain([SCRIPT_PATH]).map(OsString::from).collect();
                job.note_variable = Some("COMMANDER_NOTE".into());
                script_text = Some([SHELL_PREFIX, &script].concat().into_bytes());
            }
            Program::Python { script, args, interpreter, preload, warm } => {
                let interpreter = interpreter.unwrap_or_else(|| python::DEFAULT.into());
                python::prepare_cold(&mut job, &self.kits, &interpreter, &script, args);
                job.fork_server =
                    warm.then(|| python::server(&job.command, &self.kits, &script, &preload)).flatten();
            }
        }
        let process =
            process::Running::start(&self.pool, job, request.stdin.as_deref(), script_text.as_deref())?;
        Ok(Running::here(process, kind))
    }

    fn surroundings(&self, dir: PathBuf, own_env: Vec<(OsString, OsString)>) -> Command {
        let mut env = Vec::with_capacity(own_env.len() + 4);
        env.push(("COMMANDER".into(), self.own_path.clone().into()));
        env.push(("COMMANDER_SHELL_KIT".into(), self.kits.shell().into()));
        env.push(("PWD".into(), dir.clone().into()));
        env.extend(own_env);
        let mut command = Command { arguments: Vec::new(), dir: dir.into(), env };
        let python_path = self.kits.python_path(command.variable("PYTHONPATH"));
        command.env.push(("PYTHONPATH".into(), python_path));
        command
    }

    /// Waits until connections and every tree that was dropped are gone. Idle keepers are only told to end.
    pub async fn shut_down(&self) {
        self.hosts.shut_down().await;
        self.pool.shut_down();
    }

    /// After `shut_down`: waits until the keepers and their warm interpreters are gone too.
    pub fn wait_for_keepers(&self) {
        self.pool.wait_for_dismissed();
    }
}

/// As `Launcher::start`, on a host. `is_result` picks the statuses from 129 to 192 that are no signals.
pub fn start_remote(
    berth: Berth,
    request: &Request,
    detach: bool,
    is_result: impl Fn(i64) -> bool + 'static,
) -> Result<Running, String> {
    let kind = Kind::of(request, &berth.file("sh"));
    Ok(Running::on_host(berth.start(request, detach)?, Box::new(is_result), kind))
}

/// Whether any step still lives of a launcher that was given this [`Launcher::lease`].
pub fn is_leased(path: &std::path::Path) -> bool {
    std::fs::File::open(path)
        .is_ok_and(|lease| matches!(lease.try_lock(), Err(std::fs::TryLockError::WouldBlock)))
}
