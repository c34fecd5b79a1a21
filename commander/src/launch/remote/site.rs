//! This run's folder on a host, with its copies of the kits and drivers.

use super::archive::{self, Version};
use super::connection::{Destination, Keepers};
use super::errand::Errand;
use super::link::Link;
use foldhash::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::timeout;

/// After this the host is left to clear up by itself, as it does when the connection ends.
const CLEARING_LIMIT: Duration = Duration::from_secs(5);
/// Longer than from SIGTERM to SIGKILL.
const ORPHANS_LIMIT: Duration = Duration::from_secs(10);
/// Longer than a host takes to notice a silent link and end its steps.
const PREDECESSOR_LIMIT: Duration = Duration::from_secs(30);

pub struct Site {
    pub link: Link,
    pub root: PathBuf,
    /// The variable service's address on this machine.
    pub service_here: String,
    /// The address on the host that leads to it.
    pub service_there: String,
    drivers: Mutex<HashMap<PathBuf, Version>>,
}

impl Site {
    pub async fn open(
        keepers: &Keepers,
        destination: &Destination,
        service: SocketAddr,
    ) -> Result<Self, String> {
        let ((link, root), host) = (Link::connect(keepers, destination).await?, &destination.name);
        let port = link.tunnel(service).await;
        let port = port.map_err(|why| format!("cannot tunnel the variable service to {host}: {why}"))?;
        let (service_here, service_there) = (service.to_string(), format!("127.0.0.1:{port}"));
        let site = Self { link, root, service_here, service_there, drivers: Mutex::default() };
        let errand = Errand::new("receive", [site.kits()]);
        let copied = errand.run(&site.link, |stdin, _| archive::pack_kits(stdin)).await;
        copied.map_err(|why| format!("cannot copy the kits to {host}: {why}"))?;
        Ok(site)
    }

    pub fn kits(&self) -> PathBuf {
        self.root.join("kits")
    }

    /// Where the copy of a driver's file is. Copies keep their places relative to each other.
    pub fn copy_of(&self, file: &Path) -> PathBuf {
        self.root.join("drivers").join(archive::relative(file))
    }

    /// Copies those that are new or were edited.
    pub async fn copy_drivers(&self, files: &[PathBuf]) -> Result<(), String> {
        let mut copied = self.drivers.lock().await;
        let mut due = Vec::new();
        for file in files {
            let found =
                file.metadata().map_err(|cause| format!("cannot read {}: {cause}", file.display()))?;
            let version = Version::of(&found);
            if copied.get(file) != Some(&version) {
                due.push((file.clone(), version));
            }
        }
        if !due.is_empty() {
            let files: Vec<PathBuf> = due.iter().map(|(file, _)| file.clone()).collect();
            let errand = Errand::new("receive", [self.root.join("drivers")]);
            let sent = errand.run(&self.link, move |stdin, _| archive::pack_drivers(stdin, &files)).await;
            sent.map_err(|why| format!("cannot copy the driver to {}: {why}", self.link.host()))?;
            copied.extend(due);
        }
        Ok(())
    }

    pub async fn remove(&self, folder: &Path) {
        self.try_for(CLEARING_LIMIT, Errand::new("remove", [folder])).await;
    }

    /// Ends what is left of a step whose shell has died.
    pub async fn end_orphans(&self, mark: &str) {
        self.try_for(ORPHANS_LIMIT, Errand::new("end_orphans", [mark])).await;
    }

    /// Waits while the steps of a site whose link was lost are being ended, so that no teardown races with them.
    pub async fn await_end_of(&self, lost_root: &Path) {
        self.try_for(PREDECESSOR_LIMIT, Errand::new("await_watchers", [lost_root])).await;
    }

    pub async fn close(&self) {
        self.remove(&self.root).await;
        self.link.close().await;
    }

    /// For work that the host also does by itself, so that a failure loses nothing.
    async fn try_for(&self, limit: Duration, errand: Errand) {
        let _ = timeout(limit, errand.run(&self.link, |_, _| Ok(()))).await;
    }
}
