//! Tells the user what a long wait is for. The bars show on a terminal only; a log gets the lines.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::files;

/// A bar that counts bytes, and goes away when it is dropped.
pub fn bar(total: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match total {
        Some(total) => (
            ProgressBar::new(total),
            "[{bar:40}] {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        ),
        None => (ProgressBar::new_spinner(), "{spinner} {decimal_bytes}"),
    };
    let style = ProgressStyle::with_template(template)?.progress_chars("=> ");
    Ok(bar.with_style(style).with_finish(ProgressFinish::AndClear))
}

/// Does `work`, and meanwhile shows on `bar` what `measure` returns.
pub fn watch<T>(bar: ProgressBar, measure: impl Fn() -> u64 + Send, work: impl FnOnce() -> T) -> T {
    if bar.is_hidden() {
        return work();
    }
    thread::scope(|scope| {
        let (_working, end) = mpsc::channel::<()>();
        scope.spawn(move || loop {
            bar.set_position(measure());
            if end.recv_timeout(Duration::from_millis(200)) != Err(RecvTimeoutError::Timeout) {
                break;
            }
        });
        work()
    })
}

/// The size of the files that lie directly in `dir`.
pub fn bytes_in(dir: &Path) -> u64 {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let files = entries.flat_map(|entry| entry.metadata());
    files
        .filter(|file| file.is_file())
        .map(|file| file.len())
        .sum()
}

/// Like [`files::lock`], for a lock that another run may hold for minutes.
pub fn wait_for_turn(path: &Path) -> Result<File> {
    let file = files::lock_file(path)?;
    if file.try_lock().is_err() {
        eprintln!(
            "Waiting for another download, which holds {}",
            path.display()
        );
        file.lock()?;
    }
    Ok(file)
}
