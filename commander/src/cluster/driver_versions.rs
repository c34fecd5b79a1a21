//! Checks that all shards of a run ran the same version of each driver file.

use crate::input::quoted;
use crate::record::Results;
use foldhash::HashMap;
use indexmap::IndexMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The versions of the driver files that the shards ran, and the conflicts between them.
///
/// A file is matched both by its absolute path and by its path relative to the schedule, since machines may
/// have their checkouts in different places.
#[derive(Default)]
pub struct DriverVersions {
    agreed: HashMap<PathBuf, Versions>,
    /// The first conflict for each file, keyed by its path relative to the schedule: its full path and the two shards.
    conflicts: IndexMap<PathBuf, (PathBuf, u32, u32)>,
}

/// The hashes of one file that all shards so far have in common. There are several if the file was edited
/// while a shard ran.
struct Versions {
    hashes: BTreeSet<String>,
    /// The latest shard that ruled out a version, or else the first.
    shard: u32,
}

impl DriverVersions {
    pub fn add_shard(&mut self, shard: u32, results: &Results) {
        let mut files: IndexMap<PathBuf, BTreeSet<String>> = IndexMap::new();
        for file in &results.drivers {
            files.entry(path_clean::clean(&file.path)).or_default().insert(file.sha256.clone());
        }
        let schedule = results.header.inputs.first().map(|input| path_clean::clean(&input.path));
        let folder = schedule.as_deref().and_then(Path::parent).unwrap_or(Path::new("/"));
        for (path, hashes) in files {
            let relative = pathdiff::diff_paths(&path, folder).unwrap_or_else(|| path.clone());
            if let Some(other) = self.narrow(&relative, shard, &hashes).or(self.narrow(&path, shard, &hashes))
            {
                self.conflicts.entry(relative).or_insert((path, other.min(shard), other.max(shard)));
            }
        }
    }

    /// A sentence for each conflict. `parts` is the word for what was merged: `shards` or `runs`.
    pub fn conflicts(&self, parts: &str) -> Vec<String> {
        let sentence = |(path, one, other): &(PathBuf, u32, u32)| {
            format!(
                "the driver file {} differs between {parts} {one} and {other}",
                quoted(&path.to_string_lossy())
            )
        };
        self.conflicts.values().map(sentence).collect()
    }

    /// Keeps only the versions that this shard ran too. If there are none, returns the shard that it
    /// conflicts with.
    fn narrow(&mut self, name: &Path, shard: u32, hashes: &BTreeSet<String>) -> Option<u32> {
        let agreed =
            self.agreed.entry(name.into()).or_insert_with(|| Versions { hashes: hashes.clone(), shard });
        if agreed.hashes.is_disjoint(hashes) {
            return Some(agreed.shard);
        }
        if !agreed.hashes.is_subset(hashes) {
            *agreed = Versions { hashes: &agreed.hashes & hashes, shard };
        }
        None
    }
}
