//! Locking that never panics.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic leaves none of this crate's data half changed, so poison means nothing.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
