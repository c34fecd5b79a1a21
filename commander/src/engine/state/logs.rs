//! Where a step's output is logged, and keeping secrets out of it.

use super::run::Run;
use crate::record::{StepInfo, Stream};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use variable_service::{Masker, Secrets};

pub struct Logs {
    pub stdout: PathBuf,
    pub stderr: PathBuf,
    /// Those that the logs are free of.
    pub secrets: Arc<Secrets>,
}

impl Logs {
    pub fn of(run: &Run, step: &StepInfo) -> Self {
        let [stdout, stderr] =
            Stream::BOTH.map(|stream| run.folder.path().join(step.log_file(stream).unwrap_or_default()));
        Self { stdout, stderr, secrets: run.variables.secrets() }
    }

    /// A step may print a value before it is known to be secret, as a driver that makes a token does.
    pub fn mask_new_secrets(&mut self, run: &Run) {
        let secrets = run.variables.secrets();
        if Arc::ptr_eq(&secrets, &self.secrets) {
            return;
        }
        for log in [&self.stdout, &self.stderr].into_iter().filter(|log| log.is_file()) {
            if let Err(cause) = rewrite_masked(log, &secrets) {
                run.trouble(format!("cannot mask the secrets in {}: {cause}", log.display()));
            }
        }
        self.secrets = secrets;
    }
}

fn rewrite_masked(log: &Path, secrets: &Arc<Secrets>) -> io::Result<()> {
    let mut masked = tempfile::NamedTempFile::new_in(log.parent().unwrap_or(log))?;
    let (mut original, mut masker) = (BufReader::new(File::open(log)?), Masker::new(secrets.clone()));
    while let piece @ [_, ..] = original.fill_buf()? {
        masked.write_all(masker.push(piece))?;
        let length = piece.len();
        original.consume(length);
    }
    masked.write_all(masker.finish())?;
    masked.as_file().set_permissions(original.get_ref().metadata()?.permissions())?;
    masked.persist(log).map(drop).map_err(|failure| failure.error)
}
