//! Chooses the few failed instances that are kept as witnesses.

use super::wording::tell;
use crate::record::Witness;
use crate::schedule::Pattern;

const FIRST_KEPT: usize = 10;

/// Keeps the first few failures as witnesses. It also keeps the first failure that each known problem does not
/// match, so that a known problem hides no later failure.
pub struct FailureSample {
    /// The `xfail-matches` that have fitted every failure so far.
    known: Vec<Pattern>,
    kept: usize,
}

impl FailureSample {
    pub fn new(known: Vec<Pattern>) -> Self {
        Self { known, kept: 0 }
    }

    /// `preface` stands before an instance in the monitor's message.
    pub fn choose(&mut self, preface: &str, witness: impl FnOnce() -> Witness) -> Option<Witness> {
        let has_room = self.kept < FIRST_KEPT;
        if !has_room && self.known.is_empty() {
            return None;
        }
        let witness = witness();
        let told = format!("{preface}{}", tell(&witness));
        let refuted = self.known.extract_if(.., |pattern| !pattern.regex().is_match(told.as_bytes())).count();
        (has_room || refuted > 0).then(|| {
            self.kept += 1;
            witness
        })
    }
}
