//! The committed bindings are what bindgen makes of the real headers.

use anyhow::{ensure, Context, Result};

use crate::harness::{tests, Test};
use common::version::Version;
use generator::hip::{self, sources};

pub fn tests() -> Result<Vec<Test>> {
    // The suites are listed before any test starts a thread.
    generator::libclang::prefer_the_download();
    let mut tests = tests![derived_files_are_current, a_changed_value_is_noticed];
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
