//! `commander completions`: prints a script with which a shell completes commands and options.

use super::outcome::{Finding, Outcome, print};
use clap::{Args, Command};
use clap_complete::Shell;

#[derive(Args)]
#[command(after_help = "Example:\n  source <(commander completions bash)")]
pub struct Arguments {
    /// The shell to write it for
    #[arg(value_enum)]
    shell: Shell,
}

pub fn run(arguments: Arguments, mut command_line: Command) -> Outcome {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command_line, "commander", &mut script);
    print(|output| output.write_all(&script))?;
    Ok(Finding::AsExpected)
}
