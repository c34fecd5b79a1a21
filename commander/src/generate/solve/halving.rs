//! Branch and bound over boxes of values, each halved until the answer is the same throughout.

use super::span::{Answer, Lever, Span};
use crate::expression::Value;
use crate::model::{Domain, Field};

/// How many boxes one question may look at, for each dimension and one more.
const BOXES_PER_DIMENSION: usize = 1000;
/// The same, for bettering a point that has been found. It is enough to halve 64 bits down to one value.
const BOXES_FOR_BETTER: usize = 130;

/// One unknown, and the value to come nearest to where there is a choice.
#[derive(Clone)]
pub struct Dimension {
    pub domain: Domain,
    pub preferred: i128,
}

impl Dimension {
    /// Prefers ordinary values, different for each field: zeros and equal values hide faults.
    pub fn of_fields(fields: &[Field]) -> impl Iterator<Item = Self> {
        fields.iter().enumerate().map(|(position, field)| {
            let (first, last) = field.domain.ends();
            let (low, high) = (field.domain.index_nearest(0.0), field.domain.index_nearest(100.0));
            let middle = field.domain.value(low.midpoint(high)).as_number().map(|number| number.as_f64());
            let preferred = match (&field.domain, field.distribution, middle) {
                (Domain::Choice(_), ..) | (_, _, None) => first,
                (_, Some(normal), _) => field.domain.index_nearest(normal.mean()),
                _ if low == high => {
                    if low == first {
                        first
                    } else {
                        last
                    }
                }
                (_, _, Some(middle)) => field.domain.index_nearest(middle + position as f64),
            };
            Self { domain: field.domain.clone(), preferred }
        })
    }
}

/// What is known of a whole box of values.
#[derive(Clone, Copy)]
pub struct Assessment {
    pub answer: Answer,
    /// No point of the box is nearer than this to the boundary sought.
    pub distance: f64,
    /// What to halve to learn more of the distance.
    pub distance_lever: Lever,
}

#[derive(Debug, PartialEq)]
pub enum Solution {
    Found(Vec<Value>),
    Impossible,
    GaveUp,
}

type Ranges = Vec<(i128, i128)>;

/// Branch and bound: the point that `assess` accepts at the least distance.
pub fn solve(dimensions: &[Dimension], mut assess: impl FnMut(&[Span]) -> Assessment) -> Solution {
    let mut look_at = |ranges: Ranges| (assess(&spans(dimensions, &ranges)), ranges);
    let mut pending = vec![look_at(whole_box(dimensions))];
    let mut best: Option<(f64, Ranges)> = None;
    let mut is_exhaustive = true;
    let most_boxes = BOXES_PER_DIMENSION * (dimensions.len() + 1);
    let (mut boxes, mut last_box) = (0, most_boxes);
    while let Some((assessment, ranges)) = pending.pop() {
        let lever = match assessment.answer {
            _ if best.as_ref().is_some_and(|(distance, _)| *distance <= assessment.distance) => continue,
            Answer::No => continue,
            Answer::Open(lever) => lever,
            Answer::Yes => assessment.distance_lever,
        };
        match lever.dimension {
            Some(_) if boxes >= last_box => is_exhaustive = false,
            Some(index) => {
                boxes += 2;
                let [far, near] = halves(ranges, index, dimensions[index].preferred).map(&mut look_at);
                pending.extend(if far.0.distance < near.0.distance { [near, far] } else { [far, near] });
            }
            None if matches!(assessment.answer, Answer::Yes) => {
                best = Some((assessment.distance, ranges));
                last_box = most_boxes.min(boxes + BOXES_FOR_BETTER * dimensions.len());
            }
            None => is_exhaustive = false,
        }
    }
    match best {
        Some((_, ranges)) => Solution::Found(preferred_point(dimensions, &ranges)),
        None if is_exhaustive => Solution::Impossible,
        None => Solution::GaveUp,
    }
}

pub fn whole_box(dimensions: &[Dimension]) -> Ranges {
    dimensions.iter().map(|dimension| dimension.domain.ends()).collect()
}

pub fn spans(dimensions: &[Dimension], ranges: &[(i128, i128)]) -> Vec<Span> {
    let both = dimensions.iter().zip(ranges).enumerate();
    both.map(|(index, (dimension, range))| Span::over(&dimension.domain, *range, Some(index))).collect()
}

/// The half further from the preferred value, then the nearer one.
fn halves(mut lower: Ranges, index: usize, preferred: i128) -> [Ranges; 2] {
    let (low, high) = lower[index];
    let middle = low.saturating_add_unsigned(high.abs_diff(low) / 2);
    let mut upper = lower.clone();
    lower[index].1 = middle;
    upper[index].0 = middle + 1;
    if preferred <= middle { [upper, lower] } else { [lower, upper] }
}

pub fn preferred_point(dimensions: &[Dimension], ranges: &[(i128, i128)]) -> Vec<Value> {
    let both = dimensions.iter().zip(ranges);
    both.map(|(dimension, (low, high))| dimension.domain.value(dimension.preferred.clamp(*low, *high)))
        .collect()
}
