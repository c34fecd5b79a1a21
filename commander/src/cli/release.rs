//! `commander release`: declares an unsafe resource safe again.

use super::outcome::{Finding, Outcome, print};
use crate::engine::{self, Released};
use crate::input::printable;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  commander release bench")]
pub struct Arguments {
    /// A name from a `uses` attribute
    resource: String,
}

pub fn run(Arguments { resource }: Arguments) -> Outcome {
    let said = match engine::release(&resource)? {
        Released::WasUnsafe(holder) => format!("{resource} is safe again; it was left unsafe by {holder}"),
        Released::WasSafe => format!("{resource} was not marked unsafe"),
    };
    print(|output| writeln!(output, "{}", printable(&said)))?;
    Ok(Finding::AsExpected)
}
