//! The crates have the API that `api/` records, and the guard notices when they do not.

use std::fs;
use std::path::Path;

use anyhow::{ensure, Context, Result};
use api_guard::{Part, PACKAGES, ROCM_HIP_SYS};
use common::files::copy_tree;
use common::paths;
use common::process::Run;
use regex::Regex;
use tempfile::TempDir;
use testbed::package::Package;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        the_recorded_api_is_intact,
        planted_breaks_are_found_and_additions_pass,
        a_new_set_may_only_add,
        a_build_without_rocm_stays_with_hip_7,
    ]
}

fn the_recorded_api_is_intact() -> Result<()> {
    for package in PACKAGES {
        let parts = package.parts(paths::repository())?;
        parts.iter().try_for_each(Part::check)?;
    }
    Ok(())
}

/// A copy of the crate, without the rest of the workspace.
struct Copy(TempDir);

impl Copy {
    fn new() -> Result<Self> {
        let copy = Self(tempfile::tempdir()?);
        let parts = "Cargo.lock Cargo.toml README.md bindings build.rs build_script \
                     examples/load_code_object.rs src tests/machine wrapper.h";
        for part in parts.split(' ') {
            copy_tree(&paths::repository().join(part), &copy.dir().join(part))?;
        }
        copy.replace("Cargo.toml", r"(?s)\nmembers = \[.*?\]", "")?;
        Ok(copy)
    }

    fn dir(&self) -> &Path {
        self.0.path()
    }

    fn replace(&self, file: &str, pattern: &str, replacement: &str) -> Result<()> {
        let path = self.dir().join(file);
        let text = fs::read_to_string(&path)?;
        let changed = Regex::new(pattern)?.replace_all(&text, replacement);
        ensure!(changed != text, "{file} no longer holds {pattern}");
        Ok(fs::write(path, &*changed)?)
    }

    fn add_set(&self, set: &str) -> Result<()> {
        self.replace("bindings/versions.rs", r"\)\]", &format!("), {set}]"))
    }
}

/// The lines that the guard reports as gone.
fn complaints(part: &Part) -> Result<Vec<String>> {
    let error = part.check().err().context("the guard passed")?.to_string();
    let lines = error.lines().skip(1);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('@'));
    Ok(lines.map(str::to_owned).collect())
}

fn planted_breaks_are_found_and_additions_pass() -> Result<()> {
    let copy = Copy::new()?;
    for (file, pattern, replacement) in [
        // A changed parameter type, a changed error type, a lost feature, and an addition.
        (
            "src/memory.rs",
            r"(pub fn memory_kind<T>\(\w+): \*const",
            "$1: *mut",
        ),
        (
            "src/device.rs",
            r"(pub fn devices\(\) ->) Result<(Vec<Device>), Error>",
            "$1 std::io::Result<$2>",
        ),
        ("Cargo.toml", r#"\ncli = \["#, "\ndoctor = ["),
        ("src/lib.rs", r"\nmod raw;", "$0\npub fn added() {}"),
        // A changed parameter type, a removed field, a lost trait, a changed value, and an addition.
        (
            "bindings/functions.rs",
            r"(fn hipSetDevice\(deviceId): c_int",
            "$1: c_uint",
        ),
        (
            "bindings/types.rs",
            r"(pub struct hipPos \{[^}]*)pub z: usize,",
            "$1",
        ),
        (
            "bindings/types.rs",
            r"Default, (Copy, Clone\)\]\npub struct hipPos )",
            "$1",
        ),
        (
            "bindings/constants.rs",
            r"(hipErrorNoDevice: hipError_t) = 100;",
            "$1 = 99; pub const hipAdded: u32 = 1;",
        ),
    ] {
        copy.replace(file, pattern, replacement)?;
    }
    let [rust, c] = ROCM_HIP_SYS.parts(copy.dir())?;

    let found = complaints(&rust)?;
    let expected = [
        "pub fn rocm_hip_sys::devices() -> core::result::Result<",
        "pub fn rocm_hip_sys::memory_kind<T>(*const T)",
        "feature cli",
        "feature cli | turns on build",
    ];
    let starts_as_expected = |(line, start): (&String, &str)| line.starts_with(start);
    ensure!(
        found.len() == expected.len() && found.iter().zip(expected).all(starts_as_expected),
        "{found:#?}"
    );

    let found = complaints(&c)?;
    let expected = [
        "const hipError_t | hipErrorNoDevice=100",
        "fn hipSetDevice(c_int)->hipError_t",
        "hipPos | 2.z:usize | 3 fields | Default",
    ];
    ensure!(found == expected, "{found:#?}");
    Ok(())
}

fn a_new_set_may_only_add() -> Result<()> {
    let copy = Copy::new()?;
    copy.add_set("(7, 98)")?;
    let constants = "bindings/constants.rs";
    copy.replace(
        constants,
        "pub const hipSuccess:",
        "#[cfg(not(hip_7_98))] $0",
    )?;
    let found = complaints(&ROCM_HIP_SYS.c_api(copy.dir())?)?;
    ensure!(found == ["const hipError_t | hipSuccess=0"], "{found:#?}");

    // A new major is free to remove.
    copy.replace("bindings/versions.rs", r"\(7, 98\)", "(8, 0)")?;
    copy.replace(constants, "hip_7_98", "hip_8_0")?;
    ROCM_HIP_SYS.c_api(copy.dir())?.check()
}

fn a_build_without_rocm_stays_with_hip_7() -> Result<()> {
    crate::support::probe::require_no_rocm()?;
    let copy = Copy::new()?;
    copy.add_set("(7, 98)")?;
    copy.add_set("(8, 0)")?;
    let dependency = format!("[dependencies]\nrocm-hip-sys.path = {:?}\n", copy.dir());
    let package = Package::with_manifest(&dependency)?;
    package.write(
        "src/lib.rs",
        "const _: () = assert!(rocm_hip_sys::if_hip!(>= 7.98 { true } else { false }));\n\
         const _: () = assert!(rocm_hip_sys::if_hip!(>= 8.0 { false } else { true }));\n",
    )?;
    package.cargo("check").succeeds().map(drop)
}
