//! The committed bindings are what bindgen makes of the real headers.

use std::fs;

use anyhow::{ensure, Context, Result};

use crate::harness::{tests, Test};
use generator::hip::{self, sources};
use tempfile::TempDir;
use testbed::downloads;
use testbed::version::Version;

pub fn tests() -> Result<Vec<Test>> {
    // The suites are listed before any test starts a thread.
    generator::downloaded_libclang::prefer_the_download();
    let mut tests = tests![
        derived_files_are_current,
        a_changed_value_is_noticed,
        another_patch_may_add_but_not_change
    ];
    tests.extend(Test::for_each(
        "same_as_bindgen",
        sources::read()?.into_keys(),
        same_as_bindgen,
    ));
    Ok(tests)
}

fn derived_files_are_current() -> Result<()> {
    hip::check_derived_files()
}

fn same_as_bindgen(version: Version) -> Result<()> {
    let include_dirs = sources::include_dirs(&sources::read()?[&version])?;
    hip::check_view(&hip::committed_view(version)?, &include_dirs)
}

fn a_changed_value_is_noticed() -> Result<()> {
    let version = Version(5, 7);
    let include_dirs = sources::include_dirs(&sources::read()?[&version])?;
    let mut view = hip::committed_view(version)?;
    let entry = view
        .entries
        .iter_mut()
        .find(|(key, _)| key.name == "hipMemoryTypeDevice");
    let (_, sources) = entry.context("the constant exists")?;
    sources[0] = sources[0].replace("= 1", "= 2");
    let error = hip::check_view(&view, &include_dirs)
        .err()
        .context("the check passed")?;
    ensure!(error.to_string().contains("in hipMemoryTypeDevice;"), error);
    Ok(())
}

fn another_patch_may_add_but_not_change() -> Result<()> {
    let view = hip::committed_view(Version(5, 7))?;
    let check = |from, to| hip::check_view(&view, &[another_patch(from, to)?.path().into()]);
    check(
        "hipError_t hipInit(",
        "void hipAdded(void); hipError_t hipInit(",
    )?;
    let error = check("hipError_t hipInit(", "int hipInit(")
        .err()
        .context("the check passed")?;
    ensure!(error.to_string().contains("in hipInit;"), error);
    Ok(())
}

/// HIP 5.7's headers under another patch number, with one change to `hip_runtime_api.h`.
pub fn another_patch(from: &str, to: &str) -> Result<TempDir> {
    let dir = tempfile::tempdir()?;
    let headers = dir.path().join("hip");
    testbed::files::copy_tree(
        &downloads::fetch("5.7")?.include_dir().join("hip"),
        &headers,
    )?;
    for (name, from, to) in [
        ("hip_version.h", "31921", "31922"),
        ("hip_runtime_api.h", from, to),
    ] {
        let text = fs::read_to_string(headers.join(name))?;
        ensure!(text.contains(from), "{name} lacks {from:?}");
        fs::write(headers.join(name), text.replace(from, to))?;
    }
    Ok(dir)
}
