//! Finds input data that meets a goal by bisecting ranges, so a field of 32 bits costs about 32 steps.

mod bisection;
mod bounds;
mod goal;
mod solver;
mod value_range;

pub use bisection::Solution;
pub use goal::{Boundary, Constraint, Goal};
pub use solver::{Query, StimulusSolver, exactly};
pub use value_range::{Answer, ValueRange, answer, difference};

#[cfg(test)]
mod tests;
