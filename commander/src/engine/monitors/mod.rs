//! Gives monitors the writes of a live run, and records what they find.

pub mod downgrade;
mod live_panel;
pub mod of_case;
pub mod of_run;
