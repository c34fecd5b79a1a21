//! Schedules made ready to run: includes followed, references checked, tables and expectations applied.

mod calls;
mod contents;
mod data;
mod expansion;
mod expectations;
mod generated;
mod includes;
mod load;
mod matching;
mod monitors;
mod needs;
mod outline;
mod references;
mod selection;
mod variables;

pub use crate::input::Input;
pub use contents::{Case, Expected, Plan, Schedule};
pub use generated::check_blocks;
pub use load::{Request, load};
pub use outline::{OutlinedStep, Visit};
pub use selection::Selection;
