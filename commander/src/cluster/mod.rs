//! One run spread over machines: dividing it into shards, merging them, and having Slurm run them. The
//! same merging folds a rerun into its run.

mod division;
mod driver_versions;
mod merge;
mod merger;
mod monitors;
mod reruns;
pub mod slurm;
mod traces;
mod translator;
mod validation;

pub use division::Division;
pub use merge::merge_shards;
pub use reruns::fold_reruns;

/// The subfolder of a merged run that holds each shard's own run folder, named by the shard's number.
pub const SHARDS_FOLDER: &str = "shards";

/// The path of a shard's run folder, relative to the merged run's folder.
fn shard_folder(number: u32) -> String {
    format!("{SHARDS_FOLDER}/{number}")
}
