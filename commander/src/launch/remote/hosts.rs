//! All the hosts of a run.

use super::case_dir::{RemoteCaseDir, RemoteCaseDirs};
use super::host::{ConnectionState, Host};
use super::master::MasterContext;
use super::run_dir_record::RunDirRecord;
use super::step_channel::StepChannel;
use crate::launch::request::Destination;
use crate::process::Pool;
use futures_util::future::join_all;
use std::cell::{OnceCell, RefCell};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The hosts that a run has connected to.
pub struct Hosts {
    context: MasterContext,
    known: RefCell<Vec<Rc<Host>>>,
    /// The records that were in the run folder before this process connected to any host.
    earlier_records: OnceCell<Vec<RunDirRecord>>,
    /// The folders of finished attempts in which a detached process may still write files.
    with_detached: RemoteCaseDirs,
}

/// What a step needs on a host.
pub struct HostRequest<'a> {
    pub destination: &'a Destination,
    pub variable_service: SocketAddr,
    pub case_folder: &'a Path,
    pub driver_files: &'a [PathBuf],
}

impl Hosts {
    pub fn new(pool: Pool) -> Self {
        let (run_folder, known, earlier_records, with_detached) = Default::default();
        Self { context: MasterContext { pool, run_folder }, known, earlier_records, with_detached }
    }

    /// Keeps the run folder locked for as long as any step lives on a host that can be reached.
    pub fn lease(&mut self, run_folder: &Path) {
        self.context.run_folder = run_folder.into();
    }

    /// Connects, copies files and opens a session. Nothing of the step has run if this fails.
    pub async fn prepare(
        &self,
        request: &HostRequest<'_>,
        case_dirs: &RemoteCaseDirs,
    ) -> Result<StepChannel, String> {
        let host = self.find(request.destination).unwrap_or_else(|| self.add(request));
        let open =
            |run_dir| StepChannel::open(case_dirs.at(&run_dir, request.case_folder), request.driver_files);
        let run_dir = host.connect().await?;
        match open(run_dir.clone()).await {
            // The connection may have been dead for a while, with no step there to notice.
            Err(_) if run_dir.connection.is_lost() => open(host.connect().await?).await,
            channel => channel,
        }
    }

    /// Fetches and removes the folders of an attempt that has ended. Returns a message for each loss.
    pub async fn leave(&self, case_dirs: &RemoteCaseDirs) -> Vec<String> {
        let mut losses = case_dirs.fetch().await;
        case_dirs.move_busy_to(&self.with_detached);
        losses.extend(self.remove_all(case_dirs).await);
        losses
    }

    /// Fetches what detached processes have written since their attempts ended. Returns a message for each
    /// loss.
    pub async fn fetch_late_files(&self) -> Vec<String> {
        let mut losses = self.with_detached.fetch().await;
        losses.extend(self.remove_all(&self.with_detached).await);
        losses
    }

    /// The folders that a killed run left on hosts, as `host:path`. They are fetched only if a step connects
    /// to their host again.
    pub fn unfetched_of_killed_runs(&self) -> Vec<String> {
        let unfetched = self.earlier_records().iter().filter(|record| record.is_outstanding());
        unfetched.map(|record| format!("{}:{}", record.host, record.folder.display())).collect()
    }

    /// Removes this run's folder from each host, and disconnects.
    pub async fn shut_down(&self) {
        join_all(self.known.take().iter().map(|host| host.close())).await;
    }

    /// Removes the folders, and returns a message for each that had to be left on its host.
    async fn remove_all(&self, case_dirs: &RemoteCaseDirs) -> Vec<String> {
        let mut left = Vec::new();
        for case_dir in case_dirs.remove_all().await {
            if !self.is_recovered(&case_dir).await {
                left.push(format!(
                    "any files not brought back are left in {}:{}",
                    case_dir.host(),
                    case_dir.there.display()
                ));
            }
        }
        left
    }

    /// If the connection was lost, connects again, which fetches the files. Returns whether they are now
    /// here.
    async fn is_recovered(&self, RemoteCaseDir { run_dir, .. }: &RemoteCaseDir) -> bool {
        if run_dir.connection.is_lost()
            && run_dir.record.is_outstanding()
            && let Some(host) = self.find(&run_dir.connection.destination)
        {
            let _ = host.connect().await;
        }
        !run_dir.record.is_outstanding()
    }

    fn find(&self, destination: &Destination) -> Option<Rc<Host>> {
        self.known.borrow().iter().find(|host| host.destination == *destination).cloned()
    }

    fn add(&self, request: &HostRequest) -> Rc<Host> {
        let earlier = self.earlier_records().iter().filter(|record| record.is_for(request.destination));
        let host = Rc::new(Host {
            destination: request.destination.clone(),
            context: self.context.clone(),
            variable_service: request.variable_service,
            cases: request.case_folder.parent().unwrap_or(request.case_folder).into(),
            state: ConnectionState::after(earlier.cloned().collect()).into(),
        });
        self.known.borrow_mut().push(host.clone());
        host
    }

    fn earlier_records(&self) -> &[RunDirRecord] {
        self.earlier_records.get_or_init(|| RunDirRecord::read_all(&self.context.run_folder))
    }
}
