//! An attempt's case folder on a host.

use super::archive::relative;
use super::connection::private_folder;
use super::mirror::Mirror;
use super::site::Site;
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

/// Those of one attempt.
#[derive(Default)]
pub struct Visits(RefCell<Vec<Rc<Visit>>>);

pub struct Visit {
    pub(super) site: Rc<Site>,
    here: PathBuf,
    pub(super) there: PathBuf,
    mirror: Mutex<Mirror>,
    /// The number of steps that have processes there now.
    occupants: Cell<usize>,
    /// Counts the steps that have ended and may have changed the folder.
    changes: Cell<u64>,
    changes_seen: Cell<u64>,
    /// Even an empty folder is news then, as its files were removed.
    has_held_files: Cell<bool>,
    /// The latest try to bring its files back failed.
    is_incomplete: Cell<bool>,
}

/// A copy of the JUnit files that a step is to write on a host.
pub struct Results {
    site: Rc<Site>,
    mirror: Mirror,
    /// The folder here that stands for the host's `/`.
    root: PathBuf,
    /// The step's `results` and its case folder, each below `root`.
    pub copy: PathBuf,
    pub case_folder: PathBuf,
    /// As `host:path`.
    shown: String,
    _folder: TempDir,
}

impl Visits {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub(super) fn at(&self, site: &Rc<Site>, case_folder: &Path) -> Rc<Visit> {
        let mut visits = self.0.borrow_mut();
        visits.iter().find(|visit| Rc::ptr_eq(&visit.site, site)).cloned().unwrap_or_else(|| {
            let visit = Rc::new(Visit::new(site.clone(), case_folder));
            visits.push(visit.clone());
            visit
        })
    }

    /// Says what could not be brought back.
    pub async fn bring_back(&self) -> Vec<String> {
        let visits = self.0.borrow().clone();
        let outcomes = join_all(visits.iter().map(|visit| visit.bring_back())).await;
        outcomes.into_iter().filter_map(Result::err).collect()
    }

    /// Moves out those in which a detached process lives on.
    pub(super) fn move_occupied_to(&self, lingering: &Self) {
        let mut visits = self.0.borrow_mut();
        lingering.0.borrow_mut().extend(visits.extract_if(.., |visit| visit.occupants.get() > 0));
    }

    /// Removes their folders from the hosts, and returns those whose files could not all be brought back.
    /// An empty folder is left for the end of the run, which saves a session.
    pub(super) async fn clear_away(&self) -> Vec<Rc<Visit>> {
        let mut incomplete = Vec::new();
        for visit in self.0.take() {
            if visit.is_incomplete.get() {
                incomplete.push(visit);
            } else if visit.has_held_files.get() {
                visit.site.remove(&visit.there).await;
            }
        }
        incomplete
    }
}

impl Visit {
    fn new(site: Rc<Site>, here: &Path) -> Self {
        let there = site.root.join("cases").join(here.file_name().unwrap_or_default());
        Self {
            site,
            mirror: Mutex::new(Mirror::new(here.into(), there.clone(), None)),
            here: here.into(),
            there,
            occupants: Cell::new(0),
            changes: Cell::new(0),
            changes_seen: Cell::new(0),
            has_held_files: Cell::new(false),
            is_incomplete: Cell::new(false),
        }
    }

    /// Copies to the host what has changed here.
    pub(super) async fn send_changes(&self) -> Result<(), String> {
        let mut mirror = self.mirror.lock().await;
        let pushed = mirror.push(&self.site).await;
        self.has_held_files.set(self.has_held_files.get() || !mirror.is_empty());
        pushed.map_err(|why| format!("cannot copy the case folder to {}: {why}", self.host()))
    }

    pub(super) fn note_step_started(&self) {
        self.occupants.update(|count| count + 1);
    }

    /// Once its whole tree is gone.
    pub(super) fn note_step_gone(&self, may_have_left_files: bool) {
        self.occupants.update(|count| count - 1);
        if may_have_left_files || self.has_held_files.get() {
            self.changes.update(|count| count + 1);
        }
    }

    pub fn host(&self) -> &str {
        self.site.link.host()
    }

    /// Costs nothing unless a step there may have changed the folder. Each loss is told once.
    pub async fn bring_back(&self) -> Result<(), String> {
        let mut mirror = self.mirror.lock().await;
        let changes = self.changes.get();
        if changes == self.changes_seen.get() && self.occupants.get() == 0 {
            return Ok(());
        }
        let pulled = mirror.pull(&self.site).await;
        self.changes_seen.set(changes);
        self.is_incomplete.set(pulled.is_err());
        self.has_held_files.set(self.has_held_files.get() || !mirror.is_empty());
        pulled.map_err(|why| format!("the case folder could not be brought back from {}: {why}", self.host()))
    }

    pub async fn accepts_connections(&self, port: u16) -> io::Result<bool> {
        self.site.link.accepts_connections(port).await
    }

    /// Begins with what is there before the step, so that stale results can be told.
    pub async fn results(&self, written: &Path) -> Result<Results, String> {
        let path: PathBuf = self.there.join(self.translate(written.as_os_str())).components().collect();
        let shown = format!("{}:{}", self.host(), written.display());
        let folder = private_folder().map_err(|cause| format!("no temporary folder: {cause}"))?;
        let (root, location) = (folder.path().join("root"), Location::new(path));
        let here = root.join(relative(&location.base));
        let copy = location.parts.iter().fold(here.clone(), |path, part| path.join(part));
        let case_folder = root.join(relative(&self.there));
        let mirror = Mirror::new(here, location.base.clone(), Some(location.shell_patterns()));
        let mut results =
            Results { site: self.site.clone(), mirror, root, copy, case_folder, shown, _folder: folder };
        results.bring_back().await.map(|()| results)
    }

    /// The case folder's path is the host's own, however it came into the text.
    pub(super) fn translate(&self, text: &OsStr) -> OsString {
        replace(text, self.here.as_os_str(), self.there.as_os_str())
    }
}

impl Results {
    /// Puts the host's paths in the place of those of the copies.
    pub fn as_on_host(&self, message: &str) -> String {
        let message = message.replace(&*self.copy.to_string_lossy(), &self.shown);
        message.replace(&*self.root.to_string_lossy(), &format!("{}:", self.site.link.host()))
    }

    pub async fn bring_back(&mut self) -> Result<(), String> {
        let pulled = self.mirror.pull(&self.site).await;
        pulled.map_err(|why| format!("its results {} could not be brought back: {why}", self.shown))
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
