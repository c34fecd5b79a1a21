//! One host through a whole run: connects, connects again after a loss, and fetches what the loss left there.

use super::connection::{Destination, Keepers};
use super::errand::Errand;
use super::mirror::Mirror;
use super::receipt::Receipt;
use super::site::Site;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

/// Longer than a host takes to notice a silent link and end its steps.
const OLD_STEPS_LIMIT: Duration = Duration::from_secs(30);

pub struct Host {
    pub destination: Destination,
    pub keepers: Keepers,
    pub variable_service: SocketAddr,
    /// The folder here that holds all case folders.
    pub cases: PathBuf,
    pub contact: Mutex<Contact>,
}

#[derive(Default)]
pub struct Contact {
    site: Option<Rc<Site>>,
    /// When and why a try to connect last failed.
    failure: Option<(Instant, String)>,
    /// The sites of lost links and of killed runs.
    abandoned: Vec<Receipt>,
}

impl Contact {
    pub fn after(abandoned: Vec<Receipt>) -> Self {
        Self { abandoned, ..Self::default() }
    }
}

impl Host {
    pub async fn reach(&self) -> Result<Rc<Site>, String> {
        let asked = Instant::now();
        let mut contact = self.contact.lock().await;
        if let Some(lost) = contact.site.take_if(|site| site.link.is_lost()) {
            contact.abandoned.push(lost.receipt.clone());
        }
        let site = match (&contact.site, &contact.failure) {
            (Some(site), _) => site.clone(),
            // Steps that waited for the same try share its failure.
            (None, Some((when, why))) if *when > asked => return Err(why.clone()),
            (None, _) => {
                let opened = Site::open(&self.keepers, &self.destination, self.variable_service).await;
                let site = opened.inspect_err(|why| contact.failure = Some((Instant::now(), why.clone())))?;
                contact.site.insert(Rc::new(site)).clone()
            }
        };
        while let Some(receipt) = contact.abandoned.last() {
            if self.salvage(&site, receipt).await.is_some() {
                receipt.discard();
            }
            contact.abandoned.pop();
        }
        Ok(site)
    }

    /// Waits until an abandoned site's steps have ended, so that no teardown races with them, and fetches its
    /// case folders. It is removed only if all that has worked.
    async fn salvage(&self, site: &Site, Receipt { folder, .. }: &Receipt) -> Option<()> {
        Errand::new("await_holder", [folder])
            .finish_within(OLD_STEPS_LIMIT, &site.link)
            .await
            .then_some(())?;
        Mirror::new(self.cases.clone(), folder.join("cases"), None).pull(site).await.ok()?;
        site.remove(folder).await.then_some(())
    }

    pub async fn close(&self) {
        if let Some(site) = &self.contact.lock().await.site {
            site.close().await;
        }
    }
}
