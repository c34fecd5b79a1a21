//! Keeps the server awake through a burst of requests, since waking a thread costs more than answering one.

use crate::lock::lock;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::Notify;

/// A burst ends after this long without a request. It is also the most processor time wasted at the end of a
/// burst.
const SILENCE: Duration = Duration::from_micros(100);
/// The number of requests that starts busy polling, so that a driver that makes only a few calls does not.
const SHORTEST_BURST: u32 = 16;

/// Detects bursts of requests and keeps the runtime polling during them.
#[derive(Default)]
pub struct BusyPoller {
    /// When requests last came, and how many times in a row they had come without a silence.
    latest: Mutex<Option<(Instant, u32)>>,
    burst: Notify,
}

impl BusyPoller {
    pub fn note_requests(&self) {
        let (now, mut latest) = (Instant::now(), lock(&self.latest));
        let count =
            latest.filter(|(then, _)| now - *then < SILENCE).map_or(0, |(_, count)| count.saturating_add(1));
        *latest = Some((now, count));
        if count == SHORTEST_BURST {
            self.burst.notify_one();
        }
    }

    pub async fn stay_awake_in_bursts(self: Arc<Self>) {
        loop {
            self.burst.notified().await;
            while lock(&self.latest).is_some_and(|(then, _)| then.elapsed() < SILENCE) {
                // This has the runtime look for events without sleeping.
                tokio::task::yield_now().await;
            }
        }
    }
}
