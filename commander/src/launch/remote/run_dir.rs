//! This run's folder on a host, with its copies of the kits and drivers.

use super::archive::{self, Version};
use super::connection::Connection;
use super::helper_command::HelperCommand;
use super::master::MasterContext;
use super::run_dir_record::RunDirRecord;
use crate::launch::request::Destination;
use foldhash::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::Mutex;

const KITS: &str = "kits";
/// After this the host is left to clear up by itself, as it does when the connection ends.
const REMOVAL_LIMIT: Duration = Duration::from_secs(5);
/// Longer than from SIGTERM to SIGKILL.
const ORPHANS_LIMIT: Duration = Duration::from_secs(10);

/// This run's private folder on a host, and the connection that it belongs to.
pub struct RemoteRunDir {
    pub connection: Connection,
    pub root: PathBuf,
    pub record: RunDirRecord,
    /// The variable service's address on this machine.
    pub service_here: String,
    /// The address on the host that leads to it.
    pub service_there: String,
    drivers: Mutex<HashMap<PathBuf, Version>>,
}

impl RemoteRunDir {
    pub async fn open(
        context: &MasterContext,
        destination: &Destination,
        service: SocketAddr,
    ) -> Result<Self, String> {
        let ((connection, root), host) =
            (Connection::connect(context, destination).await?, &destination.name);
        let port = connection.tunnel(service).await;
        let port = port.map_err(|why| format!("cannot tunnel the variable service to {host}: {why}"))?;
        let (service_here, service_there) = (service.to_string(), format!("127.0.0.1:{port}"));
        let helper = HelperCommand::new("receive", [root.join(KITS)]);
        let copied = helper.run(&connection, |stdin, _| archive::pack_kits(stdin)).await;
        copied.map_err(|why| format!("cannot copy the kits to {host}: {why}"))?;
        let record = RunDirRecord::write(&context.run_folder, destination, &root);
        Ok(Self { connection, root, record, service_here, service_there, drivers: Mutex::default() })
    }

    pub fn kits(&self) -> PathBuf {
        self.root.join(KITS)
    }

    /// Where the copy of a driver's file is. Copies keep their places relative to each other.
    pub fn copy_of(&self, file: &Path) -> PathBuf {
        self.root.join("drivers").join(archive::relative(file))
    }

    /// Copies the files that are not yet on the host, or were edited since.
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
            let helper = HelperCommand::new("receive", [self.root.join("drivers")]);
            let sent =
                helper.run(&self.connection, move |stdin, _| archive::pack_drivers(stdin, &files)).await;
            sent.map_err(|why| format!("cannot copy the driver to {}: {why}", self.connection.host()))?;
            copied.extend(due);
        }
        Ok(())
    }

    /// Removes a folder from the host, and returns whether it is gone.
    pub async fn remove(&self, folder: &Path) -> bool {
        HelperCommand::new("remove", [folder]).finish_within(REMOVAL_LIMIT, &self.connection).await
    }

    /// Ends what is left of a step whose shell has died.
    pub async fn end_orphans(&self, mark: &str) {
        HelperCommand::new("end_orphans", [mark]).finish_within(ORPHANS_LIMIT, &self.connection).await;
    }

    /// Removes the folder and disconnects. Case folders that were not fetched stay on the host, and then the
    /// local record stays too.
    pub async fn close(&self) {
        if HelperCommand::new("clear_up", [&self.root]).finish_within(REMOVAL_LIMIT, &self.connection).await {
            self.record.discard();
        }
        self.connection.close().await;
    }
}
