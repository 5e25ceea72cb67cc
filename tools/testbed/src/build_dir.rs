//! The target folders in which users' packages are built.
//!
//! Those packages have the same names, so two that were built at once would replace each other's
//! programs. A thread therefore locks a folder, against other threads and processes alike.

use std::cell::{OnceCell, RefCell};
use std::fs::File;
use std::path::PathBuf;

use crate::{files, paths};
use anyhow::Result;

struct Locked {
    dir: PathBuf,
    _lock: File,
}

thread_local! {
    static OWN: OnceCell<Locked> = const { OnceCell::new() };
    static NAMED: RefCell<Option<PathBuf>> = const { RefCell::new(None) };
}

/// The folder that [`with_named`] chose, or else this thread's own.
pub fn current() -> PathBuf {
    let own = || OWN.with(|own| own.get_or_init(first_free).dir.clone());
    NAMED.with_borrow(Clone::clone).unwrap_or_else(own)
}

/// Waits for the folder `name`, in which `work` then builds. Tests that share costly dependencies
/// take turns in one folder, so that those compile once.
pub fn with_named<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Restore(Option<PathBuf>);
    impl Drop for Restore {
        fn drop(&mut self) {
            NAMED.set(self.0.take());
        }
    }
    let dir = dir(name);
    let _lock = files::lock(&dir.with_extension("lock"))?;
    let _restore = Restore(NAMED.replace(Some(dir)));
    work()
}

fn dir(name: &str) -> PathBuf {
    paths::target().join("dependents").join(name)
}

fn first_free() -> Locked {
    let try_lock = |number: u32| {
        let dir = dir(&number.to_string());
        let lock = files::lock_file(&dir.with_extension("lock")).expect("target/ can be written");
        lock.try_lock().ok()?;
        Some(Locked { dir, _lock: lock })
    };
    (0..1000).find_map(try_lock).expect("target/ allows locks")
}
