//! The commands that run a Python driver, cold and warm.

use super::imports;
use super::kits::Kits;
use super::request::PythonMode;
use crate::process::{Command, ForkServer, Job, find_program, is_script};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Beginnings of the names of variables that take effect as a process starts or a C library loads, where
/// the warm interpreter cannot see them being read. A step that sets one gets an interpreter of its own.
const READ_AT_START: &[&str] = &[
    "ASDF_",
    "CONDA",
    "CUDA",
    "GCONV_",
    "GLIBC_",
    "HOME",
    "LANG",
    "LC_",
    "LD_",
    "LOCPATH",
    "MALLOC_",
    "MISE_",
    "MKL_",
    "NPY_",
    "OMP_",
    "OPENBLAS_",
    "OPENSSL_",
    "PATH",
    "PYENV",
    "PYTHON",
    "SSL_",
    "TZ",
    "VIRTUAL_ENV",
];
/// Variables that hold folders, which an interpreter takes as relative to the one in which it starts.
const SEARCH_PATHS: [&str; 4] = ["LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE"];
/// These differ from step to step, so no warm interpreter can be started with them.
const OF_ONE_STEP: [&str; 4] = ["COMMANDER_CASE", "COMMANDER_CASE_DIR", "COMMANDER_STEP", "COMMANDER_VARS"];
pub const DEFAULT: &str = "python3";

pub fn prepare_cold(
    job: &mut Job,
    kits: &Kits,
    interpreter: &OsStr,
    mode: PythonMode,
    script: &Path,
    args: Vec<OsString>,
) {
    job.command.arguments =
        vec![interpreter.into(), kits.python_starter().into(), mode.word().into(), script.into()];
    job.command.arguments.extend(args);
    job.note_variable = Some("COMMANDER_NOTE".into());
}

/// The fork server for this script. Scripts that open with the same imports share one. `None` if the
/// interpreter or the script is missing, which a cold start then reports.
pub fn server(cold: &Command, kits: &Kits, script: &Path, preload: &[String]) -> Option<ForkServer> {
    let interpreter = find_program(cold)?;
    let script = fs::canonicalize(Path::new(&cold.dir).join(script)).ok()?;
    let folder = if preload.is_empty() { Path::new("") } else { script.parent()? };
    let mut arguments =
        vec![interpreter.clone().into(), kits.python_starter().into(), "warm".into(), folder.into()];
    arguments.extend(imports::opening(&script).into_iter().map(OsString::from));
    arguments.extend(preload.iter().map(|name| format!("+{name}").into()));
    let is_read_at_start =
        |name: &OsStr| READ_AT_START.iter().any(|start| name.as_bytes().starts_with(start.as_bytes()));
    // What `preload` names may load C code, which reads any variable and any relative path unseen.
    let is_needed = |name: &OsStr| match preload {
        [] => is_read_at_start(name),
        _ => !OF_ONE_STEP.iter().any(|varying| name == *varying),
    };
    let env = cold.env.iter().filter(|(name, _)| is_needed(name)).cloned().collect();
    let has_relative_path = SEARCH_PATHS
        .iter()
        .filter_map(|name| cold.variable(name))
        .any(|list| std::env::split_paths(&list).any(|entry| entry.is_relative()));
    Some(ForkServer {
        command: Command { arguments, dir: cold.dir.clone(), env },
        // A version manager's wrapper script picks the real interpreter by the folder in which it is run.
        tied_to_dir: !preload.is_empty() || has_relative_path || is_script(&interpreter),
    })
}
