//! The thread on which a display writes to the terminal.

use std::io;
use std::thread::{self, JoinHandle};

/// A running display. It has a thread of its own, so that a slow or stopped terminal never delays a step.
pub struct DisplayThread(JoinHandle<()>);

impl DisplayThread {
    /// `show` must return once the run is over.
    pub(super) fn spawn(show: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        thread::Builder::new().name("console".into()).spawn(show).map(Self)
    }

    /// Runs `meanwhile`, and then waits for the display's last lines, so a blocked terminal cannot hold it up.
    pub fn finish<T>(self, meanwhile: impl FnOnce() -> T) -> T {
        let done = meanwhile();
        let _ = self.0.join();
        done
    }
}
