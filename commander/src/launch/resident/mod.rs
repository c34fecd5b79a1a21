//! Resident drivers: processes that stay, and perform one call after another.
//!
//! A driver reads requests on its standard input, answers on its standard output and logs on its standard error.
//! A keeper, or a host's shell, watches over its process tree as over any step's.

mod call;
mod driver;
mod supervision;

pub use call::Call;
pub use driver::ResidentDriver;
pub use supervision::DriverHealth;
