//! Follows one job in a keeper, from its start until the last of its tree is gone.

use super::diagnosis;
use super::forker::MainProcess;
use super::messages::{self, Ending, Exit, Gone, Job, Order, Reply};
use super::output::{Pipe, Stream};
use super::state::KeeperState;
use super::system::{self, ChildNews};
use super::tree::{self, Process};
use rustix::process::{Pid, Signal};
use std::collections::HashSet;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

/// How often a tree that is being ended is searched for processes that are new.
const SEARCH_INTERVAL: Duration = Duration::from_millis(50);
/// A child's peak memory starts at its parent's, so a keeper that has held more output than this retires.
const KEPT_OUTPUT_LIMIT: u64 = 256 * 1024;
const CUT_SHORT: &str = "a signal from outside told its processes to end, so its result does not count";
const NAME_LIMIT: usize = 200;
const NAMES_LIMIT: usize = 100;

enum Phase {
    Running(MainProcess),
    Ended(Exit),
    Reported,
}

struct Stop {
    kill_at: Instant,
    /// Each gets one SIGTERM, and what it starts in order to clean up gets none.
    asked: HashSet<Pid>,
}

#[derive(PartialEq)]
enum Commander {
    Listening,
    /// It wants no more to do with the job, and may go.
    Detached,
    Gone,
}

pub struct Watch<'a> {
    state: &'a mut KeeperState,
    job: Job,
    stdout: Stream,
    stderr: Stream,
    phase: Phase,
    started: Instant,
    commander: Commander,
    stop: Option<Stop>,
    has_children: bool,
    /// The main process was already dead when the first order came.
    has_ended_unprompted: bool,
    /// Its fork servers have had the signal too, and are of no more use.
    was_told_to_end: bool,
    remarks: Vec<String>,
}

impl<'a> Watch<'a> {
    pub fn new(
        state: &'a mut KeeperState,
        mut job: Job,
        main: MainProcess,
        [stdout, stderr]: [Pipe; 2],
    ) -> Self {
        Self {
            state,
            stdout: Stream::new(
                stdout,
                std::mem::take(&mut job.stdout).into(),
                &job.secrets,
                job.keep_stdout,
            ),
            stderr: Stream::new(stderr, std::mem::take(&mut job.stderr).into(), &job.secrets, 0),
            job,
            phase: Phase::Running(main),
            started: Instant::now(),
            commander: Commander::Listening,
            stop: None,
            has_children: true,
            has_ended_unprompted: false,
            was_told_to_end: false,
            remarks: Vec::new(),
        }
    }

    /// Says whether the keeper is fit for another job.
    pub fn run(mut self) -> bool {
        loop {
            let tree_has_changed = self.wait();
            let is_stuck = self.stop.as_ref().is_some_and(|stop| stop.kill_at.elapsed() > tree::KILL_LIMIT);
            if is_stuck {
                self.remarks.push("some processes outlived SIGKILL".into());
                return self.finish(false);
            }
            if tree_has_changed && !matches!(self.phase, Phase::Running(_)) {
                if self.tree_is_gone() {
                    return self.finish(true);
                }
                if self.stop.is_none() && matches!(self.phase, Phase::Ended(_)) {
                    let exit = self.take_exit();
                    self.state.reply(&Reply { exit, gone: None });
                }
            }
        }
    }

    /// Deals with the next events, and says whether a process may have ended.
    fn wait(&mut self) -> bool {
        let has_order = self.commander == Commander::Listening && !self.state.commander.buffer().is_empty();
        let forker = self.main().and_then(|main| main.forker);
        let descriptors = [
            (self.commander == Commander::Listening).then(|| self.state.commander.get_ref().as_fd()),
            Some(self.state.child_signals.as_fd()),
            Some(self.stdout.pipe.reader.as_fd()),
            Some(self.stderr.pipe.reader.as_fd()),
            forker.and_then(|forker| self.state.forkers.socket(forker)),
        ];
        let limit =
            if has_order { Some(Duration::ZERO) } else { self.stop.as_ref().map(|_| SEARCH_INTERVAL) };
        let [order, child, stdout, stderr, forker_news] = system::readable(descriptors, limit);
        if stdout {
            self.stdout.pump();
        }
        if stderr {
            self.stderr.pump();
        }
        if order || has_order {
            self.has_ended_unprompted |=
                self.stop.is_none() && self.main().is_none_or(|main| tree::is_dead(main.pid));
            self.obey();
        }
        // Before reaping, since zombies lead to the groups of those that they left.
        self.signal_tree();
        if forker_news {
            self.hear_forker();
        }
        if child {
            self.reap();
        }
        child || forker_news
    }

    fn main(&self) -> Option<MainProcess> {
        if let Phase::Running(main) = self.phase { Some(main) } else { None }
    }

    fn obey(&mut self) {
        match messages::read(&mut self.state.commander) {
            Ok(Order::Terminate) => self.stop_after(self.job.grace),
            Ok(Order::Kill) => self.stop_after(Duration::ZERO),
            Ok(Order::Detach) => {
                self.commander = Commander::Detached;
                self.state.lease = None;
                self.state.forkers.dismiss_all();
            }
            Ok(Order::AddSecrets(_) | Order::Start(..)) | Err(_) => {
                self.commander = Commander::Gone;
                self.stop_after(self.job.grace);
            }
        }
    }

