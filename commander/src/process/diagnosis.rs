//! Says why a program could not be started, where the system's own error would mislead.

use super::lookup::find_program;
use super::messages::Command;
use rustix::fs::Access;
use rustix::io::Errno;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// As much of a script as the kernel reads to find its interpreter.
const FIRST_LINE_LIMIT: u64 = 256;

pub fn not_on_path(command: &Command) -> String {
    let Some(name) = command.arguments.first().filter(|name| !name.is_empty()) else {
        return "the command is empty, so there is no program to start".into();
    };
    let shown = name.display();
    match Path::new(&command.dir).join(name).is_file() {
        true => {
            format!("the program {shown} was not found on PATH; write ./{shown} for the file of that name")
        }
        false => format!("the program {shown} was not found on PATH"),
    }
}

pub fn unusable_folder(command: &Command) -> Option<String> {
    let dir = Path::new(&command.dir);
    let cause = match rustix::fs::access(dir.join("."), Access::EXEC_OK).err()? {
        Errno::NOENT => "it does not exist".into(),
        Errno::NOTDIR => "it is not a folder".into(),
        other => io::Error::from(other).to_string(),
    };
    Some(format!("cannot run in the folder {}: {cause}", dir.display()))
}

pub fn failed_start(command: &Command, file: &Path, cause: &io::Error) -> String {
    unusable_folder(command)
        .unwrap_or_else(|| format!("cannot start {}: {}", file.display(), cause_of_failure(file, cause)))
}

fn cause_of_failure(file: &Path, cause: &io::Error) -> String {
    let start = start_of(file);
    let is_executable = rustix::fs::access(file, Access::EXEC_OK).is_ok();
    match (Errno::from_io_error(cause), interpreter(&start)) {
        (Some(Errno::NOENT), _) if !file.exists() => "the program was not found".into(),
        (Some(Errno::NOENT), Some(name)) if name.as_bytes().ends_with(b"\r") => CRLF.into(),
        (Some(Errno::NOENT), Some(name)) => format!("its interpreter {} was not found", name.display()),
        (Some(Errno::NOENT), None) => "the loader that it was linked for is not on this machine".into(),
        (Some(Errno::ACCESS), _) if file.is_dir() => "it is a folder".into(),
        (Some(Errno::ACCESS), _) if file.exists() && !is_executable => {
            "it is not executable; try chmod +x".into()
        }
        (Some(Errno::ACCESS), Some(name)) => format!("its interpreter {} is not executable", name.display()),
        (Some(Errno::NOEXEC), _) if start.starts_with("\u{feff}#!".as_bytes()) => {
            "a byte-order mark stands before its #! line; save it without one".into()
        }
        (Some(Errno::NOEXEC), _) => {
            "it is not a program for this machine, nor a script with a #! line".into()
        }
        (Some(Errno::TOOBIG), _) => {
            "its arguments or environment are too long (128 KiB each at most); use stdin or a file".into()
        }
        _ => cause.to_string(),
    }
}

const CRLF: &str = "it has Windows line ends (CRLF), which spoil its #! line; save it with LF";

/// Whether the file opens with a `#!` line.
pub fn is_script(file: &Path) -> bool {
    first_line(&start_of(file)).is_some()
}

fn start_of(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if file.is_file() {
        let _ = File::open(file).and_then(|file| file.take(FIRST_LINE_LIMIT).read_to_end(&mut start));
    }
    start
}

fn interpreter(start: &[u8]) -> Option<&OsStr> {
    first_line(start)?
        .split(|byte| b" \t".contains(byte))
        .find(|word| !word.is_empty())
        .map(OsStr::from_bytes)
}

fn first_line(start: &[u8]) -> Option<&[u8]> {
    start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()
}

/// `#!/usr/bin/env x` starts well even when `x` cannot, and then ends with 127 as if it were a result.
pub fn failed_env_line(command: &Command) -> Option<String> {
    let file = find_program(command)?;
    let start = start_of(&file);
    let env = interpreter(&start).filter(|name| name.as_bytes().ends_with(b"/env"))?;
    let line = first_line(&start)?;
    let name = OsStr::from_bytes(line.trim_ascii().get(env.len()..)?.trim_ascii());
    let wanted = Command { arguments: vec![name.into()], ..command.clone() };
    let cause = match name.as_bytes().first()? {
        b'-' => return None,
        _ if line.ends_with(b"\r") => CRLF.into(),
        _ if find_program(&wanted).is_some() => return None,
        _ => format!("its interpreter {} was not found on PATH", name.display()),
    };
    Some(format!("cannot start {}: {cause}", file.display()))
}
