//! Records the beginning and the end of a pause.

use super::recorder::Recorder;
use crate::record::{Event, Owner, PauseReason};

/// A pause that is in the journal as begun. Dropping it records the end, so a cancelled wait ends it too.
pub struct RecordedPause<'a> {
    recorder: &'a Recorder,
    owner: Owner,
    reason: PauseReason,
}

impl<'a> RecordedPause<'a> {
    pub fn begin(recorder: &'a Recorder, owner: Owner, reason: PauseReason) -> Self {
        recorder.queue(Event::Paused { owner: owner.clone(), reason: reason.clone() });
        Self { recorder, owner, reason }
    }
}

impl Drop for RecordedPause<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.recorder.queue(Event::PauseEnded { owner: self.owner.clone(), reason: self.reason.clone() });
        }
    }
}
