//! Builds the C files of `tests/mocks`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use testbed::downloads;
use testbed::files::copy_tree;

use generator::hip::set_proof;
use testbed::paths;
use testbed::process::Run;
use testbed::skip::require_tool;
use testbed::version::Version;

pub const SHARED: &[&str] = &["-shared", "-fPIC"];

/// Compiles the file `source` of that folder to `output`.
pub fn compile(compiler: &str, source: &str, options: &[&str], output: &Path) -> Result<()> {
    fs::create_dir_all(output.parent().context("a file lies in a folder")?)?;
    Command::new(require_tool(compiler)?)
        .args(["-Wall", "-Wextra", "-Werror", "-o"])
        .arg(output)
        .arg(paths::repository().join("tests/mocks").join(source))
        .args(options)
        .succeeds()
        .map(drop)
}

/// Compiles `hip.c` to `library`, against the headers of the HIP version `headers`.
pub fn build(compiler: &str, headers: Version, options: &[&str], library: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let includes = set_proof::hip_only_includes(headers, scratch.path())?;
    let includes: Vec<_> = includes
        .iter()
        .map(|option| option.replacen("-I", "-isystem", 1))
        .collect();
    let includes: Vec<_> = includes.iter().map(String::as_str).collect();
    compile(
        compiler,
        "hip.c",
        &[&includes, SHARED, options].concat(),
        library,
    )
}

/// Makes `prefix` an installation of HIP 8.0: the headers of 6.2 under that number, with a
/// kilobyte more at the start of the two structs that the safe helpers pass.
pub fn install_future_major(prefix: &Path) -> Result<()> {
    let include_dir = prefix.join("include");
    copy_tree(
        &downloads::fetch("headers-6.2")?.include_dir(),
        &include_dir,
    )?;
    for (header, old, new) in [
        ("hip_version.h", "MAJOR 6", "MAJOR 8"),
        ("hip_version.h", "MINOR 2", "MINOR 0"),
        (
            "hip_runtime_api.h",
            "struct hipDeviceProp_t {",
            "struct hipDeviceProp_t { char later[1024];",
        ),
        (
            "hip_runtime_api.h",
            "struct hipPointerAttribute_t {",
            "struct hipPointerAttribute_t { char later[1024];",
        ),
    ] {
        let header = include_dir.join("hip").join(header);
        let text = fs::read_to_string(&header)?;
        ensure!(text.contains(old), "{header:?} lacks {old:?}");
        fs::write(header, text.replace(old, new))?;
    }
    let options = [
        "-DRUNTIME",
        "-DVERSION=80041134",
        "-Wl,-soname,libamdhip64.so.8",
        &format!("-isystem{}", include_dir.display()),
    ];
    compile(
        "cc",
        "hip.c",
        &[SHARED, &options].concat(),
        &prefix.join("lib/libamdhip64.so.8"),
    )
}
