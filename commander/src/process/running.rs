//! The commander's handles to a job, and to the processes that a job leaves running.

use super::messages::{self, Ending, Exit, Inputs, Job, Order};
use super::pool::{KeeperHandle, Pool};
use rustix::io::Errno;
use std::io;

/// A job that a keeper has been given. Dropping it ends its process tree.
pub struct RunningJob {
    pool: Pool,
    /// `None` once the whole tree has ended.
    keeper: Option<KeeperHandle>,
    exit: Option<Exit>,
    is_ending: bool,
    remarks: Vec<String>,
}

impl RunningJob {
    /// Returns before the process exists. If it cannot be started, `wait` says so.
    pub fn start(
        pool: &Pool,
        job: Job,
        stdin: Option<&[u8]>,
        descriptor_3: Option<&[u8]>,
    ) -> Result<Self, String> {
        let length = |input: Option<&[u8]>| input.map(|bytes| bytes.len() as u64);
        let secrets = job.secrets.clone();
        let order =
            Order::Start(Box::new(job), Inputs { stdin: length(stdin), descriptor_3: length(descriptor_3) });
        let keeper = messages::frame(&order)
            .and_then(|frame| {
                pool.send_to_keeper(
                    &secrets,
                    &[&frame, stdin.unwrap_or_default(), descriptor_3.unwrap_or_default()],
                )
            })
            .map_err(|cause| explain(&cause))?;
        Ok(Self {
            pool: pool.clone(),
            keeper: Some(keeper),
            exit: None,
            is_ending: false,
            remarks: Vec::new(),
        })
    }

    /// Waits until the job's own process has ended and all that it wrote is in the logs; after
    /// `terminate` or `kill`, until the whole tree is gone. Cancel-safe, and may be called again.
    pub async fn wait(&mut self) -> Exit {
        while self.exit.is_none() || self.is_ending {
            let Some(keeper) = &mut self.keeper else { break };
            let reply =
                keeper.reply().await.unwrap_or(messages::Reply { exit: None, gone: Some(<_>::default()) });
            self.exit = self.exit.take().or(reply.exit);
            if let Some(gone) = reply.gone
                && let Some(keeper) = self.keeper.take()
            {
                self.remarks = gone.remarks;
                if gone.keeper_is_reusable { self.pool.take_back(keeper) } else { self.pool.dismiss(keeper) }
            }
        }
        let lost = || {
            Ending::Broken("the process that watched over this step died, so its result is unknown".into())
        };
        self.exit.clone().unwrap_or_else(|| lost().into())
    }

    /// Sends SIGTERM to the whole tree, and SIGKILL after 5 s.
    pub fn terminate(&mut self) {
        self.end_by(&Order::Terminate);
    }

    /// Sends SIGKILL to the whole tree.
    pub fn kill(&mut self) {
        self.end_by(&Order::Kill);
    }

    fn end_by(&mut self, order: &Order) {
        self.is_ending = true;
        if let Some(keeper) = &mut self.keeper {
            keeper.order(order);
        }
    }

    /// Returns the processes that outlived the job, if any. Call it after `wait`.
    pub fn into_orphans(mut self) -> Option<OrphanProcesses> {
        self.exit.as_mut()?.kept_stdout = None;
        self.keeper.is_some().then(|| OrphanProcesses(self))
    }
}

impl Drop for RunningJob {
    fn drop(&mut self) {
        if let Some(keeper) = self.keeper.take() {
            self.pool.dismiss(keeper);
        }
    }
}

fn explain(cause: &io::Error) -> String {
    match Errno::from_io_error(cause) {
        Some(Errno::MFILE | Errno::NFILE) => {
            format!("cannot start a process, as no file descriptors are left; raise `ulimit -n`: {cause}")
        }
        _ => format!("cannot start a process: {cause}"),
    }
}

/// The processes that a job started and that outlived it. Dropping this ends them.
pub struct OrphanProcesses(RunningJob);

impl OrphanProcesses {
    /// Sends SIGTERM, and SIGKILL after 5 s or at once. Names what was still alive, as "1234 sleep 100".
    pub async fn end(mut self, at_once: bool) -> Vec<String> {
        self.0.end_by(if at_once { &Order::Kill } else { &Order::Terminate });
        self.0.wait().await;
        std::mem::take(&mut self.0.remarks)
    }

    /// Lets them live on after the commander, with their output still going to the logs.
    pub fn detach(mut self) {
        if let Some(keeper) = self.0.keeper.take() {
            self.0.pool.detach(keeper);
        }
    }
}
