//! A step's place in the tree of steps.

use crate::record::{Phase, StepInfo, StepKey};

/// Where a step stands among the others, as the journal records it.
#[derive(Clone, Copy)]
pub struct StepPosition<'a> {
    pub phase: Phase,
    pub parent: Option<StepKey>,
    /// The full id of its parent, or what the ids of its case or schedule begin with.
    pub path: &'a str,
    pub depth: usize,
    /// The round of the loop that it is directly in, from 1.
    pub round: Option<u32>,
    /// The name and the present value of the nearest `<for>` around it.
    pub loop_value: Option<&'a str>,
}

impl<'a> StepPosition<'a> {
    pub fn outermost(phase: Phase, path: &'a str) -> Self {
        Self { phase, parent: None, path, depth: 0, round: None, loop_value: None }
    }

    /// The position of the steps that `parent` holds.
    pub fn inside(self, parent: &'a StepInfo) -> Self {
        Self { parent: Some(parent.key), path: &parent.id, depth: self.depth + 1, round: None, ..self }
    }

    pub fn in_round(self, round: u32) -> Self {
        Self { round: Some(round), ..self }
    }
}
