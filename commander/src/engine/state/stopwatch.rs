//! The time that counts against timeouts. It stands still while an operator is being asked.

use std::cell::Cell;
use std::time::{Duration, Instant};
use tokio::sync::Notify;

/// The clock for an attempt's timeouts.
pub struct Stopwatch {
    counted: Cell<Duration>,
    running_since: Cell<Instant>,
    pauses: Cell<u32>,
    restarted: Notify,
    ran_out_at: Cell<Option<Duration>>,
}

/// Keeps a stopwatch still until it is dropped.
pub struct Paused<'a>(&'a Stopwatch);

impl Stopwatch {
    pub fn start() -> Self {
        let running_since = Cell::new(Instant::now());
        Self {
            counted: Cell::default(),
            running_since,
            pauses: Cell::new(0),
            restarted: Notify::new(),
            ran_out_at: Cell::new(None),
        }
    }

    pub fn elapsed(&self) -> Duration {
        match self.pauses.get() {
            0 => self.counted.get() + self.running_since.get().elapsed(),
            _ => self.counted.get(),
        }
    }

    pub fn pause(&self) -> Paused<'_> {
        self.counted.set(self.elapsed());
        self.pauses.set(self.pauses.get() + 1);
        Paused(self)
    }

    /// As [`Self::after`], for the time limit of the case.
    pub async fn run_out(&self, limit: Duration) {
        let end = self.elapsed().saturating_add(limit);
        self.after(limit).await;
        self.ran_out_at.set(Some(end));
    }

    /// The reading at which the case's time was up, once that has passed.
    pub fn ran_out_at(&self) -> Option<Duration> {
        self.ran_out_at.get()
    }

    /// Completes once this much more time has counted, from the call.
    pub fn after(&self, span: Duration) -> impl Future<Output = ()> {
        let target = self.elapsed().saturating_add(span);
        async move {
            while let Some(left) = target.checked_sub(self.elapsed()).filter(|left| !left.is_zero()) {
                match self.pauses.get() {
                    0 => tokio::time::sleep(left).await,
                    _ => self.restarted.notified().await,
                }
            }
        }
    }
}

impl Drop for Paused<'_> {
    fn drop(&mut self) {
        let stopwatch = self.0;
        stopwatch.pauses.set(stopwatch.pauses.get() - 1);
        stopwatch.running_since.set(Instant::now());
        stopwatch.restarted.notify_waiters();
    }
}
