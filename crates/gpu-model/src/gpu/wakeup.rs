//! Waiting for a change in plain memory, without spinning.
//!
//! Nothing reports a store to a doorbell or a signal, so a waiting thread polls, ever more slowly.
//! Whoever knows that it has something to look at wakes it early.

use crate::lock;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

/// For the threads of the queues.
pub static QUEUES: Wakeup = Wakeup::new();
/// For the program's threads that wait for a signal.
pub static HOST: Wakeup = Wakeup::new();

pub struct Wakeup {
    state: Mutex<State>,
    woken: Condvar,
}

struct State {
    wakes: u64,
    sleepers: usize,
}

impl Wakeup {
    const fn new() -> Self {
        Self {
            state: Mutex::new(State {
                wakes: 0,
                sleepers: 0,
            }),
            woken: Condvar::new(),
        }
    }

    pub fn wake(&self) {
        let mut state = lock(&self.state);
        state.wakes += 1;
        let has_sleepers = state.sleepers > 0;
        drop(state);
        if has_sleepers {
            self.woken.notify_all();
        }
    }

    /// Calls `poll` until it gives a value.
    pub fn wait_for<T>(&self, mut poll: impl FnMut() -> Option<T>) -> T {
        let mut pause = SHORTEST_PAUSE;
        loop {
            let seen = lock(&self.state).wakes;
            if let Some(value) = poll() {
                return value;
            }
            let mut state = lock(&self.state);
            if state.wakes == seen {
                state.sleepers += 1;
                (state, _) =
                    (self.woken.wait_timeout(state, pause)).unwrap_or_else(PoisonError::into_inner);
                state.sleepers -= 1;
                pause = LONGEST_PAUSE.min(2 * pause);
            }
        }
    }
}
