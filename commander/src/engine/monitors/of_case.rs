//! The monitors of one case. Wherever they stand among its steps, they see all its writes from set-up on.

use super::live_panel::LivePanel;
use super::of_run::refuse_secrets;
use crate::engine::state::frame::Frame;
use crate::engine::step::entry::{omit, start};
use crate::engine::step::flow::Flow;
use crate::engine::step::known_problem::{self, KnownProblem};
use crate::engine::step::prepare::blank_info;
use crate::engine::step::tries::run_steps;
use crate::monitor::{self, Judge, Panel};
use crate::record::{Event, StepInfo, StepKey, StepOutcome, Verdict};
use crate::schedule::{self, Monitor, Step};

/// Runs the body of a case under the eyes of its monitors.
pub async fn run_body(frame: &Frame<'_>, case: &schedule::Case) -> Flow {
    if case.monitors().next().is_none() {
        return run_steps(frame, &case.steps).await;
    }
    let (mut panel, mut watching) = (Panel::default(), Vec::new());
    for (step, written) in case.monitors() {
        let frame = &Frame { here: &step.place.source.folder, ..*frame };
        let info = StepInfo { verifies: written.verifies.clone(), ..blank_info(frame, step) };
        if let Some(objection) = frame.objection_to(step) {
            omit(frame, info, objection);
            continue;
        }
        match prepare(frame, step, written, &info.id) {
            Ok((judge, marks)) => {
                let info = StepInfo { action: judge.wording(), reads: judge.variables().to_vec(), ..info };
                panel.add(step.own_id(), judge, written.armed_by.as_deref());
                watching.push((start(frame, info, false).key, marks));
            }
            Err(why) => drop(omit(frame, info, StepOutcome::because(Verdict::Error, why))),
        }
    }
    let variables = &frame.attempt.variables;
    let keys: Vec<StepKey> = watching.iter().map(|(key, _)| *key).collect();
    let mut live = LivePanel::new(frame.run, panel, keys, variables.writes_since(&frame.attempt.began));
    let flow = Box::pin(live.during(run_steps(frame, &case.steps))).await;
    let outcomes = Box::pin(live.finish(frame.halt, |_| variables.mark())).await;
    for ((step, marks), mut outcome) in watching.into_iter().zip(outcomes) {
        known_problem::apply(frame.run, step, &marks, &mut outcome);
        known_problem::apply_of_case(frame, step, &mut outcome);
        frame.run.recorder.emit(Event::StepFinished { step, outcome });
    }
    flow
}

fn prepare(
    frame: &Frame,
    step: &Step,
    written: &Monitor,
    id: &str,
) -> Result<(Box<dyn Judge>, Vec<KnownProblem>), String> {
    let judge = frame.resolving(|lookup| monitor::judge_for(written, lookup))?;
    refuse_secrets(&frame.run.plan, &*judge)?;
    Ok((judge, KnownProblem::all_on(frame, step, id)?))
}
