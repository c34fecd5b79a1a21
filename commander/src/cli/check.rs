//! `commander check`: loads and checks schedules, and runs nothing.

use super::loading::Loading;
use super::outcome::{Finding, Outcome, print};
use crate::input::{counted, printable};
use crate::plan;
use clap::Args;

#[derive(Args)]
#[command(after_help = "\
Examples:
  commander check schedule.xml
  commander check schedule.xml --expectations release-4.2.xml")]
pub struct Arguments {
    #[command(flatten)]
    loading: Loading,
}

pub fn run(arguments: Arguments) -> Outcome {
    let plan = plan::load(&arguments.loading.request())?;
    print(|output| {
        plan.schedules.iter().enumerate().try_for_each(|(index, schedule)| {
            let count = plan.cases.iter().filter(|case| case.schedule == index).count();
            let file = printable(&plan.inputs[schedule.input].shown);
            writeln!(output, "{file}: {}, no mistakes", counted(count, "case"))
        })
    })?;
    Ok(Finding::AsExpected)
}
