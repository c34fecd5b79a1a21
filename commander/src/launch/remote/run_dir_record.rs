//! The file in the run folder that says where the run has a folder on a host, while that folder exists.
//!
//! `resume`, or a person, uses it to find the files of a killed run.

use crate::launch::request::Destination;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

/// The host and the path of a run's remote folder, as stored in the local run folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunDirRecord {
    pub host: String,
    address: String,
    pub folder: PathBuf,
    #[serde(skip)]
    file: PathBuf,
}

impl RunDirRecord {
    /// Writes the record. A failure is ignored, because teardown has to run even on a full disk.
    pub fn write(run_folder: &Path, destination: &Destination, folder: &Path) -> Self {
        let record = Self {
            host: destination.name.clone(),
            address: destination.address.to_string_lossy().into(),
            folder: folder.into(),
            file: run_folder.join(file_name(folder)),
        };
        let _ = serde_json::to_string_pretty(&record).map(|text| fs::write(&record.file, text + "\n"));
        record
    }

    pub fn read_all(run_folder: &Path) -> Vec<Self> {
        let files = fs::read_dir(run_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter_map(Self::read).collect()
    }

    /// The folder that a record names will be removed, so a record is refused unless that folder matches the
    /// record's file name.
    fn read(file: PathBuf) -> Option<Self> {
        let name = file.file_name()?.to_str().filter(|name| name.starts_with("on-host.commander-"))?;
        let record: Self = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        (file_name(&record.folder) == name).then_some(Self { file, ..record })
    }

    pub fn is_for(&self, destination: &Destination) -> bool {
        self.host == destination.name && *self.address == destination.address
    }

    pub fn is_outstanding(&self) -> bool {
        self.file.exists()
    }

    /// Deletes the record, once the folder is gone from the host.
    pub fn discard(&self) {
        let _ = fs::remove_file(&self.file);
    }
}

fn file_name(folder: &Path) -> String {
    format!("on-host.{}.json", folder.file_name().unwrap_or_default().display())
}