    fn stop_after(&mut self, grace: Duration) {
        let kill_at = Instant::now() + grace;
        if self.stop.is_none() && matches!(self.phase, Phase::Reported) {
            self.remarks = self.names();
        }
        let stop = self.stop.get_or_insert_with(|| Stop { kill_at, asked: HashSet::new() });
        stop.kill_at = stop.kill_at.min(kill_at);
    }

    /// The processes from which all that is left of the job descends.
    fn roots(&self) -> impl Iterator<Item = Process> + use<> {
        let forked = self.main().and_then(|main| Process::child_of(main.forker?, main.pid));
        forked.into_iter().chain(tree::open_own(tree::own_children(&self.state.forkers.pids())))
    }

    fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut name = |process: &Process| {
            if let Some(line) = process.command_line() {
                names.push(format!(
                    "{} {:.NAME_LIMIT$}",
                    process.pid.as_raw_pid(),
                    self.job.secrets.mask_text(&line)
                ));
            }
        };
        self.roots().for_each(|root| root.walk(&mut name));
        if names.len() > NAMES_LIMIT {
            let others = names.drain(NAMES_LIMIT..).count();
            names.push(format!("and {others} more"));
        }
        names
    }

    fn signal_tree(&mut self) {
        let Some(mut stop) = self.stop.take() else { return };
        for root in self.roots() {
            if Instant::now() >= stop.kill_at {
                root.kill_tree();
            } else if !stop.asked.contains(&root.pid) {
                root.walk(&mut |process| {
                    if stop.asked.insert(process.pid) {
                        process.signal(Signal::TERM);
                        process.signal(Signal::CONT);
                    }
                });
            }
        }
        self.stop = Some(stop);
    }

    fn hear_forker(&mut self) {
        if let Some(MainProcess { pid, forker: Some(forker) }) = self.main()
            && let Some(exit) = self.state.forkers.exit_of(forker, pid)
        {
            self.note_exit(exit);
        }
    }

    fn note_exit(&mut self, exit: Exit) {
        self.phase = Phase::Ended(Exit { lasted: Some(self.started.elapsed()), ..exit });
    }

    fn reap(&mut self) {
        let _ = rustix::io::read(&self.state.child_signals, &mut [0; size_of::<libc::signalfd_siginfo>()]);
        self.has_children = loop {
            match system::child_news() {
                ChildNews::Ended(pid, exit) => self.note_end(pid, exit),
                ChildNews::Stopped(pid) => self.state.forkers.resume(pid),
                ChildNews::AllRunning => break true,
                ChildNews::NoChildren => break false,
            }
        };
    }

    fn note_end(&mut self, pid: Pid, exit: Exit) {
        if self.main().is_some_and(|main| main.pid == pid) {
            self.note_exit(exit);
        } else if self.main().is_some_and(|main| main.forker == Some(pid)) {
            self.hear_forker();
            // Its child is ours now, unless it was reaped and its result went with the server.
            if let Some(main) = self.main() {
                self.phase = match tree::own_children(&[]).contains(&main.pid) {
                    true => Phase::Running(MainProcess { forker: None, ..main }),
                    false => Phase::Ended(
                        Ending::Broken("the warm interpreter died with the result".into()).into(),
                    ),
                };
            }
        }
        self.state.forkers.forget(pid);
    }

    fn tree_is_gone(&self) -> bool {
        let residents = self.state.forkers.pids();
        if residents.is_empty() { !self.has_children } else { tree::own_children(&residents).is_empty() }
    }

    /// Drains the pipes, and gives the job's exit if that has not been reported yet.
    fn take_exit(&mut self) -> Option<Exit> {
        self.stdout.drain();
        self.stderr.drain();
        let mut exit = match std::mem::replace(&mut self.phase, Phase::Reported) {
            Phase::Running(_) => Ending::Broken("the process outlived SIGKILL".into()).into(),
            Phase::Ended(exit) => exit,
            Phase::Reported => return None,
        };
        if exit.ending == Ending::Code(127)
            && let Some(cause) = diagnosis::failed_env_line(&self.job.command)
        {
            exit.ending = Ending::Broken(cause);
        }
        let was_unprompted = self.stop.is_none() || self.has_ended_unprompted;
        // Slurm and systemd signal every process of a job, and a driver may answer by ending with 0.
        if was_unprompted && matches!(exit.ending, Ending::Code(_)) && system::take_requests_to_end() {
            (exit.ending, self.was_told_to_end) = (Ending::Broken(CUT_SHORT.into()), true);
        }
        Some(Exit {
            was_unprompted,
            stdout_bytes: self.stdout.log.bytes,
            stderr_bytes: self.stderr.log.bytes,
            kept_stdout: self.stdout.log.kept.take(),
            log_error: self.log_error(),
            note: if self.job.note_variable.is_some() { self.state.take_note() } else { Vec::new() },
            ..exit
        })
    }

    fn log_error(&self) -> Option<String> {
        self.stdout.log.error.as_ref().or(self.stderr.log.error.as_ref()).cloned()
    }

    fn finish(mut self, tree_is_gone: bool) -> bool {
        let exit = self.take_exit();
        if exit.is_none() {
            self.remarks.extend(self.log_error());
            // What the job left running may have added to the note, which the next job must find empty.
            self.state.take_note();
        }
        let has_grown = self.stdout.log.bytes.min(self.job.keep_stdout as u64) > KEPT_OUTPUT_LIMIT;
        let keeper_is_reusable =
            tree_is_gone && !has_grown && !self.was_told_to_end && self.commander == Commander::Listening;
        self.state.reply(&Reply { exit, gone: Some(Gone { remarks: self.remarks, keeper_is_reusable }) });
        keeper_is_reusable
    }
}
