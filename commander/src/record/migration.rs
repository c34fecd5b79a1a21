//! Fills in what a journal of format 1 lacks: the pauses of the run, and the causes of its steps.

use super::{CauseKind, Event, PauseReason, Pauses, Seconds, StepOutcome};

/// Old journals tell of a wait for a resource only in a notice, with its name between these two texts.
const AROUND_RESOURCE: [&str; 2] = [" is waiting for ", ", which is held by "];

/// In format 1, a step has a message exactly if it has a cause of its own.
pub fn infer_cause(outcome: &mut StepOutcome) {
    if outcome.cause.is_none() && outcome.message.is_some() {
        outcome.cause = Some(CauseKind::usual_for(outcome.verdict));
    }
}

/// Takes the silence before an operator's action, and around a notice of a held resource, for a pause.
#[derive(Debug, Default)]
pub struct PauseInference {
    /// When a step or an attempt last began or ended.
    last_activity: Seconds,
    resource_waits: Vec<PauseReason>,
}

impl PauseInference {
    pub fn apply(&mut self, time: Seconds, event: &Event, pauses: &mut Pauses) {
        match event {
            Event::Operator(_) => {
                pauses.begin(None, PauseReason::Operator, self.last_activity);
                pauses.end(None, &PauseReason::Operator, time);
            }
            Event::Notice { message } => {
                let [before, after] = AROUND_RESOURCE;
                let name = message.split_once(after).and_then(|(start, _)| start.rsplit_once(before));
                if let Some(reason) = name.map(|(_, name)| PauseReason::Resource(name.into())) {
                    pauses.begin(None, reason.clone(), self.last_activity);
                    self.resource_waits.push(reason);
                }
            }
            Event::AttemptStarted { .. }
            | Event::AttemptFinished { .. }
            | Event::StepStarted(_)
            | Event::StepFinished { .. }
            | Event::StepOmitted { .. }
            | Event::ShardJoined(_) => {
                self.last_activity = time;
                self.resource_waits.drain(..).for_each(|reason| pauses.end(None, &reason, time));
            }
            _ => {}
        }
    }
}
