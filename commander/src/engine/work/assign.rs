//! Gives a value to a variable or to a local name.

use crate::engine::state::frame::Frame;
use crate::engine::state::readings::Origin;
use crate::record::{StepOutcome, Verdict};
use bytes::Bytes;
use variable_service::MAX_VALUE;

/// `writer` is the full id of the step.
pub fn to_variable(frame: &Frame, writer: &str, name: &str, value: Bytes, origin: Origin) -> StepOutcome {
    if frame.is_command_variable(name) {
        frame.note_command();
    }
    if let Err(refusal) = frame.attempt.variables.set(name, value.clone(), writer) {
        return StepOutcome::because(Verdict::Error, refusal.to_string());
    }
    frame.note_assignment(name, value, writer, origin);
    frame.branch().matched.borrow_mut().retain(|(matched, _)| matched != name);
    StepOutcome::of(Verdict::Passed)
}

pub fn to_local(frame: &Frame, name: &str, value: Bytes, origin: Origin) -> StepOutcome {
    if value.len() > MAX_VALUE {
        return StepOutcome::because(
            Verdict::Error,
            format!("{name} would pass the limit of 16 MiB for a value"),
        );
    }
    StepOutcome {
        locals: Vec::from_iter(frame.set_local(name, value, origin)),
        ..StepOutcome::of(Verdict::Passed)
    }
}
