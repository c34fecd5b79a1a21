//! Starts a program in a new session, with the fewest system calls.
//!
//! `posix_spawn` would reset 64 signals and map a stack each time. A keeper has no signal handlers and
//! one thread, so it needs neither.

use super::lookup::find_program;
use super::messages::Command;
use super::{diagnosis, system};
use rustix::process::{Pid, WaitOptions};
use std::ffi::{CStr, CString, NulError, OsStr, OsString, c_char, c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::{env, io, ptr};

const STACK_BYTES: usize = 64 * 1024;

/// A command whose every string can be passed to a program.
pub struct CheckedCommand<'a> {
    command: &'a Command,
    pub dir: CString,
    pub arguments: Vec<CString>,
    /// `NAME=value`, each name once.
    pub env: Vec<CString>,
}

impl<'a> CheckedCommand<'a> {
    pub fn new(command: &'a Command) -> Result<Self, String> {
        let refusal = |what: &str| format!("{what} holds a NUL byte, which no program can be given");
        let mut env = Vec::with_capacity(command.env.len());
        for (index, (name, value)) in command.env.iter().enumerate() {
            if command.env[index + 1..].iter().all(|(later, _)| later != name) {
                let refuse = |_| refusal(&format!("the environment variable {}", name.display()));
                env.push(assignment(name, value).map_err(refuse)?);
            }
        }
        let arguments = command.arguments.iter().map(|argument| CString::new(argument.as_bytes()));
        Ok(Self {
            command,
            dir: CString::new(command.dir.as_bytes()).map_err(|_| refusal("the folder's name"))?,
            arguments: arguments.collect::<Result<_, _>>().map_err(|_| refusal("an argument"))?,
            env,
        })
    }
}

fn assignment(name: &OsStr, value: &OsStr) -> Result<CString, NulError> {
    // The room for the closing NUL is made with the rest, to save growing the string.
    let mut text = [name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat();
    text.pop();
    CString::new(text)
}

/// Starts programs, reusing one stack and one copy of the keeper's environment.
pub struct Spawner {
    own_env: Vec<(OsString, CString)>,
    stack: Box<[MaybeUninit<u128>]>,
}

impl Spawner {
    /// All signals must be blocked, and have their default actions, for as long as it is used.
    pub fn new() -> Self {
        let entry =
            |(name, value): (OsString, OsString)| assignment(&name, &value).ok().map(|text| (name, text));
        Self {
            own_env: env::vars_os().filter_map(entry).collect(),
            stack: Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()),
        }
    }

    /// `descriptors` become 0, 1, 2 and so on. None of them may have one of those numbers now.
    pub fn spawn(&mut self, checked: &CheckedCommand, descriptors: &[BorrowedFd]) -> Result<Pid, String> {
        let command = checked.command;
        let file = find_program(command).ok_or_else(|| diagnosis::not_on_path(command))?;
        let explain = |cause: io::Error| diagnosis::failed_start(command, &file, &cause);
        let is_inherited = |name: &OsString| command.env.iter().all(|(own, _)| own != name);
        let inherited = self.own_env.iter().filter(|(name, _)| is_inherited(name)).map(|(_, text)| text);
        let mut child = Child {
            file: &CString::new(file.as_os_str().as_bytes()).map_err(|cause| explain(cause.into()))?,
            dir: &checked.dir,
            arguments: &pointers(checked.arguments.iter(), checked.arguments.len()),
            env: &pointers(inherited.chain(&checked.env), self.own_env.len() + checked.env.len()),
            descriptors,
            error: 0,
        };
        let top_of_stack = self.stack.as_mut_ptr_range().end.cast();
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: this thread is suspended until the child has left our memory by `execve` or `_exit`, so
        // `child` and the stack, which is aligned to 16 bytes, are the child's alone and outlive its use.
        let pid = unsafe { libc::clone(become_program, top_of_stack, flags, (&raw mut child).cast()) };
        match (Pid::from_raw(pid.max(0)), child.error) {
            (Some(pid), 0) => Ok(pid),
            (Some(pid), error) => {
                system::reap(pid, WaitOptions::empty());
                Err(explain(io::Error::from_raw_os_error(error)))
            }
            (None, _) => Err(explain(io::Error::last_os_error())),
        }
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>, at_most: usize) -> Vec<*const c_char> {
    let mut pointers = Vec::with_capacity(at_most + 1);
    pointers.extend(strings.map(|string| string.as_ptr()));
    pointers.push(ptr::null());
    pointers
}

struct Child<'a> {
    file: &'a CStr,
    dir: &'a CStr,
    arguments: &'a [*const c_char],
    env: &'a [*const c_char],
    descriptors: &'a [BorrowedFd<'a>],
    error: c_int,
}

/// Runs in the parent's memory, so it must neither allocate nor unwind.
extern "C" fn become_program(child: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes a `Child` that nothing else uses meanwhile. Its lists end in null, its
    // strings in NUL, and zeroes are an empty signal set.
    unsafe {
        let child = &mut *child.cast::<Child>();
        let place = |(source, number): (&BorrowedFd, c_int)| libc::dup2(source.as_raw_fd(), number) >= 0;
        if libc::setsid() >= 0
            && child.descriptors.iter().zip(0..).all(place)
            && libc::chdir(child.dir.as_ptr()) == 0
            && libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut()) == 0
        {
            libc::execve(child.file.as_ptr(), child.arguments.as_ptr(), child.env.as_ptr());
        }
        child.error = *libc::__errno_location();
        libc::_exit(127)
    }
}
