//! Things that are costly to make, and that several tests need.

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

type Slot = Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>;

static FIXTURES: Mutex<BTreeMap<&Location, Slot>> = Mutex::new(BTreeMap::new());

/// What `make` returns, made once for all the tests that reach this call.
#[track_caller]
pub fn shared<T: Any + Send + Sync>(make: fn() -> Result<T>) -> Result<Arc<T>> {
    let slot = lock(&FIXTURES)
        .entry(Location::caller())
        .or_default()
        .clone();
    let mut slot = lock(&slot);
    if let Some(made) = slot.clone().and_then(|made| made.downcast().ok()) {
        return Ok(made);
    }
    let made = Arc::new(make()?);
    *slot = Some(made.clone());
    Ok(made)
}

/// Removes their temporary folders, which a static would leave behind.
pub fn drop_all() {
    lock(&FIXTURES).clear();
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
