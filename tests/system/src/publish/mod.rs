//! The crates as a new user meets them: packaged, from git, on old compilers and on other targets.

mod builds;
mod manual;
mod readme;
mod verified;

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    [
        verified::tests(),
        readme::tests(),
        builds::tests(),
        manual::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
