//! The file in the run folder that says where the run has a folder on a host, for as long as it has.
//!
//! By it the files of a killed run are found, by `resume` or by a person.

use super::connection::Destination;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub host: String,
    address: String,
    pub folder: PathBuf,
    #[serde(skip)]
    file: PathBuf,
}

impl Receipt {
    /// Teardown has to run even where nothing can be written any more, so a failure is passed over.
    pub fn write(run_folder: &Path, destination: &Destination, folder: &Path) -> Self {
        let receipt = Self {
            host: destination.name.clone(),
            address: destination.address.to_string_lossy().into(),
            folder: folder.into(),
            file: run_folder.join(file_name(folder)),
        };
        let _ = serde_json::to_string_pretty(&receipt).map(|text| fs::write(&receipt.file, text + "\n"));
        receipt
    }

    pub fn read_all(run_folder: &Path) -> Vec<Self> {
        let files = fs::read_dir(run_folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter_map(Self::read).collect()
    }

    /// Its folder will be removed, so one that was edited to name any other is not taken.
    fn read(file: PathBuf) -> Option<Self> {
        let name = file.file_name()?.to_str().filter(|name| name.starts_with("on-host.commander-"))?;
        let receipt: Self = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        (file_name(&receipt.folder) == name).then_some(Self { file, ..receipt })
    }

    pub fn is_for(&self, destination: &Destination) -> bool {
        self.host == destination.name && *self.address == destination.address
    }

    pub fn is_outstanding(&self) -> bool {
        self.file.exists()
    }

    /// Once the folder is gone from the host.
    pub fn discard(&self) {
        let _ = fs::remove_file(&self.file);
    }
}

fn file_name(folder: &Path) -> String {
    format!("on-host.{}.json", folder.file_name().unwrap_or_default().display())
}
