//! An operator as the engine knows them. It depends on nothing else in the engine.

pub mod breakpoint;
pub mod presence;
pub mod prompt;
