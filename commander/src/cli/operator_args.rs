//! The options of `run` and `resume` that put an operator at the run.

use super::outcome::CliError;
use crate::console::ConsoleOptions;
use crate::engine::check_breakpoint;
use crate::plan::{Case, Plan};
use crate::process::login_name;
use clap::builder::NonEmptyStringValueParser;

// The options that put an operator at a run. Clap would print a doc comment here as the help of the command.
// The options that bring an operator into a run.
#[derive(Default, clap::Args)]
pub struct OperatorArgs {
    /// Pauses before every step, and after one that goes wrong
    #[arg(long, help_heading = "Operator")]
    step: bool,

    /// Pauses at this case or step, and after a step that goes wrong
    #[arg(long = "break", value_name = "ID", help_heading = "Operator")]
    breakpoints: Vec<String>,

    /// Pauses only for manual steps and confirmations
    #[arg(long, help_heading = "Operator")]
    attended: bool,

    /// Who the record says that the operator is [default: the login name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), help_heading = "Operator")]
    operator: Option<String>,

    /// Asks in plain lines instead of on a full screen
    #[arg(long, help_heading = "Operator")]
    plain: bool,
}

impl OperatorArgs {
    /// Refuses pauses that a run of these cases could not make.
    pub fn check<'a, Cases: Iterator<Item = (&'a str, &'a Case)>>(
        &self,
        jobs: usize,
        plan: &Plan,
        cases: impl Fn() -> Cases,
    ) -> Result<(), CliError> {
        if jobs > 1 && self.pauses() {
            let why = "--step and --break need one case at a time, and this run has";
            return Err(format!("{why} -j {jobs}; --attended works with several jobs").into());
        }
        let check =
            |id: &String| check_breakpoint(id, plan, cases()).map_err(|why| format!("--break: {why}"));
        Ok(self.breakpoints.iter().try_for_each(check)?)
    }

    /// `None` if the run is unattended.
    pub fn console_options(&self, verbose: bool) -> Option<ConsoleOptions> {
        let by_number = || format!("user {}", rustix::process::getuid().as_raw());
        (self.pauses() || self.attended).then(|| ConsoleOptions {
            operator: self.operator.clone().or_else(login_name).unwrap_or_else(by_number),
            step: self.step,
            breakpoints: self.breakpoints.clone(),
            plain: self.plain,
            verbose,
        })
    }

    fn pauses(&self) -> bool {
        self.step || !self.breakpoints.is_empty()
    }
}
