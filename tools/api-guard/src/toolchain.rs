//! The one version of Rust that reads the API.
//!
//! rustdoc's JSON changes with nearly every release, and so do the paths in it of the standard
//! library's types. A record is only comparable with what the same version writes.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use common::clean_env::{cargo_in, without_rocm};
use common::process::Run;
use testbed::build_dir;

/// To raise it, take the public-api that reads the new JSON, delete `api/*.rust.txt`, and run
/// `cargo xtask api --from` on a checkout of the last release.
const VERSION: &str = "1.95.0";

/// Cargo in `dir` with that version: the machine's own if it fits, or else conda-forge's.
pub fn cargo(dir: &Path) -> Result<Command> {
    let mut own = without_rocm("rustdoc");
    let own = own.current_dir(dir).arg("--version").succeeds()?;
    let mut cargo = cargo_in(dir);
    if !own.stdout.starts_with(&format!("rustdoc {VERSION} ")) {
        let bin = downloads::fetch_conda_tool(&format!("rust={VERSION}"))?.join("bin");
        let clean = cargo;
        cargo = Command::new(bin.join("cargo"));
        // `cargo_in` removes variables, and this Cargo must not see them either.
        for (removed, _) in clean.get_envs() {
            cargo.env_remove(removed);
        }
        cargo.current_dir(dir);
        cargo.envs([
            ("RUSTC", bin.join("rustc")),
            ("RUSTDOC", bin.join("rustdoc")),
        ]);
    }
    cargo.env("CARGO_TARGET_DIR", build_dir::current());
    Ok(cargo)
}
