//! rocm-libs-sys: its bindings, and how it finds and judges a library.
//! In `library_jobs`, the libraries do real work.

mod bindings;
mod enumerators;
mod mocked;
mod probe;
mod real;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    [
        bindings::tests(),
        real::tests(),
        mocked::tests(),
        enumerators::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
