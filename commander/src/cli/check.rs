//! `commander check`: loads and checks schedules, and runs nothing.

use super::check_calls::{self, parts_of};
use super::loading::Loading;
use super::outcome::{CliError, Finding, Outcome, print};
use super::project::{Project, ProjectArgs};
use crate::input::{Diagnostic, Diagnostics, Place, counted, printable};
use crate::launch::syntax_errors;
use crate::plan::{self, Plan, Selection};
use crate::schedule::{Action, Program, all_steps};
use clap::Args;
use indexmap::IndexMap;

#[derive(Args)]
#[command(after_help = "\
Examples:
  commander check schedule.xml
  commander check schedule.xml --expectations release-4.2.xml")]
pub struct Arguments {
    #[command(flatten)]
    loading: Loading,

    #[command(flatten)]
    project: ProjectArgs,
}

pub fn run(arguments: Arguments, mut project: Option<Project>) -> Outcome {
    let (plan, _texts) = arguments
        .loading
        .load_with(project.as_mut(), None, |request| Ok(plan::load_with_texts(&request)?))?;
    if let Some(project) = project {
        project.check_selectors(&plan, &mut Selection::default())?;
    }
    let diagnostics = Diagnostics::default();
    let variables = plan.schedules.iter().flat_map(|schedule| &schedule.variables);
    variables
        .filter(|variable| variable.secret)
        .filter_map(|variable| variable.value.as_deref())
        .for_each(|value| diagnostics.hide(value));
    check_shell_syntax(&plan, &diagnostics)?;
    check_calls::check(&plan, &diagnostics);
    diagnostics.or(())?;
    print(|output| {
        plan.schedules.iter().enumerate().try_for_each(|(index, schedule)| {
            let count = plan.cases.iter().filter(|case| case.schedule == index).count();
            let file = printable(&plan.inputs[schedule.input].shown);
            writeln!(output, "{file}: {}, no mistakes", counted(count, "case"))
        })
    })?;
    Ok(Finding::AsExpected)
}

fn check_shell_syntax(plan: &Plan, diagnostics: &Diagnostics) -> Result<(), CliError> {
    let scripts = shell_scripts(plan);
    let errors = syntax_errors(&scripts.keys().copied().collect::<Vec<_>>())
        .map_err(|cause| format!("cannot have bash check the <shell> scripts: {cause}"))?;
    for (index, error) in errors {
        for place in &scripts[index] {
            let message = format!("bash cannot parse this script, at its {error}");
            diagnostics
                .add(place, Diagnostic::new(message, "mend the script; its first line of text is line 1"));
        }
    }
    Ok(())
}

/// Returns each distinct script, with the places where it is written.
fn shell_scripts(plan: &Plan) -> IndexMap<&str, Vec<&Place>> {
    let mut scripts = IndexMap::<_, Vec<_>>::new();
    // The rows of a table share their steps, and so do the schedules that include one file.
    let mut seen = foldhash::HashSet::default();
    for step in parts_of(plan).flat_map(|(_, steps)| all_steps(steps)) {
        if let Action::Process(process) = &step.action
            && let Program::Shell(script) = &process.program
            && seen.insert((&step.place.source.path, step.place.line, step.place.column))
        {
            scripts.entry(script.as_str()).or_default().push(&step.place);
        }
    }
    scripts
}
