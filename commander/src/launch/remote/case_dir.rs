//! An attempt's case folder on a host.

use super::archive::relative;
use super::master::private_folder;
use super::mirror::Mirror;
use super::run_dir::RemoteRunDir;
use crate::input::junit::Location;
use futures_util::future::join_all;
use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tempfile::TempDir;
use tokio::sync::Mutex;

/// Why files could not be fetched from the place where a step ran.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("{0}")]
    ConnectionLost(String),
    #[error("{0}")]
    Failed(String),
    #[error("the run was cut short before its files were brought back from its host")]
    Abandoned,
}

impl FetchError {
    fn on(run_dir: &RemoteRunDir, message: String) -> Self {
        if run_dir.connection.is_lost() { Self::ConnectionLost(message) } else { Self::Failed(message) }
    }
}

/// The copies of one attempt's case folder, one for each host that it has used.
#[derive(Default)]
pub struct RemoteCaseDirs(RefCell<Vec<Rc<RemoteCaseDir>>>);

/// The copy of one attempt's case folder on a host.
pub struct RemoteCaseDir {
    pub(super) run_dir: Rc<RemoteRunDir>,
    here: PathBuf,
    pub(super) there: PathBuf,
    mirror: Mutex<Mirror>,
    /// The number of steps that have processes there now.
    running_steps: Cell<usize>,
    /// Counts the steps that have ended and may have changed the folder.
    changes: Cell<u64>,
    changes_seen: Cell<u64>,
    /// Once it has held files, even an empty folder must be fetched, since they were removed.
    has_held_files: Cell<bool>,
    /// The latest try to bring its files back failed.
    is_incomplete: Cell<bool>,
}

/// A local copy of the JUnit files that a step is to write on a host.
pub struct FetchedResults {
    run_dir: Rc<RemoteRunDir>,
    mirror: Mirror,
    /// The folder here that stands for the host's `/`.
    root: PathBuf,
    /// The step's `results` and its case folder, each below `root`.
    pub copy: PathBuf,
    pub case_folder: PathBuf,
    /// The results as messages name them: `host:path`.
    shown: String,
    _folder: TempDir,
}

impl RemoteCaseDirs {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub(super) fn at(&self, run_dir: &Rc<RemoteRunDir>, case_folder: &Path) -> Rc<RemoteCaseDir> {
        let mut case_dirs = self.0.borrow_mut();
        case_dirs.iter().find(|case_dir| Rc::ptr_eq(&case_dir.run_dir, run_dir)).cloned().unwrap_or_else(
            || {
                let case_dir = Rc::new(RemoteCaseDir::new(run_dir.clone(), case_folder));
                case_dirs.push(case_dir.clone());
                case_dir
            },
        )
    }

    /// Fetches each folder, and returns a message for each that failed.
    pub async fn fetch(&self) -> Vec<String> {
        self.fetch_all_but(None).await
    }

    pub(super) async fn fetch_all_but(&self, spared: Option<&Rc<RemoteCaseDir>>) -> Vec<String> {
        let mut case_dirs = self.0.borrow().clone();
        case_dirs.retain(|case_dir| spared.is_none_or(|spared| !Rc::ptr_eq(case_dir, spared)));
        let outcomes = join_all(case_dirs.iter().map(|case_dir| case_dir.fetch())).await;
        outcomes.into_iter().filter_map(Result::err).map(|loss| loss.to_string()).collect()
    }

    /// Moves the folders in which a detached process still runs to the other list.
    pub(super) fn move_busy_to(&self, with_detached: &Self) {
        let mut case_dirs = self.0.borrow_mut();
        with_detached
            .0
            .borrow_mut()
            .extend(case_dirs.extract_if(.., |case_dir| case_dir.running_steps.get() > 0));
    }

    /// Removes their folders from the hosts, and returns those whose files could not all be brought back.
    /// An empty folder is left for the end of the run, which saves a session.
    pub(super) async fn remove_all(&self) -> Vec<Rc<RemoteCaseDir>> {
        let mut incomplete = Vec::new();
        for case_dir in self.0.take() {
            if case_dir.is_incomplete.get() {
                incomplete.push(case_dir);
            } else if case_dir.has_held_files.get() {
                case_dir.run_dir.remove(&case_dir.there).await;
            }
        }
        incomplete
    }
}

