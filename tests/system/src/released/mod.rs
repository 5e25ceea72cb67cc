//! What was released keeps working.

mod guard;
mod programs;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    let mut tests = guard::tests();
    tests.extend(programs::tests());
    tests
}
