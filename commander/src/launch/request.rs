//! What the engine asks to have started.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use variable_service::Secrets;

pub struct Request {
    pub program: Program,
    pub dir: PathBuf,
    /// On top of the commander's own. `COMMANDER`, `PWD` and the kits' paths are added.
    pub env: Vec<(OsString, OsString)>,
    pub stdin: Option<Vec<u8>>,
    /// Log files, each made, with its folder, only when its first byte comes.
    pub stdout: PathBuf,
    pub stderr: PathBuf,
    /// Standard output is returned, unmasked, if it is no longer than this. 0 asks for none.
    pub keep_stdout: usize,
    /// Masked in the logs.
    pub secrets: Arc<Secrets>,
}

pub enum Program {
    Command(Vec<OsString>),
    Shell(String),
    Python {
        script: PathBuf,
        args: Vec<OsString>,
        interpreter: Option<OsString>,
        preload: Vec<String>,
        warm: bool,
    },
}
