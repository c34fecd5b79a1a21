//! A generated case: its stimuli, and what it is there to show.

use crate::model::Stimulus;
use std::collections::BTreeSet;

/// A generated test case: a sequence of stimuli, with notes on its timing and purpose.
#[derive(Default)]
pub struct Case {
    pub name: String,
    pub stimuli: Vec<Stimulus>,
    /// The positions of stimuli that are sent before the previous stimulus's delayed outputs are due.
    pub interruptions: BTreeSet<usize>,
    /// The positions of stimuli whose outputs, or lack of outputs, first show a target.
    pub revealing: BTreeSet<usize>,
    /// The rule that the case tests, whether or not that rule fires.
    pub subject: Option<usize>,
    pub shows: Vec<String>,
    /// The position of a stimulus whose slow outputs are assumed to come at once.
    pub assumed_immediate: Option<usize>,
}

impl Case {
    pub fn new(name: String, stimuli: Vec<Stimulus>) -> Self {
        Self { name, stimuli, ..Self::default() }
    }

    /// Returns the next input, if it interrupts the stimulus at this position.
    pub fn interruption_of(&self, position: usize) -> Option<usize> {
        self.interruptions.get(&(position + 1)).map(|next| self.stimuli[*next].input)
    }
}
