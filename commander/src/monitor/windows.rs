//! The times during which a `<never>` relied on silence. A trace tells of a suspension only some lines after it.

use crate::input::Micros;
use std::collections::VecDeque;
use std::ops::Range;

/// Far more than can end between a suspension and the mark that tells of it.
const MOST_KEPT: usize = 4096;

/// The spans of time in which a `<never>` saw nothing, in order.
/// The oldest are joined into one, so that memory does not grow with the run.
#[derive(Default)]
pub struct QuietWindows(VecDeque<Range<Micros>>);

impl QuietWindows {
    /// Windows must be added in the order in which they end.
    pub fn add(&mut self, mut window: Range<Micros>) {
        while let Some(last) = self.0.back().filter(|last| last.end >= window.start) {
            window.start = window.start.min(last.start);
            self.0.pop_back();
        }
        self.0.push_back(window);
        if self.0.len() > MOST_KEPT
            && let Some(oldest) = self.0.pop_front()
        {
            self.0[0].start = oldest.start;
        }
    }

    pub fn overlap(&self, gap: &Range<Micros>) -> bool {
        self.0.iter().any(|window| window.start < gap.end && gap.start < window.end)
    }
}
