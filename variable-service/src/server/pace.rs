//! Keeps the server awake through a burst of requests, since waking a thread costs more than answering one.

use crate::lock::lock;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::Notify;

/// A burst ends with a silence this long, which is also all the processor time that it wastes.
const SILENCE: Duration = Duration::from_micros(100);
/// A driver that makes a few calls and leaves is no burst.
const SHORTEST_BURST: u32 = 16;

#[derive(Default)]
pub struct Pace {
    /// When requests last came, and how many times in a row they had come without a silence.
    latest: Mutex<Option<(Instant, u32)>>,
    burst: Notify,
}

impl Pace {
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
