//! What a store is made with: its trace and its clock.

use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

/// The trace file and the clock with which a [`Store`] is created.
pub struct Options {
    /// `variables.jsonl`, opened for appending. A torn last line in it is cut off.
    pub trace: Option<File>,
    /// A write's time is `offset + origin.elapsed()`, but never earlier than the line before it.
    pub origin: Instant,
    pub offset: Duration,
    /// Called once, if the trace cannot be written. The store goes on working.
    pub on_trace_error: Box<dyn Fn(&io::Error) + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        Self { trace: None, origin: Instant::now(), offset: Duration::ZERO, on_trace_error: Box::new(|_| ()) }
    }
}
