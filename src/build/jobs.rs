//! Runs jobs side by side, within Cargo's limit on jobs.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{mpsc, OnceLock};
use std::thread;

use jobserver::Client;

/// What `work` gives for each of `items`, in their order. None starts after one `is_failure`.
pub fn run<T: Send, R: Send>(
    items: &mut [T],
    is_build_script: bool,
    work: impl Fn(&mut T) -> R + Sync,
    is_failure: impl Fn(&R) -> bool + Sync,
) -> io::Result<Vec<R>> {
    if let [only] = items {
        return Ok(vec![work(only)]);
    }
    let (work, is_failure) = (&work, &is_failure);
    // A slot is a token of the jobserver, or `None` for the job that this process counts as.
    let (free, slots) = mpsc::channel();
    let _ = free.send(None);
    let granted = free.clone();
    let tokens = client(is_build_script)?.into_helper_thread(move |token| {
        if let Ok(token) = token {
            let _ = granted.send(Some(token));
        }
    })?;
    let has_failed = &AtomicBool::new(false);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for item in items {
            tokens.request_token();
            let Ok(slot) = slots.recv() else { break };
            if has_failed.load(Ordering::Relaxed) {
                break;
            }
            let free = free.clone();
            threads.push(thread::Builder::new().spawn_scoped(scope, move || {
                let result = work(item);
                if is_failure(&result) {
                    has_failed.store(true, Ordering::Relaxed);
                }
                if slot.is_none() {
                    let _ = free.send(None);
                }
                result
            })?);
        }
        // Spare tokens go back now, not when the slowest file is done.
        drop((tokens, slots));
        let results = threads.into_iter().map(|thread| thread.join());
        Ok(results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect())
    })
}

fn client(is_build_script: bool) -> io::Result<Client> {
    static CARGO: OnceLock<Option<Client>> = OnceLock::new();
    let inherited = is_build_script.then(|| CARGO.get_or_init(cargos_client).clone());
    match inherited.flatten() {
        Some(client) => Ok(client),
        None => Client::new(thread::available_parallelism().map_or(0, |cores| cores.get() - 1)),
    }
}

fn cargos_client() -> Option<Client> {
    // SAFETY: Cargo starts a build script with the descriptors that CARGO_MAKEFLAGS names open and
    // meant for this. The client checks that they are pipes and works on duplicates.
    unsafe { Client::from_env_ext(true) }.client.ok()
}