impl RemoteCaseDir {
    fn new(run_dir: Rc<RemoteRunDir>, here: &Path) -> Self {
        let there = run_dir.root.join("cases").join(here.file_name().unwrap_or_default());
        Self {
            run_dir,
            mirror: Mutex::new(Mirror::new(here.into(), there.clone(), None)),
            here: here.into(),
            there,
            running_steps: Cell::new(0),
            changes: Cell::new(0),
            changes_seen: Cell::new(0),
            has_held_files: Cell::new(false),
            is_incomplete: Cell::new(false),
        }
    }

    /// Copies to the host what has changed here.
    pub(super) async fn send_changes(&self) -> Result<(), String> {
        let mut mirror = self.mirror.lock().await;
        let pushed = mirror.push(&self.run_dir).await;
        self.has_held_files.set(self.has_held_files.get() || !mirror.is_empty());
        pushed.map_err(|why| format!("cannot copy the case folder to {}: {why}", self.host()))
    }

    pub(super) fn note_step_started(&self) {
        self.running_steps.update(|count| count + 1);
    }

    /// Called once the step's whole process tree has ended.
    pub(super) fn note_step_gone(&self, may_have_left_files: bool) {
        self.running_steps.update(|count| count - 1);
        if may_have_left_files || self.has_held_files.get() {
            self.note_change();
        }
    }

    /// Something on the host may change the folder, so the next fetch has to look.
    pub(super) fn note_change(&self) {
        self.changes.update(|count| count + 1);
    }

    pub fn host(&self) -> &str {
        self.run_dir.connection.host()
    }

    /// Copies back what has changed. It does nothing unless a step may have changed the folder, so each loss
    /// is reported once.
    pub async fn fetch(&self) -> Result<(), FetchError> {
        let mut mirror = self.mirror.lock().await;
        let changes = self.changes.get();
        if changes == self.changes_seen.get() && self.running_steps.get() == 0 {
            return Ok(());
        }
        let pulled = mirror.pull(&self.run_dir).await;
        self.changes_seen.set(changes);
        self.is_incomplete.set(pulled.is_err());
        self.has_held_files.set(self.has_held_files.get() || !mirror.is_empty());
        let explain = |why| format!("the case folder could not be brought back from {}: {why}", self.host());
        pulled.map_err(|why| FetchError::on(&self.run_dir, explain(why)))
    }

    pub async fn accepts_connections(&self, port: u16) -> io::Result<bool> {
        self.run_dir.connection.accepts_connections(port).await
    }

    /// Makes a first copy before the step runs, so that stale results can be told from new ones.
    pub async fn results(&self, written: &Path) -> Result<FetchedResults, String> {
        let path: PathBuf = self.there.join(self.translate(written.as_os_str())).components().collect();
        let shown = format!("{}:{}", self.host(), written.display());
        let folder = private_folder().map_err(|cause| format!("no temporary folder: {cause}"))?;
        let (root, location) = (folder.path().join("root"), Location::new(path));
        let here = root.join(relative(&location.base));
        let copy = location.parts.iter().fold(here.clone(), |path, part| path.join(part));
        let case_folder = root.join(relative(&self.there));
        let mirror = Mirror::new(here, location.base.clone(), Some(location.shell_patterns()));
        let mut results = FetchedResults {
            run_dir: self.run_dir.clone(),
            mirror,
            root,
            copy,
            case_folder,
            shown,
            _folder: folder,
        };
        results.fetch().await.map(|()| results).map_err(|loss| loss.to_string())
    }

    /// Replaces the local path of the case folder with the host's, wherever it stands in the text.
    pub(super) fn translate(&self, text: &OsStr) -> OsString {
        replace(text, self.here.as_os_str(), self.there.as_os_str())
    }
}

impl FetchedResults {
    /// Replaces the paths of the local copies in a message with the host's paths.
    pub fn as_on_host(&self, message: &str) -> String {
        let message = message.replace(&*self.copy.to_string_lossy(), &self.shown);
        message.replace(&*self.root.to_string_lossy(), &format!("{}:", self.run_dir.connection.host()))
    }

    pub async fn fetch(&mut self) -> Result<(), FetchError> {
        let pulled = self.mirror.pull(&self.run_dir).await;
        let explain = |why| format!("its results {} could not be brought back: {why}", self.shown);
        pulled.map_err(|why| FetchError::on(&self.run_dir, explain(why)))
    }
}

pub(super) fn replace(text: &OsStr, old: &OsStr, new: &OsStr) -> OsString {
    let (text, mut replaced, mut done) = (text.as_bytes(), Vec::new(), 0);
    for start in memchr::memmem::find_iter(text, old.as_bytes()) {
        replaced.extend([&text[done..start], new.as_bytes()].concat());
        done = start + old.len();
    }
    replaced.extend(&text[done..]);
    OsString::from_vec(replaced)
}
