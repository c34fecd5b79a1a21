//! The steps of a run. All of a short run's are held in memory, and of a long run's only those that matter now.

use super::step_index::{IndexEntry, StepIndex};
use super::{StepKey, StepResult};
use std::collections::BTreeMap;
use std::io;

/// The first steps of a run are never dropped, so that most runs never read their journal back.
pub const ALWAYS_HELD: usize = 12_000;

/// Every try of every step, by its key. `thinning.rs` decides which of the later ones are dropped from memory.
#[derive(Debug)]
pub struct StepTable {
    first: Vec<StepResult>,
    later: BTreeMap<StepKey, Box<StepResult>>,
    count: u32,
    pub(super) always_held: usize,
    /// Without one, as in a display, a dropped step is forgotten.
    pub(super) index: Option<StepIndex>,
    /// The keys at which time starts over, as it does for each shard of a merged run.
    pub(super) restarts: Vec<StepKey>,
}

impl Default for StepTable {
    fn default() -> Self {
        let (first, later, restarts) = Default::default();
        Self { first, later, count: 0, always_held: ALWAYS_HELD, index: None, restarts }
    }
}

impl StepTable {
    /// How many steps there have been, held or not.
    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn next_key(&self) -> StepKey {
        StepKey(self.count)
    }

    /// `None` if the step has been dropped from memory.
    pub fn get(&self, key: StepKey) -> Option<&StepResult> {
        self.first.get(key.0 as usize).or_else(|| self.later.get(&key).map(Box::as_ref))
    }

    /// The steps in memory, in the order in which they began.
    pub fn held(&self) -> impl DoubleEndedIterator<Item = &StepResult> + Clone {
        self.since(StepKey(0))
    }

    /// The steps in memory from this one on.
    pub fn since(&self, key: StepKey) -> impl DoubleEndedIterator<Item = &StepResult> + Clone {
        let first = self.first.get(key.0 as usize..).unwrap_or_default();
        first.iter().chain(self.later.range(key..).map(|(_, step)| &**step))
    }

    /// The latest step in memory.
    pub fn last(&self) -> Option<&StepResult> {
        self.held().next_back()
    }

    /// Why some step could not be read back from the journal. Whatever was made of the steps then lacks it.
    pub fn read_back_failure(&self) -> Option<&io::Error> {
        self.index.as_ref()?.failure.get()
    }

    pub(super) fn get_mut(&mut self, key: StepKey) -> Option<&mut StepResult> {
        self.first.get_mut(key.0 as usize).or_else(|| self.later.get_mut(&key).map(Box::as_mut))
    }

    pub(super) fn push(&mut self, step: StepResult) {
        if self.first.len() < self.always_held {
            self.first.push(step);
        } else {
            self.later.insert(step.info.key, Box::new(step));
        }
        self.count += 1;
    }

    /// A run of this many cases will read its journal back in any event, and needs the memory for its cases.
    pub(super) fn expect_cases(&mut self, cases: usize) {
        if cases > ALWAYS_HELD && self.count == 0 {
            self.always_held = 0;
        }
    }

    pub(super) fn may_drop(&self, key: StepKey) -> bool {
        key.0 as usize >= self.always_held
    }

    pub(super) fn drop_from_memory(&mut self, key: StepKey) {
        if let Some((step, index)) = self.later.remove(&key).zip(self.index.as_mut()) {
            index.insert(IndexEntry::of(&step));
        }
    }
}
