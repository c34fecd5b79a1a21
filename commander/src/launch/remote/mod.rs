//! Runs steps on other hosts, through the system's OpenSSH client and the scripts in `drivers/remote`.
//!
//! | Word | Means |
//! |---|---|
//! | link | The master connections to a host. When one is lost, the next step makes a new link and site. |
//! | site | This run's private folder on a host. |
//! | visit | One attempt's case folder in a site. |
//! | berth | A session of `sh` that is open for one step, and reads all that it needs from standard input. |
//! | errand | A session that does our own work, such as copying files. |

mod archive;
mod berth;
mod connection;
mod errand;
mod heard;
mod link;
mod mirror;
mod modules;
mod mux;
mod reports;
mod script;
mod site;
mod step;
mod visit;

pub use berth::Berth;
pub use connection::Destination;
pub use modules::modules_beside;
pub use step::Running;
pub use visit::{Results, Visit, Visits};

use crate::process::Pool;
use connection::Keepers;
use futures_util::future::join_all;
use site::Site;
use std::cell::RefCell;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;
use tokio::sync::Mutex;

pub struct Hosts {
    keepers: Keepers,
    known: RefCell<Vec<Rc<Host>>>,
    /// Of attempts that are over, but left a detached process that may still write files.
    lingering: Visits,
}

struct Host {
    destination: Destination,
    contact: Mutex<Contact>,
}

#[derive(Default)]
struct Contact {
    /// The latest, though its link may be lost.
    site: Option<Rc<Site>>,
    /// When and why a try to connect last failed.
    failure: Option<(Instant, String)>,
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
        Self {
            keepers: Keepers { pool, lease: None },
            known: RefCell::default(),
            lingering: Visits::default(),
        }
    }

    /// Keeps this file locked for as long as any step lives on a host that can be reached.
    pub fn lease(&mut self, path: &Path) {
        self.keepers.lease = Some(path.into());
    }

    /// Connects, copies files and opens a session. Nothing of the step has run if this fails.
    pub async fn prepare(&self, needs: &Needs<'_>, visits: &Visits) -> Result<Berth, String> {
        let site = self.reach(needs).await?;
        match Berth::open(visits.at(&site, needs.case_folder), needs.driver_files).await {
            // The link may have been dead for a while, with no step there to notice.
            Err(_) if site.link.is_lost() => {
                Berth::open(visits.at(&self.reach(needs).await?, needs.case_folder), needs.driver_files).await
            }
            berth => berth,
        }
    }

    async fn reach(&self, needs: &Needs<'_>) -> Result<Rc<Site>, String> {
        let (host, asked) = (self.host(needs.destination), Instant::now());
        let mut contact = host.contact.lock().await;
        if let Some(site) = contact.site.as_ref().filter(|site| !site.link.is_lost()) {
            return Ok(site.clone());
        }
        // Steps that waited for the same try share its failure.
        if let Some((_, why)) = contact.failure.as_ref().filter(|(when, _)| *when > asked) {
            return Err(why.clone());
        }
        let opened = Site::open(&self.keepers, needs.destination, needs.variable_service).await;
        let site = opened.inspect_err(|why| contact.failure = Some((Instant::now(), why.clone())))?;
        if let Some(lost) = &contact.site {
            site.await_end_of(&lost.root).await;
        }
        Ok(contact.site.insert(Rc::new(site)).clone())
    }

    fn host(&self, destination: &Destination) -> Rc<Host> {
        let mut known = self.known.borrow_mut();
        known.iter().find(|host| host.destination == *destination).cloned().unwrap_or_else(|| {
            let host = Rc::new(Host { destination: destination.clone(), contact: Mutex::default() });
            known.push(host.clone());
            host
        })
    }

    /// Ends an attempt's visits, and says what could not be brought back.
    pub async fn leave(&self, visits: &Visits) -> Vec<String> {
        let troubles = visits.bring_back().await;
        visits.clear_away(&self.lingering).await;
        troubles
    }

    /// What detached processes have written since their attempts ended.
    pub async fn bring_back_late_files(&self) -> Vec<String> {
        self.lingering.bring_back().await
    }

    /// Removes this run's folder from each host, and disconnects.
    pub async fn shut_down(&self) {
        let hosts = self.known.take();
        let closings = hosts.iter().map(|host| async {
            if let Some(site) = &host.contact.lock().await.site {
                site.close().await;
            }
        });
        join_all(closings).await;
    }
}
