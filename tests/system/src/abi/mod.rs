//! A C compiler agrees with every size, offset, value and type in the bindings.

use std::fs;
use std::process::Command;

use anyhow::{ensure, Context, Result};
use common::files::{copy_tree, write_file};
use regex::Regex;

use crate::harness::{tests, Test};
use common::process::Run;
use common::skip::require_tool;
use common::version::Version;
use generator::hip::{committed_dir, sources};
use generator::proof::{self, Platform};

pub fn tests() -> Result<Vec<Test>> {
    let versions: Vec<Version> = sources::read()?.into_keys().collect();
    let mut tests = tests![
        planted_faults_are_found,
        the_hand_written_launch_function_matches_hip_ext
    ];
    tests.extend(Test::for_each("linux", versions.clone(), |it| {
        agrees(it, Platform::Linux)
    }));
    tests.extend(Test::for_each("windows", versions, |it| {
        agrees(it, Platform::Windows)
    }));
    Ok(tests)
}

fn agrees(version: Version, platform: Platform) -> Result<()> {
    let wrong = proof::false_facts(&committed_dir(), version, platform)?;
    ensure!(
        wrong.is_empty(),
        "C disagrees on the {}",
        wrong.join(", the ")
    );
    Ok(())
}

fn planted_faults_are_found() -> Result<()> {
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
    ];
    let dir = tempfile::tempdir()?;
    copy_tree(&committed_dir(), dir.path())?;
    for (file, right, wrong, _) in faults {
        let path = dir.path().join(file);
        fs::write(&path, fs::read_to_string(&path)?.replace(right, wrong))?;
    }
    for platform in [Platform::Linux, Platform::Windows] {
        let found = proof::false_facts(dir.path(), Version(5, 7), platform)?;
        for (.., fact) in faults {
            ensure!(
                found.iter().any(|it| it == fact),
                "the wrong {fact} went unnoticed; found {found:?}"
            );
        }
    }
    Ok(())
}

/// wrapper.h declares it in C. C++ refuses a second `extern "C"` declaration of another type.
fn the_hand_written_launch_function_matches_hip_ext() -> Result<()> {
    let declaration = Regex::new(r"hipError_t hipExtModuleLaunchKernel\([^;]*;")?;
    for version in [Version(5, 2), Version(7, 2)] {
        let dir = tempfile::tempdir()?;
        let includes = proof::hip_only_includes(version, dir.path())?;
        // The header as a whole needs the HIP compiler.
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
