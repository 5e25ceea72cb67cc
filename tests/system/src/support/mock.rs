//! Builds `tests/mocks/hip.c` as a library.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use common::paths;
use common::process::Run;
use common::skip::require_tool;
use common::version::Version;
use generator::proof;

/// Compiles it to `library` with `compiler`, against the headers of `headers`.
pub fn build(compiler: &str, headers: Version, options: &[&str], library: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    fs::create_dir_all(library.parent().context("a library lies in a folder")?)?;
    Command::new(require_tool(compiler)?)
        .args(
            proof::hip_only_includes(headers, scratch.path())?
                .iter()
                .map(|it| it.replacen("-I", "-isystem", 1)),
        )
        .args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(library)
        .arg(paths::repository().join("tests/mocks/hip.c"))
        .args(options)
        .succeeds()?;
    Ok(())
}

/// Makes `prefix` an installation of HIP 8.0, with the headers of 6.2 under that number.
pub fn install_future_major(prefix: &Path) -> Result<()> {
    let headers = downloads::fetch("headers-6.2")?.include_dir();
    common::files::copy_tree(&headers, &prefix.join("include"))?;
    let version_header = prefix.join("include/hip/hip_version.h");
    let text = fs::read_to_string(&version_header)?;
    fs::write(
        version_header,
        text.replace("MAJOR 6", "MAJOR 8")
            .replace("MINOR 2", "MINOR 0"),
    )?;
    let options = [
        "-DRUNTIME",
        "-DVERSION=80041134",
        "-Wl,-soname,libamdhip64.so.8",
    ];
    build(
        "cc",
        Version(6, 2),
        &options,
        &prefix.join("lib/libamdhip64.so.8"),
    )
}
