//! Runs steps on other hosts, through the system's OpenSSH client and the scripts in `drivers/remote`.
//!
//! A run has one `Connection` to each host and one `RemoteRunDir` there, which holds a `RemoteCaseDir` for each
//! attempt. Each step gets an SSH session of its own, and so does each `HelperCommand` that copies files. When a
//! connection is lost, the next step makes a new connection and a new folder.

mod archive;
mod case_dir;
mod connection;
mod driver;
mod helper_command;
mod host;
mod hosts;
mod master;
mod mirror;
mod mux;
mod reports;
mod run_dir;
mod run_dir_record;
mod script;
mod status;
mod step;
mod step_channel;

pub use case_dir::{FetchError, FetchedResults, RemoteCaseDir, RemoteCaseDirs};
pub use driver::RemoteDriver;
pub use hosts::{HostRequest, Hosts};
pub use step::RemoteProcess;
pub use step_channel::StepChannel;
