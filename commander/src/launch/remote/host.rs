//! One host through a whole run: connects, connects again after a loss, and fetches what the loss left there.

use super::helper_command::HelperCommand;
use super::master::MasterContext;
use super::mirror::Mirror;
use super::run_dir::RemoteRunDir;
use super::run_dir_record::RunDirRecord;
use crate::launch::request::Destination;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

/// Longer than a host takes to notice a silent link and end its steps.
const OLD_STEPS_LIMIT: Duration = Duration::from_secs(30);

/// One host of the run, which is connected to on demand.
pub struct Host {
    pub destination: Destination,
    pub context: MasterContext,
    pub variable_service: SocketAddr,
    /// The folder here that holds all case folders.
    pub cases: PathBuf,
    pub state: Mutex<ConnectionState>,
}

/// The present connection to a host, and what earlier connections have left there.
#[derive(Default)]
pub struct ConnectionState {
    run_dir: Option<Rc<RemoteRunDir>>,
    /// When and why a try to connect last failed.
    failure: Option<(Instant, String)>,
    /// The folders that lost connections and killed runs have left on the host.
    abandoned: Vec<RunDirRecord>,
}

impl ConnectionState {
    pub fn after(abandoned: Vec<RunDirRecord>) -> Self {
        Self { abandoned, ..Self::default() }
    }
}

impl Host {
    /// Returns the run's folder on the host. It connects first if there is no working connection.
    pub async fn connect(&self) -> Result<Rc<RemoteRunDir>, String> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        if let Some(lost) = state.run_dir.take_if(|run_dir| run_dir.connection.is_lost()) {
            state.abandoned.push(lost.record.clone());
        }
        let run_dir = match (&state.run_dir, &state.failure) {
            (Some(run_dir), _) => run_dir.clone(),
            // Steps that waited for the same try share its failure.
            (None, Some((when, why))) if *when > asked => return Err(why.clone()),
            (None, _) => {
                let opened =
                    RemoteRunDir::open(&self.context, &self.destination, self.variable_service).await;
                let run_dir =
                    opened.inspect_err(|why| state.failure = Some((Instant::now(), why.clone())))?;
                state.run_dir.insert(Rc::new(run_dir)).clone()
            }
        };
        while let Some(record) = state.abandoned.last() {
            if self.recover(&run_dir, record).await.is_some() {
                record.discard();
            }
            state.abandoned.pop();
        }
        Ok(run_dir)
    }

    /// Waits until the steps in an abandoned folder have ended, so that no teardown races with them, and
    /// fetches its case folders. The folder is removed only if all that has worked.
    async fn recover(
        &self,
        run_dir: &RemoteRunDir,
        RunDirRecord { folder, .. }: &RunDirRecord,
    ) -> Option<()> {
        HelperCommand::new("await_holder", [folder])
            .finish_within(OLD_STEPS_LIMIT, &run_dir.connection)
            .await
            .then_some(())?;
        Mirror::new(self.cases.clone(), folder.join("cases"), None).pull(run_dir).await.ok()?;
        run_dir.remove(folder).await.then_some(())
    }

    pub async fn close(&self) {
        if let Some(run_dir) = &self.state.lock().await.run_dir {
            run_dir.close().await;
        }
    }
}
