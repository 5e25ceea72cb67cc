//! Tells the user what a long wait is for. The bars show on a terminal only; a log gets the lines.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::files;

const TICK: Duration = Duration::from_millis(200);

/// A bar that counts bytes, and goes away when it is dropped.
pub fn bar(total: u64) -> Result<ProgressBar> {
    let template = "[{bar:40}] {decimal_bytes} of {decimal_total_bytes}, {eta} left";
    let style = ProgressStyle::with_template(template)?.progress_chars("=> ");
    Ok(ProgressBar::new(total).with_style(style))
}

/// Likewise, for work of unknown size.
pub fn spinner() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {elapsed}")?;
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(TICK);
    Ok(spinner)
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
            if end.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout) {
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
