//! Finds and signals the descendants of this process, and never anything else.
//!
//! A process is held by its open folder in `/proc`, which names that one process even after its id has
//! been given to another. It is signalled through that folder, once its parent is seen to be one of ours.

use super::system::{self, ChildEvent};
use rustix::fs::{Dir, Mode, OFlags};
use rustix::process::{self, Pid, Signal};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::thread;
use std::time::{Duration, Instant};

/// How long SIGKILL is given. Only a process stuck in the kernel, or another user's, outlasts it.
pub const KILL_LIMIT: Duration = Duration::from_secs(3);
/// Deeper processes are reached when their ancestors have ended.
const DEPTH_LIMIT: usize = 200;
const OWN_CHILDREN: &str = "/proc/thread-self/children";
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

/// A descendant of this process, held by its open folder in `/proc`.
pub struct Process {
    pub pid: Pid,
    folder: OwnedFd,
}

struct Status {
    is_zombie: bool,
    parent: Pid,
    group: Pid,
}

impl Process {
    /// Opens the process if it is a child of `parent`, which must be this process or one that cannot have
    /// been reaped.
    pub fn child_of(parent: Pid, pid: Pid) -> Option<Self> {
        let folder = rustix::fs::open(format!("/proc/{}", pid.as_raw_pid()), FOLDER, Mode::empty()).ok()?;
        let child = Self { pid, folder };
        let seen = child.status()?.parent;
        (seen == parent || seen == process::getpid()).then_some(child)
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        let file = rustix::fs::openat(&self.folder, name, OFlags::CLOEXEC, Mode::empty()).ok()?;
        let mut content = Vec::with_capacity(512);
        File::from(file).read_to_end(&mut content).ok()?;
        Some(content)
    }

    fn status(&self) -> Option<Status> {
        let line = self.read("stat")?;
        // The program's name, in brackets, may itself hold anything.
        let mut fields = str::from_utf8(line.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
        Some(Status {
            is_zombie: fields.next()? == "Z",
            parent: parse_pid(fields.next()?)?,
            group: parse_pid(fields.next()?)?,
        })
    }

    fn children(&self) -> Vec<Pid> {
        let threads = rustix::fs::openat(&self.folder, "task", FOLDER, Mode::empty()).and_then(Dir::new);
        let lists = threads.into_iter().flatten().map_while(Result::ok).filter_map(|thread| {
            let id = parse_pid(thread.file_name().to_str().ok()?)?;
            self.read(&format!("task/{}/children", id.as_raw_pid()))
        });
        lists.flat_map(|list| parse_pids(&list)).collect()
    }

    /// Its arguments, or `None` if it has ended.
    pub fn command_line(&self) -> Option<String> {
        let arguments = self.read("cmdline").filter(|arguments| !arguments.is_empty());
        let bytes =
            arguments.or_else(|| self.status().filter(|status| !status.is_zombie).and(self.read("comm")))?;
        Some(String::from_utf8_lossy(&bytes).replace('\0', " ").trim_end().into())
    }

    pub fn signal(&self, signal: Signal) {
        // It may have ended meanwhile, or have become another user's.
        let _ = process::pidfd_send_signal(&self.folder, signal);
    }

    /// Visits this process and its descendants, parents first.
    pub fn walk(&self, visit: &mut impl FnMut(&Process)) {
        self.walk_to_depth(DEPTH_LIMIT, visit);
    }

    fn walk_to_depth(&self, depth: usize, visit: &mut impl FnMut(&Process)) {
        // Listed first, because a process that is ended by the visit has no children afterwards.
        let children = if depth > 0 { self.children() } else { Vec::new() };
        visit(self);
        for pid in children {
            // Checked afterwards: while this one is still there, its id is nobody else's.
            let child = Self::child_of(self.pid, pid).filter(|_| self.status().is_some());
            if let Some(child) = child.or_else(|| Self::child_of(process::getpid(), pid)) {
                child.walk_to_depth(depth - 1, visit);
            }
        }
    }

    pub fn kill_tree(&self) {
        // A process that forks and exits in a loop outruns any search, but not a signal to its group.
        // A zombie that only we can reap keeps its group's id from being reused, and the group, being in
        // a session that was made for a job, holds only our descendants.
        if let Some(Status { is_zombie: true, parent, group }) = self.status()
            && parent == process::getpid()
            && group != process::getpgrp()
        {
            let _ = process::kill_process_group(group, Signal::KILL);
        }
        self.walk(&mut |process| process.signal(Signal::KILL));
    }
}

/// Whether the process has ended. A zombie has.
pub fn is_dead(pid: Pid) -> bool {
    match process::pidfd_open(pid, process::PidfdFlags::empty()) {
        Ok(handle) => {
            system::readable([Some(std::os::fd::AsFd::as_fd(&handle))], Some(Duration::ZERO)) == [true]
        }
        Err(cause) => cause == rustix::io::Errno::SRCH,
    }
}

pub fn parse_pid(text: &str) -> Option<Pid> {
    text.parse().ok().filter(|&number| number > 0).and_then(Pid::from_raw)
}

fn parse_pids(list: &[u8]) -> Vec<Pid> {
    String::from_utf8_lossy(list).split_whitespace().filter_map(parse_pid).collect()
}

/// Without these lists every tree would seem empty, and a step that was to be ended would run on.
pub fn require_lists_of_children() -> io::Result<()> {
    fs::read(OWN_CHILDREN).map(drop).map_err(|cause| {
        let needs = "ending a step's processes needs /proc, and a kernel built with CONFIG_PROC_CHILDREN";
        io::Error::new(cause.kind(), format!("{needs}, but {OWN_CHILDREN} cannot be read: {cause}"))
    })
}

/// This process's children but those to be spared, newest first.
pub fn own_children(spared: &[Pid]) -> Vec<Pid> {
    let list = fs::read(OWN_CHILDREN).unwrap_or_default();
    parse_pids(&list).into_iter().rev().filter(|pid| !spared.contains(pid)).collect()
}

pub fn open_own(children: Vec<Pid>) -> impl Iterator<Item = Process> {
    children.into_iter().filter_map(|pid| Process::child_of(process::getpid(), pid))
}

/// Kills and reaps every descendant but the children to be spared, and theirs.
pub fn sweep(spared: &[Pid]) {
    let deadline = Instant::now() + KILL_LIMIT;
    loop {
        let children = own_children(spared);
        if children.is_empty() || Instant::now() > deadline {
            return;
        }
        open_own(children.clone()).for_each(|child| child.kill_tree());
        thread::sleep(Duration::from_micros(500));
        for child in children {
            system::reap(child, process::WaitOptions::NOHANG);
        }
    }
}

/// Ends whatever is left below this process, before it exits.
pub fn sweep_all() {
    if !matches!(system::next_child_event(), ChildEvent::NoChildren) {
        sweep(&[]);
    }
}
