//! Notices the times when the commander itself was not running, as after Ctrl-Z or with a laptop's lid closed.
//! No write can arrive then, and that must not be taken for a quiet system.

use super::recorder::Clock;
use rustix::time::{ClockId, clock_gettime};
use signal_hook::SigId;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(100);
/// A busy machine can delay a thread for a moment, so a shorter gap counts only if SIGCONT ended it.
const LONGEST_DELAY: Duration = Duration::from_secs(1);

/// The spans of the run's clock during which the commander was stopped, frozen or asleep.
pub struct Suspensions {
    detector: Arc<Detector>,
    handler: SigId,
}

struct Detector {
    clock: Clock,
    was_continued: Arc<AtomicBool>,
    ticks: Mutex<Ticks>,
}

struct Ticks {
    latest: Duration,
    /// The same moment on a clock that, unlike the run's, goes on while the machine sleeps.
    latest_since_boot: Duration,
    gaps: Vec<Range<Duration>>,
}

impl Suspensions {
    pub fn watch(clock: Clock) -> io::Result<Self> {
        let was_continued = Arc::<AtomicBool>::default();
        let handler = signal_hook::flag::register(libc::SIGCONT, was_continued.clone())?;
        let ticks = Ticks { latest: clock.elapsed(), latest_since_boot: since_boot(), gaps: Vec::new() };
        let detector = Arc::new(Detector { clock, was_continued, ticks: Mutex::new(ticks) });
        let watched = Arc::downgrade(&detector);
        thread::Builder::new().name("suspensions".into()).spawn(move || {
            while watched.upgrade().map(|detector| detector.tick(|_| ())).is_some() {
                thread::sleep(TICK);
            }
        })?;
        Ok(Self { detector, handler })
    }

    /// The first suspension that overlaps these times.
    pub fn between(&self, from: Duration, to: Duration) -> Option<Range<Duration>> {
        // The caller may be the first thread to wake after a suspension, so it must look for itself.
        self.detector.tick(|gaps| gaps.iter().find(|gap| gap.start < to && from < gap.end).cloned())
    }
}

impl Drop for Suspensions {
    fn drop(&mut self) {
        signal_hook::low_level::unregister(self.handler);
    }
}

impl Detector {
    fn tick<T>(&self, read: impl FnOnce(&[Range<Duration>]) -> T) -> T {
        let mut ticks = self.ticks.lock().unwrap_or_else(PoisonError::into_inner);
        let (now, now_since_boot) = (self.clock.elapsed(), since_boot());
        let longest =
            if self.was_continued.swap(false, Ordering::Relaxed) { 2 * TICK } else { LONGEST_DELAY };
        if now_since_boot.saturating_sub(ticks.latest_since_boot) > longest {
            let gap = ticks.latest..now;
            ticks.gaps.push(gap);
        }
        (ticks.latest, ticks.latest_since_boot) = (now, now_since_boot);
        read(&ticks.gaps)
    }
}

fn since_boot() -> Duration {
    clock_gettime(ClockId::Boottime).try_into().unwrap_or_default()
}
