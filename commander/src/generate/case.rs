//! A generated case: its stimuli, and what it is there to show.

use crate::model::Stimulus;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Case {
    pub name: String,
    pub stimuli: Vec<Stimulus>,
    /// The positions of stimuli that are sent before the delayed outputs of the one before.
    pub interruptions: BTreeSet<usize>,
    /// The positions of stimuli whose outputs, or silence, first show a target.
    pub telling: BTreeSet<usize>,
    /// The rule that it puts to the test, whether or not that fires.
    pub subject: Option<usize>,
    pub shows: Vec<String>,
    /// The position of a stimulus whose slow outputs are taken to come at once.
    pub prompt_answer: Option<usize>,
}

impl Case {
    pub fn new(name: String, stimuli: Vec<Stimulus>) -> Self {
        Self { name, stimuli, ..Self::default() }
    }

    /// The input that cuts in after the stimulus at this position.
    pub fn interruption_of(&self, position: usize) -> Option<usize> {
        self.interruptions.get(&(position + 1)).map(|next| self.stimuli[*next].input)
    }
}
