//! A model in, a schedule out.
//!
//! The `surveyor` explores the model, with data from the solver, and finds where each `target` can be tried.
//! A strategy then builds cases, `observe` says what they show, and `write` makes a schedule of them.
//!
//! A *probe* is a part of a rule that a system could get wrong, and a *target* is one way of testing it, such as
//! a condition being true. A *trial* is a stimulus that does so, and a *witness* is a state and a stimulus that
//! make a trial. A target is *shown* once an output depends on how its trial went.

mod calls;
mod case;
mod caveats;
mod condition;
mod delays;
mod error;
mod explorer;
mod findings;
mod frontier;
mod genetic;
mod mcdc;
mod observe;
mod opening;
mod postman;
mod random;
mod reveal;
mod search;
mod solve;
mod suite;
mod summary;
mod survey;
mod surveyor;
mod target;
mod through;
mod tour;
mod wording;
mod write;

pub use genetic::Fitness;
pub use suite::{Generated, Options, Strategy, generate};
pub use summary::Summary;
pub use target::Criterion;
pub use write::{BLOCKS, SIGNATURE, Schedule};

#[cfg(test)]
mod tests;
