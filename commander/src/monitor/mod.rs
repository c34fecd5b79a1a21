//! Monitors: writes in, findings out. Pure, so that a live run and a recording are judged by the same code.

mod chains;
mod filter;
mod findings;
mod follower;
mod panel;
mod replay;
mod sample;
mod sequence;
pub mod shards;
mod stages;
#[cfg(test)]
mod tests;
mod wording;

pub use panel::{Judge, Marker, Panel};
pub use replay::replay;
pub use wording::message_for_each_failure;

use crate::schedule::{Lookup, Monitor, Pattern, Unresolved};

/// A monitor with its `${name}`s filled in, ready for its first write. `known` has its `xfail-matches`.
pub fn judge_for(
    written: &Monitor,
    lookup: &Lookup,
    known: Vec<Pattern>,
) -> Result<Box<dyn Judge>, Unresolved> {
    let sample = sample::FailureSample::new(known);
    if let Some((_, model)) = &written.model {
        return Ok(Box::new(follower::Follower::new(model.clone(), written.required, sample)));
    }
    Ok(Box::new(sequence::Sequence::new(stages::Rules::resolve(written, lookup)?, sample)))
}
