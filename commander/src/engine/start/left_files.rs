//! Masks secrets in the files that drivers have left, and names those in which one has to stay.
//!
//! It is done at the run's end, when every secret is known and no later case can need the files.

use crate::engine::state::file_masking::{self, Holding};
use crate::engine::state::run::Run;
use crate::input::some_of;
use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashSet;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use variable_service::Secrets;

const MOST_NAMED: usize = 100;
const MASKED: &str = "secrets were masked in";
const BINARY: &str = "a secret is still in these binary files, which masking would break:";
const IN_USE: &str = "a secret is still in these files, which a teardown or a detached process may yet use:";
const NAMED: &str = "a secret is in the name of";
const UNSEARCHED: &str = "a secret may still be in these, which could not be searched or replaced:";

pub fn mask_left_files(run: &Run) {
    let secrets = run.variables.secrets();
    if secrets.is_empty() {
        return;
    }
    let mut sweep = Sweep { secrets, remarks: BTreeMap::new() };
    for (folder, is_in_use) in case_folders(run) {
        sweep.folder(folder, is_in_use);
    }
    for (remark, paths) in sweep.remarks {
        let shown =
            |path: &PathBuf| path.strip_prefix(run.folder.path()).unwrap_or(path).display().to_string();
        let mut names: Vec<String> = paths.iter().map(shown).collect();
        names.sort();
        run.notice(format!("{remark} {}", some_of(names.iter().map(String::as_str), MOST_NAMED)));
    }
}

/// Each folder that exists, and whether its files may yet be used.
fn case_folders(run: &Run) -> Vec<(PathBuf, bool)> {
    let results = run.recorder.results.lock();
    let of_schedules = results.schedules.iter().map(|schedule| &schedule.attempts);
    let owners = of_schedules.chain(results.cases.iter().map(|case| &case.attempts));
    let last_attempts = owners.clone().filter_map(|attempts| attempts.last());
    // Only a stopped run can be resumed.
    let owing = last_attempts
        .filter(|attempt| results.stopped.is_some() && !results.teardown_owed(attempt).is_empty());
    let owing: HashSet<&str> = owing.map(|attempt| attempt.folder.as_str()).collect();
    let folders = owners.flatten().map(|attempt| attempt.folder.as_str()).filter(|folder| !folder.is_empty());
    let is_in_use = |folder| owing.contains(folder) || run.case_folders.was_pinned(folder);
    let is_there = |(path, _): &(PathBuf, bool)| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    folders.map(|folder| (run.folder.path().join(folder), is_in_use(folder))).filter(is_there).collect()
}

struct Sweep {
    secrets: Arc<Secrets>,
    remarks: BTreeMap<&'static str, Vec<PathBuf>>,
}

impl Sweep {
    /// Symbolic links are not followed: what they lead to is not the run's.
    fn folder(&mut self, top: PathBuf, is_in_use: bool) {
        let mut pending = vec![top];
        while let Some(path) = pending.pop() {
            let outcome = path.symlink_metadata().and_then(|found| match found.file_type() {
                kind if kind.is_dir() => {
                    fs::read_dir(&path)?.try_for_each(|entry| entry.map(|entry| pending.push(entry.path())))
                }
                kind if kind.is_file() => self.file(&path, is_in_use),
                _ => Ok(()),
            });
            if outcome.is_err() {
                self.remark(UNSEARCHED, &path);
            }
            if self.secrets.are_in(path.file_name().unwrap_or_default().as_encoded_bytes()) {
                self.remark(NAMED, &path);
            }
        }
    }

    fn file(&mut self, path: &Path, is_in_use: bool) -> io::Result<()> {
        // UTF-16 becomes UTF-8, and all else is left as it is.
        let content =
            || File::open(path).map(|file| DecodeReaderBytesBuilder::new().utf8_passthru(true).build(file));
        let remark = match file_masking::search(content()?, &self.secrets)? {
            Holding::NoSecret => return Ok(()),
            Holding::InBinary => BINARY,
            Holding::InText if is_in_use => IN_USE,
            Holding::InText => file_masking::replace(path, content()?, &self.secrets).map(|()| MASKED)?,
        };
        self.remark(remark, path);
        Ok(())
    }

    fn remark(&mut self, remark: &'static str, path: &Path) {
        self.remarks.entry(remark).or_default().push(path.into());
    }
}
