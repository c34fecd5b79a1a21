//! Finds data for a purpose by halving ranges, so a field of 32 bits costs about 32 steps.

mod aim;
mod bounds;
mod halving;
mod span;
mod supply;

pub use aim::{Aim, Demand, Gap};
pub use halving::Solution;
pub use span::{Answer, Span, answer, difference};
pub use supply::{Question, Supply, exactly};

#[cfg(test)]
mod tests;
