//! A step becomes a process: directly, from a warm Python, or over SSH.

mod imports;
mod kits;
mod launcher;
mod python;
mod python_note;
pub mod remote;
mod request;
mod running;
mod shell;

pub use crate::process::{Ending, Exit};
pub use kits::Kits;
pub use launcher::{Launcher, is_leased, start_remote};
pub use python_note::DriverReport;
pub use request::{Program, Request};
pub use running::{Leftovers, Running};
pub use shell::syntax_errors;
