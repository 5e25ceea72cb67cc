//! The cost of `hipGetErrorName` three ways, in one process and on one library.

use std::ffi::{c_char, c_uint, CStr};
use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

extern "C" {
    fn hipGetErrorName(status: c_uint) -> *const c_char;
}

/// The ways take turns in many short rounds, so that a busy moment hits them all alike.
const ROUNDS: usize = 101;
const ROUND_LENGTH: Duration = Duration::from_millis(5);

/// Nanoseconds for one call, while `threads` threads make them.
fn time(threads: usize, call: impl Fn(c_uint) -> *const c_char + Sync) -> f64 {
    const BATCH: u32 = 10_000;
    // SAFETY: each way returns a static C string.
    assert_eq!(unsafe { CStr::from_ptr(call(2)) }, c"hipErrorOutOfMemory");
    let start = Barrier::new(threads);
    let run = || {
        start.wait();
        let (begin, mut calls) = (Instant::now(), 0);
        while begin.elapsed() < ROUND_LENGTH {
            for _ in 0..BATCH {
                black_box(call(black_box(2)));
            }
            calls += BATCH;
        }
        begin.elapsed().as_secs_f64() * 1e9 / f64::from(calls)
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
        workers
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum::<f64>()
            / threads as f64
    })
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints a linked call's nanoseconds, then this crate's and the peer's as multiples of it.
fn main() {
    let threads = std::env::args().nth(1).unwrap().parse().unwrap();
    // SAFETY: the function takes any number.
    let round = |_| unsafe {
        [
            time(threads, |status| hipGetErrorName(status)),
            time(threads, |status| rocm_hip_sys::hipGetErrorName(status)),
            time(threads, |status| cubecl_hip_sys::hipGetErrorName(status)),
        ]
    };
    let rounds: Vec<[f64; 3]> = (0..ROUNDS).map(round).collect();
    let [ours, peer] = [1, 2].map(|way| median(rounds.iter().map(|round| round[way] / round[0])));
    println!(
        "{} {ours} {peer}",
        median(rounds.iter().map(|round| round[0]))
    );
}
