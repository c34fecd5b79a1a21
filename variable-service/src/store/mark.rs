//! A place in the order of writes, from which later ones can be read.

use std::time::Duration;

/// A position in the history of writes.
#[derive(Clone, Debug)]
pub struct Mark {
    pub(super) sequence: u64,
    pub(super) position: u64,
    pub(super) time: Duration,
}

impl Mark {
    /// A write came after the mark if its sequence is greater.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// No write before the mark has a later time, and none after it an earlier one.
    pub fn time(&self) -> Duration {
        self.time
    }
}
