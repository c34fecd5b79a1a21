//! `commander merge`

use super::conduct;
use super::outcome::Outcome;
use super::summary::Summary;
use crate::{cluster, report};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  commander run schedule.xml --shard 1/2 --out shard-1
  commander run schedule.xml --shard 2/2 --out shard-2
  commander merge shard-1 shard-2 --out whole")]
pub struct Arguments {
    /// The run folder of each shard, in any order
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,

    /// The merged run's folder, which must be new or empty [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Takes the shards together even if their driver files differ, and records that
    #[arg(long)]
    mixed: bool,

    #[command(flatten)]
    summary: Summary,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (folder, results) = cluster::merge(&arguments.runs, arguments.out.as_deref(), arguments.mixed)?;
    Ok(conduct::conclude(report::write_all(&folder, &results), arguments.summary, &folder, &results, None))
}
