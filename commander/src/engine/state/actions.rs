//! What an operator's actions do to a run, and their record.

use super::inbox::Stop;
use super::run::Run;
use crate::engine::operator::breakpoint::{cases_as_planned, check_breakpoint};
use crate::engine::operator::presence::Operator;
use crate::engine::operator::prompt::Action;
use crate::record::{Event, OperatorAction, Owner};
use variable_service::Scope;

/// As `variables.jsonl` names them.
pub const WRITER: &str = "operator";

/// Where the run stood when the operator acted.
pub struct Whereabouts {
    pub owner: Option<Owner>,
    pub variables: Scope,
    /// Its full id.
    pub step: Option<String>,
}

/// An action made while no question is open. Answers that come then were typed ahead, and are dropped.
pub fn interject(run: &Run, operator: &Operator, action: &Action) {
    if action.is_aside() || *action == Action::Quit {
        let (owner, variables) = run.under_way.borrow().last().cloned().unzip();
        let step = {
            let results = run.recorder.results.lock();
            let mut running = results.running.iter().map(|&key| &results[key].info);
            running.rfind(|step| Some(&step.owner) == owner.as_ref()).map(|step| step.id.clone())
        };
        let variables = variables.unwrap_or_else(|| run.variables.root());
        act(run, operator, &Whereabouts { owner, variables, step }, action);
    }
}

pub fn act(run: &Run, operator: &Operator, whereabouts: &Whereabouts, action: &Action) {
    if let Err(refusal) = apply(run, operator, &whereabouts.variables, action) {
        return run.notice(refusal);
    }
    record(run, operator, whereabouts, action.word(), action.text());
    if *action == Action::Quit {
        run.stop(Stop::Operator);
    }
}

pub fn end_of_input(run: &Run, operator: &Operator, whereabouts: &Whereabouts) {
    operator.hang_up();
    record(run, operator, whereabouts, Action::Quit.word(), Some("end of input".into()));
}

/// Does what an action does besides answering, or says why it cannot.
fn apply(run: &Run, operator: &Operator, variables: &Scope, action: &Action) -> Result<(), String> {
    match action {
        Action::Set { name, value } => {
            let set = variables.set(name, value.clone().into(), WRITER);
            set.map_err(|refusal| format!("{name} was not set: {refusal}"))?;
            run.readings.borrow_mut().typed_over.insert(name.clone());
        }
        Action::Break(_) | Action::Pause if run.jobs > 1 => {
            return Err("a run with several jobs cannot pause".into());
        }
        Action::Break(id) => {
            check_breakpoint(id, &run.plan, cases_as_planned(&run.plan, &run.recorder.results.lock()))?;
            operator.add_breakpoint(id);
        }
        Action::Unbreak(id) => operator.remove_breakpoint(id)?,
        Action::Pause => operator.pause_at_next_step(),
        _ => {}
    }
    Ok(())
}

fn record(run: &Run, operator: &Operator, whereabouts: &Whereabouts, word: &str, text: Option<String>) {
    let (case, at) = (whereabouts.owner.as_ref().and_then(Owner::case).cloned(), whereabouts.step.clone());
    let action = OperatorAction { operator: operator.name.clone(), action: word.into(), text, case, at };
    run.recorder.emit(Event::Operator(action));
}
