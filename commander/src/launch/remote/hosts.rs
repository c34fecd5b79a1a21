//! All the hosts of a run, as the engine uses them.

use super::berth::Berth;
use super::connection::{Destination, Keepers};
use super::host::{Contact, Host};
use super::receipt::Receipt;
use super::visit::{Visit, Visits};
use crate::process::Pool;
use futures_util::future::join_all;
use std::cell::{OnceCell, RefCell};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Hosts {
    keepers: Keepers,
    known: RefCell<Vec<Rc<Host>>>,
    /// Those that were in the run folder before this commander connected to any host.
    earlier_receipts: OnceCell<Vec<Receipt>>,
    /// Of attempts that are over, but left a detached process that may still write files.
    lingering: Visits,
}

/// What a step needs on a host.
pub struct Needs<'a> {
    pub destination: &'a Destination,
    pub variable_service: SocketAddr,
    pub case_folder: &'a Path,
    pub driver_files: &'a [PathBuf],
}

impl Hosts {
    pub fn new(pool: Pool) -> Self {
        let (run_folder, known, earlier_receipts, lingering) = Default::default();
        Self { keepers: Keepers { pool, run_folder }, known, earlier_receipts, lingering }
    }

    /// Keeps the run folder locked for as long as any step lives on a host that can be reached.
    pub fn lease(&mut self, run_folder: &Path) {
        self.keepers.run_folder = run_folder.into();
    }

    /// Connects, copies files and opens a session. Nothing of the step has run if this fails.
    pub async fn prepare(&self, needs: &Needs<'_>, visits: &Visits) -> Result<Berth, String> {
        let host = self.find(needs.destination).unwrap_or_else(|| self.add(needs));
        let open = |site| Berth::open(visits.at(&site, needs.case_folder), needs.driver_files);
        let site = host.reach().await?;
        match open(site.clone()).await {
            // The link may have been dead for a while, with no step there to notice.
            Err(_) if site.link.is_lost() => open(host.reach().await?).await,
            berth => berth,
        }
    }

    /// Ends an attempt's visits, and says what could not be brought back.
    pub async fn leave(&self, visits: &Visits) -> Vec<String> {
        let mut losses = visits.bring_back().await;
        visits.move_occupied_to(&self.lingering);
        losses.extend(self.clear_away(visits).await);
        losses
    }

    /// What detached processes have written since their attempts ended.
    pub async fn bring_back_late_files(&self) -> Vec<String> {
        let mut losses = self.lingering.bring_back().await;
        losses.extend(self.clear_away(&self.lingering).await);
        losses
    }

    /// As `host:path`. They are fetched only if a step connects to their host again.
    pub fn unfetched_of_killed_runs(&self) -> Vec<String> {
        let unfetched = self.earlier_receipts().iter().filter(|receipt| receipt.is_outstanding());
        unfetched.map(|receipt| format!("{}:{}", receipt.host, receipt.folder.display())).collect()
    }

    /// Removes this run's folder from each host, and disconnects.
    pub async fn shut_down(&self) {
        join_all(self.known.take().iter().map(|host| host.close())).await;
    }

    /// Says which case folders had to be left on their hosts.
    async fn clear_away(&self, visits: &Visits) -> Vec<String> {
        let mut left = Vec::new();
        for visit in visits.clear_away().await {
            if !self.is_salvaged(&visit).await {
                left.push(format!(
                    "any files not brought back are left in {}:{}",
                    visit.host(),
                    visit.there.display()
                ));
            }
        }
        left
    }

    /// Connecting again fetches the files of a link that was lost.
    async fn is_salvaged(&self, Visit { site, .. }: &Visit) -> bool {
        if site.link.is_lost()
            && site.receipt.is_outstanding()
            && let Some(host) = self.find(&site.link.destination)
        {
            let _ = host.reach().await;
        }
        !site.receipt.is_outstanding()
    }

    fn find(&self, destination: &Destination) -> Option<Rc<Host>> {
        self.known.borrow().iter().find(|host| host.destination == *destination).cloned()
    }

    fn add(&self, needs: &Needs) -> Rc<Host> {
        let earlier = self.earlier_receipts().iter().filter(|receipt| receipt.is_for(needs.destination));
        let host = Rc::new(Host {
            destination: needs.destination.clone(),
            keepers: self.keepers.clone(),
            variable_service: needs.variable_service,
            cases: needs.case_folder.parent().unwrap_or(needs.case_folder).into(),
            contact: Contact::after(earlier.cloned().collect()).into(),
        });
        self.known.borrow_mut().push(host.clone());
        host
    }

    fn earlier_receipts(&self) -> &[Receipt] {
        self.earlier_receipts.get_or_init(|| Receipt::read_all(&self.keepers.run_folder))
    }
}
