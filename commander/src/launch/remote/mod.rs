//! Runs steps on other hosts, through the system's OpenSSH client and the scripts in `drivers/remote`.
//!
//! | Word | Means |
//! |---|---|
//! | link | The master connections to a host. When one is lost, the next step makes a new link and site. |
//! | site | This run's private folder on a host. |
//! | visit | One attempt's case folder in a site. |
//! | berth | A session of `sh` that is open for one step, and reads all that it needs from standard input. |
//! | errand | A session that does our own work, such as copying files. |

mod archive;
mod berth;
mod connection;
mod errand;
mod heard;
mod host;
mod hosts;
mod link;
mod mirror;
mod modules;
mod mux;
mod receipt;
mod reports;
mod script;
mod site;
mod step;
mod visit;

pub use berth::Berth;
pub use connection::Destination;
pub use hosts::{Hosts, Needs};
pub use modules::modules_beside;
pub use step::Running;
pub use visit::{Results, Visit, Visits};
