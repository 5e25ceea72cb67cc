//! A line on the terminal that says what the report is waiting for.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

const WIDTH: usize = 60;

/// It writes to stderr, only if that is a terminal. The line is blank while no step runs.
#[derive(Default)]
pub struct Progress(Mutex<State>);

#[derive(Default)]
struct State {
    running: Vec<String>,
    done: usize,
    total: usize,
}

/// A step that lasts until it is dropped.
pub struct Running<'a>(&'a Progress, String);

impl Progress {
    /// Counts the steps from here on.
    pub fn count_to(&self, total: usize) {
        let mut state = self.state();
        (state.done, state.total) = (0, total);
    }

    pub fn step(&self, text: impl Into<String>) -> Running<'_> {
        let (text, mut state) = (text.into(), self.state());
        state.running.push(text.clone());
        state.show();
        Running(self, text)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// The oldest step is the one that may be stuck.
    fn show(&self) {
        let line = match (self.running.first(), self.total) {
            (None, _) => String::new(),
            (Some(text), 0) => format!("{text} ..."),
            (Some(text), total) => format!("{text} ({} of {total} done) ...", self.done),
        };
        if io::stderr().is_terminal() {
            let _ = io::stderr().write_all(format!("\r{line:WIDTH$}\r").as_bytes());
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        if let Some(index) = state.running.iter().position(|text| *text == self.1) {
            state.running.remove(index);
        }
        state.done += 1;
        state.show();
    }
}
