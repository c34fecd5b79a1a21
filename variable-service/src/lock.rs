//! Takes a lock whatever became of its last holder.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic elsewhere must not take the variables away from teardown.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
