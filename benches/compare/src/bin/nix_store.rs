//! Searches the Nix store below a root. Prints the search's time as a multiple of one bare listing
//! of the store, and the most heap bytes that it held.

use std::alloc::{GlobalAlloc, Layout, System};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use rocm_hip_sys::discover::{Environment, Source};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `alloc` got this pointer from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) };
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() {
    let root = PathBuf::from(std::env::args_os().nth(1).unwrap());
    let store = root.join("nix/store");
    let environment = Environment::for_target("x86_64-unknown-linux-gnu")
        .with_root(&root)
        .with_variable("ROCM_PATH", store.join("0-rocm-runtime-6.3.3"));

    let start = Instant::now();
    assert!(std::fs::read_dir(&store).unwrap().count() > 0);
    let listing = start.elapsed();

    let start = Instant::now();
    let trace = environment.search();
    let search = start.elapsed();
    assert_eq!(trace.installation().unwrap().source(), &Source::NixStore);
    println!(
        "{} {}",
        search.div_duration_f64(listing),
        PEAK.load(Relaxed)
    );
}
