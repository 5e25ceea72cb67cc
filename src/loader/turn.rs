//! The lock under which libraries are loaded. It never hangs a forked child.
//!
//! A child has only the thread that forked, so a lock that another thread held stays held for ever.
//! Fork handlers cannot wait for the load to end: HIP registers its own during the load, and glibc
//! before 2.36 would deadlock on that.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::{Error, ErrorKind};

static LOCK: Mutex<()> = Mutex::new(());

/// The process's ID in the upper half, and how many threads hold or await the lock in the lower.
static USERS: AtomicUsize = AtomicUsize::new(0);
const HALF: u32 = usize::BITS / 2;
const COUNT: usize = (1 << HALF) - 1;

thread_local! {
    // For MinGW, clippy does not see the `const`.
    #[allow(clippy::missing_const_for_thread_local)]
    static IS_HOLDER: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` while no other thread loads anything.
pub fn take<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let _user = User::enter()?;
    let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    work()
}

struct User;

impl User {
    fn enter() -> Result<Self, Error> {
        let refusal = |message: &str| Error::new(ErrorKind::ProcessState, message.to_owned());
        if IS_HOLDER.try_with(Cell::get).unwrap_or(false) {
            return Err(refusal(
                "HIP was called by a library that is being loaded with it; make the call after the load",
            ));
        }
        let process = (std::process::id() as usize) << HALF;
        let join = |users: usize| {
            let is_inherited = users & COUNT != 0 && users & !COUNT != process;
            (!is_inherited).then_some(process | ((users & COUNT) + 1))
        };
        if USERS
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, join)
            .is_err()
        {
            return Err(refusal(
                "this process was forked while another thread was loading HIP, which is now half loaded; \
                 fork before the first HIP call, or start a new program",
            ));
        }
        let _ = IS_HOLDER.try_with(|is_holder| is_holder.set(true));
        Ok(Self)
    }
}

impl Drop for User {
    fn drop(&mut self) {
        let _ = IS_HOLDER.try_with(|is_holder| is_holder.set(false));
        USERS.fetch_sub(1, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_from_within_a_load_is_refused_and_does_not_hang() {
        let inner = take(|| Ok(take(|| Ok(())))).unwrap();
        assert_eq!(inner.unwrap_err().kind(), ErrorKind::ProcessState);
        assert!(take(|| Ok(())).is_ok());
    }
}
