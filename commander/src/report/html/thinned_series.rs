//! The values that one step measured over the rounds of a loop, thinned for a plot with every peak kept.

use crate::expression::Number;
use crate::record::{Seconds, StepKey, StepResult, Verdict};
use serde::Serialize;

const MOST_SPANS: usize = 400;
const FEWEST_SPANS: usize = 4;

/// The lowest and the highest value of each span of consecutive readings.
#[derive(Default, Serialize)]
pub struct ThinnedSeries {
    count: u64,
    spans: Vec<[Point; 2]>,
    /// A span holds 2 to this power readings.
    #[serde(skip)]
    coarseness: u32,
    /// The lowest and the highest value of all, each with its step and the steps around that.
    #[serde(skip)]
    extremes: Option<[(f64, Vec<StepKey>); 2]>,
}

/// The time, the value, and the verdict of its step.
#[derive(Clone, Copy, Serialize)]
struct Point(Seconds, f64, Verdict);

impl ThinnedSeries {
    pub fn add(&mut self, step: &StepResult, path: &[StepKey]) {
        let number = step.outcome.measurement.as_ref().and_then(|seen| Number::parse(&seen.value));
        let Some(value) = number.map(Number::as_f64) else { return };
        let point = Point(step.started, value, step.verdict());
        match self.spans.last_mut() {
            Some(span) if !self.count.is_multiple_of(1 << self.coarseness) => *span = join(*span, [point; 2]),
            _ => self.spans.push([point; 2]),
        }
        self.count += 1;
        self.thin_to(MOST_SPANS);
        let [lowest, highest] =
            self.extremes.get_or_insert_with(|| [(value, path.into()), (value, path.into())]);
        if value < lowest.0 {
            *lowest = (value, path.into());
        } else if value > highest.0 {
            *highest = (value, path.into());
        }
    }

    pub fn paths_to_extremes(&self) -> impl Iterator<Item = StepKey> {
        self.extremes.iter().flatten().flat_map(|(_, path)| path).copied()
    }

    /// Returns how many points it will put in the page.
    pub fn finish(&mut self, has_room: bool) -> usize {
        if !has_room {
            self.thin_to(FEWEST_SPANS);
        }
        self.extremes = None;
        2 * self.spans.len()
    }

    fn thin_to(&mut self, most: usize) {
        while self.spans.len() > most {
            self.spans = self.spans.chunks(2).map(|pair| join(pair[0], pair[pair.len() - 1])).collect();
            self.coarseness += 1;
        }
    }
}

fn join([low, high]: [Point; 2], [other_low, other_high]: [Point; 2]) -> [Point; 2] {
    [if other_low.1 < low.1 { other_low } else { low }, if other_high.1 > high.1 { other_high } else { high }]
}
