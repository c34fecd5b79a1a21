//! The services that an attempt has started and not yet stopped.

use crate::record::{Cause, StepKey};
use std::cell::{OnceCell, RefCell};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Services {
    started: RefCell<Vec<Handle>>,
    first_death: OnceCell<Cause>,
}

struct Handle {
    name: String,
    step: StepKey,
    stop: CancellationToken,
    watching: JoinHandle<()>,
}

impl Services {
    /// `watching` must end the service, and record that, once `stop` is cancelled.
    pub fn add(&self, name: String, step: StepKey, stop: CancellationToken, watching: JoinHandle<()>) {
        self.started.borrow_mut().push(Handle { name, step, stop, watching });
    }

    /// Whether one is still running that was started by a step for which `is_wanted` holds.
    pub fn is_running(&self, is_wanted: impl Fn(StepKey) -> bool) -> bool {
        self.started.borrow().iter().any(|handle| is_wanted(handle.step) && !handle.watching.is_finished())
    }

    pub fn note_death(&self, cause: &Cause) {
        self.first_death.get_or_init(|| cause.clone());
    }

    pub fn first_death(&self) -> Option<&Cause> {
        self.first_death.get()
    }

    /// Whether there was one of that name.
    pub async fn stop(&self, name: &str) -> bool {
        let Some(position) = self.started.borrow().iter().rposition(|handle| handle.name == name) else {
            return false;
        };
        let handle = self.started.borrow_mut().remove(position);
        handle.end().await;
        true
    }

    pub async fn stop_all(&self) {
        self.stop_those(|_| true).await;
    }

    /// Chosen by the step that started each. The last started is the first stopped, as it may depend on the others.
    pub async fn stop_those(&self, is_chosen: impl Fn(StepKey) -> bool) {
        let chosen: Vec<Handle> =
            self.started.borrow_mut().extract_if(.., |handle| is_chosen(handle.step)).collect();
        for handle in chosen.into_iter().rev() {
            handle.end().await;
        }
    }
}

impl Handle {
    async fn end(self) {
        self.stop.cancel();
        if let Err(panicked) = self.watching.await {
            std::panic::resume_unwind(panicked.into_panic());
        }
    }
}
