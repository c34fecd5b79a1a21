//! Puts values and steps into the form in which the journal and the operator get them, with secrets masked.

use super::Frame;
use crate::engine::state::recorder::seconds;
use crate::record::{Measurement, StepInfo};
use variable_service::Value;

/// Longer values are cut short in the journal. `variables.jsonl` has them whole.
const LONGEST_SHOWN: usize = 4096;

impl Frame<'_> {
    /// A value as the journal quotes it. Secrets are masked first, since a cut could leave half of one.
    pub fn shown(&self, value: &[u8]) -> String {
        let secrets = self.run.variables.secrets();
        let masked = secrets.mask(value);
        match masked.split_at_checked(LONGEST_SHOWN) {
            Some((start, [_, ..])) => format!("{}… ({} bytes)", String::from_utf8_lossy(start), value.len()),
            _ => String::from_utf8_lossy(&masked).into_owned(),
        }
    }

    /// Masks the secrets in a step that is shown to the operator, since that does not go through the recorder.
    pub fn masked(&self, info: StepInfo) -> StepInfo {
        let secrets = self.run.variables.secrets();
        let mask = |text: &str| secrets.mask_text(text).into_owned();
        // The operator sees the step by itself, and so needs the value even of a loop that is further out.
        let loop_value = self.position.loop_value.map(mask);
        StepInfo { loop_value, action: mask(&info.action), name: info.name.as_deref().map(mask), ..info }
    }

    pub fn measure(&self, variable: String, value: &Value) -> Measurement {
        let age = seconds(self.run.recorder.clock.elapsed().saturating_sub(value.time));
        Measurement { variable, value: self.shown(&value.bytes), age, ..Measurement::default() }
    }
}
