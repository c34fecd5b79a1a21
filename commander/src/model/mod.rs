//! Models, which specify a system as rules over state, and their evaluation. Nothing here does I/O once the
//! file is read.

pub mod dependency;
mod domain;
mod fields;
mod firing;
mod formula;
mod graphwalker;
mod messages;
mod read;
mod rules;
mod script;
mod solvable;

pub use domain::Domain;
pub use firing::{Effect, Fault, Reaction, Stimulus};
pub use formula::{Formula, Scope, Slot, UNSET, literal};
pub use read::read;
pub use rules::{Assignment, Content, Field, Graph, Input, Model, Output, Rule, State, Variable};
