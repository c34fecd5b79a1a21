//! Has Slurm run the shards of a run as one job array, on a file system that the nodes share.

mod client;
mod follower;
mod job;
mod order;
mod sbatch;
mod submission;
mod supervision;

pub use order::Orders;
pub use sbatch::SbatchOptions;
pub use submission::Submission;

/// The hidden subcommand that each task runs.
pub const TASK_COMMAND: &str = "slurm-task";

/// In the run folder, it holds what each task printed.
const OUTPUTS_FOLDER: &str = "slurm";
