//! Holds the last schedule's teardown back until the run's monitors have decided their open deadlines.

use std::cell::Cell;
use tokio::sync::Notify;

/// Lets a schedule wait for its monitors to finish before its teardown begins.
#[derive(Default)]
pub struct MonitorBarrier {
    is_watching: Cell<bool>,
    steps_done: Notify,
    decided: Notify,
}

impl MonitorBarrier {
    /// Waits until the monitors have finished. A schedule calls it after its last case.
    pub async fn await_monitors(&self) {
        if self.is_watching.replace(false) {
            self.steps_done.notify_one();
            self.decided.notified().await;
        }
    }

    pub fn begin_watching(&self) {
        self.is_watching.set(true);
    }

    pub async fn steps_done(&self) {
        self.steps_done.notified().await;
    }

    pub fn all_decided(&self) {
        self.decided.notify_one();
    }
}
