//! Infers the pauses of a run whose journal has no events for them, as those of version 0.2.0 and before.

use super::{Event, PauseReason, Pauses, Seconds};

/// Old journals tell of a wait for a resource only in a notice, with its name between these two texts.
const AROUND_RESOURCE: [&str; 2] = [" is waiting for ", ", which is held by "];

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
