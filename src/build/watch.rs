//! Tells Cargo when to rerun the build script.

use std::env;
use std::path::{Path, PathBuf};

use super::context::Context;
use crate::files::real_path;

/// Watches `files`, but not those in `OUT_DIR`. Only the script writes there, so they are newer
/// than its start, and Cargo would rerun it for ever.
pub fn files(files: impl IntoIterator<Item = impl AsRef<Path>>, context: &mut Context) {
    if !context.tells_cargo {
        return;
    }
    let scripts_dir = real_dir("OUT_DIR");
    for file in files {
        let file = file.as_ref();
        let holds_it = |dir| real_path(file).is_ok_and(|real| real.starts_with(dir));
        if !context.watched.insert(file.into()) || scripts_dir.as_ref().is_some_and(holds_it) {
            continue;
        }
        if !context.cargo.rerun_if_changed(file) {
            everything(context);
        }
    }
}

/// Watches for new headers in `dirs`. Cargo can only watch all that is below a folder, which rules
/// out one that holds the build's outputs or the package's Rust code.
pub fn header_dirs<'a>(dirs: impl Iterator<Item = &'a PathBuf>, context: &mut Context) {
    let busy = [
        real_dir("OUT_DIR"),
        real_dir("CARGO_MANIFEST_DIR").map(|package| package.join("src")),
        real_path(context.out_dir()).ok(),
    ];
    let is_quiet = |real: PathBuf| !busy.iter().flatten().any(|dir| dir.starts_with(&real));
    let quiet = dirs.filter(|dir| real_path(dir).is_ok_and(is_quiet));
    files(quiet, context);
}

/// Makes the next build rerun the script, whatever changes: Cargo does so for a missing file.
pub fn everything(context: &mut Context) {
    let missing = "the-inputs-of-some-HIP-kernels-are-not-known";
    context.cargo.add("rerun-if-changed", missing);
}

fn real_dir(variable: &str) -> Option<PathBuf> {
    real_path(env::var_os(variable)?.as_ref()).ok()
}
