//! Keeps the files of a case together, wherever its steps run.

use super::remote::{FetchError, FetchedResults, Hosts, RemoteCaseDir, RemoteCaseDirs};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// How long files are still waited for once the run is being abandoned.
const LAST_CHANCE: Duration = Duration::from_secs(5);

/// The folder of one attempt, and the copies of it in the other places where its steps have run.
pub struct CaseFiles {
    pub(super) folder: PathBuf,
    pub(super) copies: RemoteCaseDirs,
    abandoned: CancellationToken,
}

impl CaseFiles {
    /// `abandoned` is cancelled when the run must end without waiting long for anything.
    pub fn new(folder: PathBuf, abandoned: CancellationToken) -> Self {
        Self { folder, copies: RemoteCaseDirs::default(), abandoned }
    }

    /// Whether steps have run elsewhere, so that there may be files to gather.
    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Brings what steps have written elsewhere into the folder. Returns a message for each loss.
    pub async fn gather(&self) -> Vec<String> {
        self.copies.fetch().await
    }

    pub(super) async fn fetch(&self, copy: &RemoteCaseDir) -> Result<(), FetchError> {
        unless_abandoned(&self.abandoned, copy.fetch()).await.flatten()
    }

    pub(super) async fn close(&self, hosts: &Hosts) -> Vec<String> {
        let losses = unless_abandoned(&self.abandoned, hosts.leave(&self.copies)).await;
        losses.unwrap_or_else(|loss| vec![loss.to_string()])
    }

    pub(super) fn results(&self, fetched: FetchedResults) -> ResultFiles {
        ResultFiles(Source::Host(Box::new(fetched), self.abandoned.clone()))
    }
}

/// The files that a step's `results` names, made readable on this machine.
pub struct ResultFiles(Source);

enum Source {
    Local { path: PathBuf, case_folder: PathBuf },
    Host(Box<FetchedResults>, CancellationToken),
}

impl ResultFiles {
    pub(super) fn local(path: &Path, files: &CaseFiles) -> Self {
        Self(Source::Local { path: path.into(), case_folder: files.folder.clone() })
    }

    /// The file, folder or pattern to read.
    pub fn path(&self) -> &Path {
        match &self.0 {
            Source::Local { path, .. } => path,
            Source::Host(fetched, _) => &fetched.copy,
        }
    }

    /// Where the case folder lies among the files that are read.
    pub fn case_folder(&self) -> &Path {
        match &self.0 {
            Source::Local { case_folder, .. } => case_folder,
            Source::Host(fetched, _) => &fetched.case_folder,
        }
    }

    /// Whether what is read can lag behind what the step has written, even if the step has left nothing running.
    pub fn may_lag(&self) -> bool {
        matches!(self.0, Source::Host(..))
    }

    /// Brings the files up to date with what the step has written.
    pub async fn refresh(&mut self) -> Result<(), FetchError> {
        match &mut self.0 {
            Source::Local { .. } => Ok(()),
            Source::Host(fetched, abandoned) => unless_abandoned(abandoned, fetched.fetch()).await.flatten(),
        }
    }

    /// Rewrites a message about the files so that it names them as the step knows them.
    pub fn with_original_paths(&self, message: String) -> String {
        match &self.0 {
            Source::Local { .. } => message,
            Source::Host(fetched, _) => fetched.as_on_host(&message),
        }
    }
}

pub(super) async fn unless_abandoned<T>(
    abandoned: &CancellationToken,
    transfer: impl Future<Output = T>,
) -> Result<T, FetchError> {
    let too_late = async {
        abandoned.cancelled().await;
        tokio::time::sleep(LAST_CHANCE).await;
    };
    tokio::select! {
        biased;
        done = Box::pin(transfer) => Ok(done),
        () = too_late => Err(FetchError::Abandoned),
    }
}
