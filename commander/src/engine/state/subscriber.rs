//! How a display follows a run without sharing a lock with the engine.

use crate::engine::operator::front_end::{FrontEnds, Update};
use crate::record::{Entry, Results};

/// Receives the events of a run. It is called on the engine's thread, so it must never block: it passes what
/// it needs to a thread of its own.
pub trait Subscriber {
    /// Called with each entry as it is recorded, even when the journal can no longer be written.
    fn event(&mut self, entry: &Entry);

    /// Called several times a second, for a subscriber that keeps no results of its own.
    fn refresh(&mut self, _results: &Results) {}

    /// Called after the last event.
    fn end(&mut self, results: &Results);
}

impl Subscriber for FrontEnds {
    fn event(&mut self, entry: &Entry) {
        self.send(|| Update::Event(entry.clone()));
    }

    fn end(&mut self, _results: &Results) {
        self.send(|| Update::Ended);
    }
}
