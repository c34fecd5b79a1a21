//! Locks a mutex, ignoring poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks the mutex even if its last holder panicked, because teardown must still be able to use the
/// variables.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
