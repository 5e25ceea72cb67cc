//! `cargo xtask test`: the ordinary `cargo test`, then the tests in tests/system.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{bail, Result};
use testbed::paths;
use testbed::process::Run;

pub fn run(arguments: &[OsString]) -> Result<()> {
    let (mut is_all, mut is_list, mut words) = (false, false, Vec::new());
    for argument in arguments {
        match &*argument.to_string_lossy() {
            "--all" => is_all = true,
            "--list" => is_list = true,
            option if option.starts_with('-') => {
                bail!("`test` takes --all, --list and words of test names, but not {option}")
            }
            word => words.push(word.to_owned()),
        }
    }
    if words.is_empty() && !is_list {
        // With the user's own variables, so that it tests the user's ROCm.
        let mut cargo = cargo_test();
        cargo.args(["--workspace", "--exclude", "system-tests"]);
        cargo.args(["--features", "rocm-hip-sys/build"]).show()?;
    }
    let mut cargo = cargo_test();
    cargo.args(["--package", "system-tests"]);
    if is_list || !words.is_empty() {
        cargo.args(["--test", "system"]);
    }
    if is_list {
        cargo.args(["--", "--list"]);
    }
    if !words.is_empty() {
        cargo.env("SYSTEM_TESTS_NAMED", words.join(" "));
    } else if !is_all {
        cargo.env("SYSTEM_TESTS_QUICK", "1");
    }
    cargo.show()
}

fn cargo_test() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::repository()).arg("test");
    cargo
}
