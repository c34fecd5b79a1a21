//! This run's folder on a host, with its copies of the kits and drivers.

use super::archive::{self, Version};
use super::connection::{Destination, Keepers};
use super::errand::Errand;
use super::link::Link;
use super::receipt::Receipt;
use foldhash::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::Mutex;

const KITS: &str = "kits";
/// After this the host is left to clear up by itself, as it does when the connection ends.
const CLEARING_LIMIT: Duration = Duration::from_secs(5);
/// Longer than from SIGTERM to SIGKILL.
const ORPHANS_LIMIT: Duration = Duration::from_secs(10);

pub struct Site {
    pub link: Link,
    pub root: PathBuf,
    pub receipt: Receipt,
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
        let errand = Errand::new("receive", [root.join(KITS)]);
        let copied = errand.run(&link, |stdin, _| archive::pack_kits(stdin)).await;
        copied.map_err(|why| format!("cannot copy the kits to {host}: {why}"))?;
        let receipt = Receipt::write(&keepers.run_folder, destination, &root);
        Ok(Self { link, root, receipt, service_here, service_there, drivers: Mutex::default() })
    }

    pub fn kits(&self) -> PathBuf {
        self.root.join(KITS)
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

    /// Says whether it is gone.
    pub async fn remove(&self, folder: &Path) -> bool {
        Errand::new("remove", [folder]).finish_within(CLEARING_LIMIT, &self.link).await
    }

    /// Ends what is left of a step whose shell has died.
    pub async fn end_orphans(&self, mark: &str) {
        Errand::new("end_orphans", [mark]).finish_within(ORPHANS_LIMIT, &self.link).await;
    }

    /// Case folders that were not brought back stay on the host, and then so does the receipt here.
    pub async fn close(&self) {
        if Errand::new("clear_up", [&self.root]).finish_within(CLEARING_LIMIT, &self.link).await {
            self.receipt.discard();
        }
        self.link.close().await;
    }
}
