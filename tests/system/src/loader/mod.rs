//! Loading at run time.

mod choice;
mod lifecycle;
mod other_libraries;
mod search;
mod wsl;

use anyhow::Result;
use testbed::downloads::{self, Release};

use crate::harness::Test;

pub fn tests() -> Vec<Test> {
    let groups = [
        search::tests(),
        choice::tests(),
        lifecycle::tests(),
        other_libraries::tests(),
    ];
    groups.into_iter().flatten().collect()
}

pub fn slow_tests() -> Vec<Test> {
    let mut tests = other_libraries::tests_on_real_libraries();
    tests.extend(search::tests_with_bindgen());
    tests.extend(wsl::tests());
    tests
}

/// conda-forge's build runs on the machine's own glibc, so it needs no launcher.
fn plain_release() -> Result<Release> {
    downloads::fetch("6.3")
}

/// How the probe ends its line when it has loaded `release`.
fn loads(release: &Release) -> Result<String> {
    Ok(format!(" from {}", release.runtime_library()?.display()))
}
