//! The bindings agree with the C compilers on every size, offset, value and type.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use generator::hip::{committed_dir, set_proof, sources};
use generator::proof::Platform;
use regex::Regex;
use testbed::files::{copy_tree, write_file};
use testbed::process::Run;
use testbed::skip::require_tool;
use testbed::version::Version;

use crate::generated::another_patch;
use crate::harness::{shared, tests, Test};

pub fn tests() -> Result<Vec<Test>> {
    let mut tests = tests![
        another_patch_is_compared_with_the_record,
        the_hand_written_launch_function_matches_hip_ext
    ];
    // These two groups read the committed measurements, and no headers.
    tests.push(Test::new("linux::planted_faults_are_found", || {
        planted_faults_are_found(Platform::Linux)
    }));
    tests.extend(Test::for_each("linux", versions()?, |version| {
        none_of(&shared(|| false_facts(Platform::Linux))?[&version])
    }));
    tests.push(Test::new("windows::planted_faults_are_found", || {
        planted_faults_are_found(Platform::Windows)
    }));
    tests.extend(Test::for_each("windows", versions()?, |version| {
        none_of(&shared(|| false_facts(Platform::Windows))?[&version])
    }));

    tests.extend(Test::for_each("linux_headers", versions()?, |version| {
        the_record_is_current(version, Platform::Linux)
    }));
    tests.extend(Test::for_each("windows_headers", versions()?, |version| {
        the_record_is_current(version, Platform::Windows)
    }));
    Ok(tests)
}

fn versions() -> Result<Vec<Version>> {
    Ok(sources::read()?.into_keys().collect())
}

fn false_facts(platform: Platform) -> Result<BTreeMap<Version, Vec<String>>> {
    set_proof::false_facts(&committed_dir(), &versions()?, platform)
}

pub fn none_of(false_facts: &[String]) -> Result<()> {
    ensure!(
        false_facts.is_empty(),
        "C disagrees on the {}",
        false_facts.join(", the ")
    );
    Ok(())
}

fn the_record_is_current(version: Version, platform: Platform) -> Result<()> {
    let include_dirs = sources::include_dirs(&sources::read()?[&version])?;
    none_of(&set_proof::stale_facts(
        version,
        &include_dirs,
        &[platform],
    )?)
}

fn another_patch_is_compared_with_the_record() -> Result<()> {
    let headers = another_patch("hipErrorNoDevice = 100", "hipErrorNoDevice = 99")?;
    let stale =
        set_proof::stale_facts(Version(5, 7), &[headers.path().into()], &[Platform::Linux])?;
    ensure!(stale == ["value of hipErrorNoDevice"], "found {stale:?}");
    Ok(())
}

fn planted_faults_are_found(platform: Platform) -> Result<()> {
    let faults = [
        (
            "constants.rs",
            "hipErrorNoDevice: hipError_t = 100",
            "hipErrorNoDevice: hipError_t = 99",
            "value of hipErrorNoDevice",
        ),
        (
            "constants.rs",
            "0x03 as _",
            "0x04 as _",
            "value of HIP_LAUNCH_PARAM_END",
        ),
        (
            "functions.rs",
            "fn hipSetDevice(deviceId: c_int)",
            "fn hipSetDevice(deviceId: c_uint)",
            "type of hipSetDevice",
        ),
        (
            "types.rs",
            "pub struct hipPos {",
            "pub struct hipPos { pub _bindgen_extra: u64,",
            "offset of hipPos.x",
        ),
        (
            "types.rs",
            "pub struct dim3 {",
            "pub struct dim3 { pub _bindgen_align: [u64; 0],",
            "alignment of dim3",
        ),
        (
            "types.rs",
            "pub hitRatio: f32",
            "pub hitRatio: u32",
            "type of hipAccessPolicyWindow.hitRatio",
        ),
        (
            "types.rs",
            "set_const::<4usize, 1u8>",
            "set_const::<5usize, 1u8>",
            "bits of hipDeviceArch_t.hasFloatAtomicAdd",
        ),
        (
            "functions.rs",
            "fn hipDeviceReset(",
            "fn hipDeviceRest(",
            "type of hipDeviceReset",
        ),
    ];
    let dir = tempfile::tempdir()?;
    copy_tree(&committed_dir(), dir.path())?;
    for (file, right, wrong, _) in faults {
        let path = dir.path().join(file);
        fs::write(&path, fs::read_to_string(&path)?.replace(right, wrong))?;
    }
    let version = Version(5, 7);
    let found = &set_proof::false_facts(dir.path(), &[version], platform)?[&version];
    for (.., fact) in faults {
        ensure!(
            found.iter().any(|label| label == fact),
            "the wrong {fact} went unnoticed; found {found:?}"
        );
    }
    Ok(())
}

/// wrapper.h declares it in C. C++ refuses a second `extern "C"` declaration of another type.
fn the_hand_written_launch_function_matches_hip_ext() -> Result<()> {
    let declaration = Regex::new(r"hipError_t hipExtModuleLaunchKernel\([^;]*;")?;
    for version in [Version(5, 2), Version(7, 2)] {
        let dir = tempfile::tempdir()?;
        let includes = set_proof::hip_only_includes(version, dir.path())?;
        // The rest of the header needs the HIP compiler.
        let header = fs::read_to_string(dir.path().join("include-0/hip/hip_ext.h"))?;
        let theirs = declaration
            .find(&header)
            .context("hip_ext.h declares the function")?
            .as_str();
        let source = dir.path().join("check.cpp");
        let text = format!(
            "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n\
             extern \"C\" {{\n#include <wrapper.h>\n{theirs}\n}}\n"
        );
        write_file(&source, text)?;
        Command::new(require_tool("c++")?)
            .args(includes)
            .arg("-fsyntax-only")
            .arg(source)
            .succeeds()?;
    }
    Ok(())
}
