//! One run spread over machines: dividing it into shards, merging them, and having Slurm run them.

mod agreement;
mod division;
mod drivers;
mod merge;
mod merger;
pub mod slurm;
mod traces;
mod translation;
mod watches;

pub use division::Division;
pub use merge::merge;

/// In a merged run, it holds each shard's own run folder under the shard's number.
pub const SHARDS_FOLDER: &str = "shards";

/// Relative to the merged run's folder.
fn shard_folder(number: u32) -> String {
    format!("{SHARDS_FOLDER}/{number}")
}
