//! Tells running steps to end, and why. Halting one also halts those made within it.

use crate::record::Cause;
use std::cell::OnceCell;
use std::rc::Rc;
use tokio_util::sync::CancellationToken;

/// A cancellation token that also carries the cause.
#[derive(Clone, Default)]
pub struct Halt(Rc<HaltState>);

#[derive(Default)]
struct HaltState {
    token: CancellationToken,
    cause: OnceCell<Cause>,
    outer: Option<Halt>,
}

impl Halt {
    pub fn inner(&self) -> Self {
        Self(Rc::new(HaltState {
            token: self.0.token.child_token(),
            cause: OnceCell::new(),
            outer: Some(self.clone()),
        }))
    }

    /// Halts the steps. If it has been triggered before, the first cause stands.
    pub fn trigger(&self, cause: Cause) {
        if !self.is_triggered() {
            self.0.cause.get_or_init(|| cause);
            self.0.token.cancel();
        }
    }

    /// A token that is cancelled when this is triggered.
    pub fn token(&self) -> CancellationToken {
        self.0.token.clone()
    }

    pub fn is_triggered(&self) -> bool {
        self.cause().is_some()
    }

    pub fn cause(&self) -> Option<&Cause> {
        self.0.cause.get().or_else(|| self.0.outer.as_ref()?.cause())
    }

    pub async fn triggered(&self) -> &Cause {
        self.0.token.cancelled().await;
        self.cause().expect("a halt is cancelled only with a cause")
    }

    /// Gives up `work` as soon as this is halted.
    pub async fn unless_triggered<T>(&self, work: impl Future<Output = T>) -> Result<T, &Cause> {
        tokio::select! {
            biased;
            cause = self.triggered() => Err(cause),
            done = work => Ok(done),
        }
    }

    /// Halts this if `alarm` comes first, but always lets `work` come to its own end.
    pub async fn trigger_on<T>(
        &self,
        alarm: impl Future<Output = Cause>,
        work: impl Future<Output = T>,
    ) -> T {
        let mut work = std::pin::pin!(work);
        tokio::select! {
            biased;
            cause = alarm => self.trigger(cause),
            done = &mut work => return done,
        }
        work.await
    }
}
