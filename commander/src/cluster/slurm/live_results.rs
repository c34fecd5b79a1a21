//! The results of a job's shards as they run, for the progress display.

use crate::engine::Subscriber;
use crate::record::{Entry, Results};

/// The results so far, and the displays that follow them. The merged journal does not depend on this.
pub struct LiveResults {
    pub results: Results,
    pub subscribers: Vec<Box<dyn Subscriber>>,
}

impl LiveResults {
    /// An entry that does not fit is ignored, because the merge will meet it too and report it.
    pub fn apply(&mut self, entry: Entry) {
        self.subscribers.iter_mut().for_each(|subscriber| subscriber.event(&entry));
        let _ = self.results.apply(entry);
    }

    pub fn refresh_subscribers(&mut self) {
        self.subscribers.iter_mut().for_each(|subscriber| subscriber.refresh(&self.results));
    }

    pub fn end_subscriptions(&mut self) {
        self.subscribers.drain(..).for_each(|mut subscriber| subscriber.end(&self.results));
    }
}
