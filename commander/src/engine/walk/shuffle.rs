//! The order of cases under `--shuffle`.

use crate::engine::state::job::Job;
use sha2::{Digest, Sha256};

/// Sorts each round of `--repeat` by a hash of the seed and the case's id. Two cases therefore come in the same order
/// whichever others are selected, in any shard, after `resume`, and in later versions.
pub fn shuffle(jobs: &mut [Job], seed: u64) {
    jobs.sort_by_cached_key(|job| {
        let round: u32 = job.id[job.case.id.len()..].trim_start_matches('#').parse().unwrap_or(1);
        let hash: [u8; 32] = Sha256::digest(format!("{seed} {}", job.id)).into();
        (round, hash)
    });
}
