//! The hidden mode of this binary in which it starts jobs for the commander, one at a time.

use super::messages::{Reply, TreeEnded};
use super::output::Pipe;
use super::state::KeeperState;
use super::supervisor::Supervisor;
use super::{system, tree};
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::stdio;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};

/// Its `argv[0]`. It lacks the word "commander", so that killing the commander by name spares keepers.
const NAME: &CStr = c"step-keeper";

/// Must be the first thing that `main` does. `None` means that this process is not a keeper.
pub fn serve_if_keeper() -> Option<ExitCode> {
    let is_keeper = std::env::args_os().next()?.as_bytes() == NAME.to_bytes();
    is_keeper.then(|| if start().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Starts a keeper as a new process of this program, with the socket on which it takes orders.
pub fn spawn(socket: UnixStream) -> io::Result<Pid> {
    // This path still leads to our own program after an upgrade has replaced the file.
    let keeper = Command::new("/proc/self/exe")
        .arg0(OsStr::from_bytes(NAME.to_bytes()))
        .process_group(0)
        .stdin(OwnedFd::from(socket))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(Pid::from_child(&keeper))
}

/// As `spawn`, without the cost of loading the program again. This process must have one thread, and
/// must still be small, since a job's peak memory starts at its keeper's.
pub fn fork(socket: UnixStream) -> io::Result<Pid> {
    if let Some(keeper) = system::fork()? {
        return Ok(keeper);
    }
    let served = leave_the_terminal(socket).and_then(|()| start());
    std::process::exit(served.is_err().into())
}

/// Takes on the group and the streams that `spawn` would have given.
fn leave_the_terminal(socket: UnixStream) -> io::Result<()> {
    process::setpgid(None, None)?;
    let nowhere = File::options().write(true).open("/dev/null")?;
    stdio::dup2_stdin(socket)?;
    stdio::dup2_stdout(&nowhere)?;
    Ok(stdio::dup2_stderr(nowhere)?)
}

/// Splits in two, so that there is someone to end the tree even if the keeper itself is killed.
fn start() -> io::Result<()> {
    system::block_and_reset_signals();
    system::close_inherited_descriptors();
    system::rename_process(NAME);
    process::set_child_subreaper(Some(process::getpid()))?;
    let served = match system::fork()? {
        Some(keeper) => guard(keeper),
        None => {
            process::setsid()?;
            process::set_child_subreaper(Some(process::getpid()))?;
            serve(KeeperState::new()?)
        }
    };
    tree::sweep_all();
    served
}

fn guard(keeper: Pid) -> io::Result<()> {
    while process::waitpid(Some(keeper), WaitOptions::UNTRACED)?.is_some_and(|(_, status)| status.stopped()) {
        process::kill_process(keeper, Signal::CONT)?;
    }
    Ok(())
}

fn serve(mut state: KeeperState) -> io::Result<()> {
    loop {
        // Made while the commander is still busy with the last result.
        let pipes = [Pipe::new()?, Pipe::new()?];
        let Some((mut job, inputs)) = state.next_job() else { return Ok(()) };
        // A signal that came before this job must not count against it, but has reached the waiting spares.
        if system::take_requests_to_end() {
            state.fork_servers.dismiss_all();
            tree::sweep(&[]);
        }
        match state.start_job(&mut job, &inputs, &pipes)? {
            Ok(main) => {
                if !Supervisor::new(&mut state, *job, main, pipes).run() {
                    return Ok(());
                }
            }
            Err(ending) => {
                let gone = TreeEnded { remarks: Vec::new(), keeper_is_reusable: true };
                state.reply(&Reply { exit: Some(ending.into()), gone: Some(gone), ..Reply::default() });
            }
        }
    }
}
