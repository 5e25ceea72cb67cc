//! The parts of the raw API that no download has headers for, and its documentation.

mod comparison;
mod documentation;
mod shared_types;
mod sources;
mod translation;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    let suites = [
        sources::tests(),
        shared_types::tests(),
        translation::tests(),
        documentation::tests(),
    ];
    suites.into_iter().flatten().collect()
}
