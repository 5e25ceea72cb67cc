//! `hip-doctor inspect`, which lets the real runtimes decide.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use testbed::downloads::{self, COMPILER};
use testbed::paths;
use testbed::process::Run;

use super::{bare, exits, mocked, on};
use crate::harness::{shared, tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        inspect_compares_architectures,
        inspect_explains_what_a_release_cannot_load,
        inspect_believes_a_patched_runtime,
        inspect_is_not_misled_by_comgrs_cache,
        inspect_finds_a_damaged_payload,
        inspect_gives_no_verdict_without_an_answer,
    ]
}

fn fixture(name: &str) -> PathBuf {
    paths::repository()
        .join("tests/code_object/fixtures")
        .join(name)
}

/// One kernel, packed in each way that some release refuses.
fn built(name: &str) -> Result<PathBuf> {
    let dir = shared(|| {
        let dir = tempfile::tempdir()?;
        let clang = downloads::fetch(COMPILER)?.prefix.join("bin/clang++");
        for (name, options) in [
            ("plain", "--offload-arch=gfx906"),
            ("gfx908", "--offload-arch=gfx908"),
            ("gfx900", "--offload-arch=gfx900"),
            ("v6", "--offload-arch=gfx906 -mcode-object-version=6"),
            (
                "generic",
                "--offload-arch=gfx9-generic -mcode-object-version=6",
            ),
            ("compressed", "--offload-arch=gfx906 --offload-compress"),
        ] {
            Command::new(&clang)
                .args("-x hip --cuda-device-only -nogpuinc -nogpulib -O2 -c".split(' '))
                .arg(fixture("put.hip"))
                .args(options.split(' '))
                .args(["-o", name])
                .current_dir(dir.path())
                .succeeds()?;
        }
        let mut bytes = fs::read(dir.path().join("plain"))?;
        let elf = bytes.windows(4).position(|start| start == b"\x7fELF");
        bytes[elf.context("the bundle holds no ELF file")? + 64..].fill(0xa5);
        fs::write(dir.path().join("damaged"), bytes)?;
        Ok(dir)
    })?;
    Ok(dir.path().join(name))
}

fn inspect(release: &str, gpus: &str, file: &Path) -> Result<Command> {
    let mut command = on(release, gpus)?;
    command.arg("inspect").arg(file);
    Ok(command)
}

fn inspect_compares_architectures() -> Result<()> {
    let gfx1031 = fixture("compressed-v2.hsaco");
    exits(&mut inspect("6.3", "gfx908", &gfx1031)?, 1)?
        .says("Built for gfx1031")?
        .says("gfx908:sramecc+:xnack-: does NOT run here")?
        .says("--arch 'gfx1031,gfx908'")?;
    exits(&mut inspect("6.3", "gfx90c,gfx906", &built("plain")?)?, 0)?
        .says("gfx90c:xnack-: does NOT run here")?
        .says("GPU 1 Software GPU (gfx906), gfx906:sramecc-:xnack-: runs here")?;
    // It holds gfx90a:xnack+, so only the feature is wrong.
    exits(&mut inspect("6.3", "gfx90a", &fixture("bundle.hsaco"))?, 1)?
        .says("--arch 'gfx1030,gfx90a'")?;
    let mut denied = inspect("6.3", "gfx1031", &gfx1031)?;
    exits(denied.env("GPU_MODEL_KFD", "denied"), 0)?.says("gfx1031: the processor fits")?;
    exits(bare()?.arg("inspect").arg(fixture("put.hip")), 1)?.says("not a HIP code object")?;
    Ok(())
}

fn inspect_explains_what_a_release_cannot_load() -> Result<()> {
    for (release, gpu, file, cause) in [
        ("5.7", "gfx906", built("v6")?, "-mcode-object-version=5"),
        ("5.7", "gfx906", built("compressed")?, "HIP 5 cannot load"),
        (
            "6.3",
            "gfx906",
            built("generic")?,
            "need HIP 6.4 or later. Fix",
        ),
        (
            "6.3",
            "gfx1200",
            fixture("compressed-v3.hsaco"),
            "only version 2",
        ),
    ] {
        exits(&mut inspect(release, gpu, &file)?, 1)?
            .says("does NOT run here")?
            .says(cause)?;
    }
    for (release, gpu, file) in [
        ("6.3", "gfx906", built("compressed")?),
        ("6.3", "gfx906", built("v6")?),
        ("7.2", "gfx1200", fixture("compressed-v3.hsaco")),
    ] {
        exits(&mut inspect(release, gpu, &file)?, 0)?
            .says(": runs here")?
            .never_says("Problem")?;
    }
    Ok(())
}

fn inspect_believes_a_patched_runtime() -> Result<()> {
    exits(&mut inspect("5.7", "gfx90c", &built("gfx900")?)?, 0)?
        .says("runs here, because this build of HIP also accepts")?;
    exits(&mut inspect("6.3", "gfx90c", &built("gfx900")?)?, 1)?.says("no code for gfx90c")?;
    Ok(())
}

/// That of Debian's 6.4 would answer for the second file with the first one's code.
fn inspect_is_not_misled_by_comgrs_cache() -> Result<()> {
    let cache = tempfile::tempdir()?;
    for (file, status) in [
        (built("compressed")?, 0),
        (fixture("compressed-v2.hsaco"), 1),
    ] {
        let mut command = inspect("6.4", "gfx906", &file)?;
        exits(command.env("XDG_CACHE_HOME", cache.path()), status)?;
    }
    Ok(())
}

fn inspect_finds_a_damaged_payload() -> Result<()> {
    let (file, damage) = (built("damaged")?, "is damaged: its code for gfx906");
    for (release, ending) in [("6.3", "ended the process"), ("7.2", "failed: hipError")] {
        exits(&mut inspect(release, "gfx906", &file)?, 1)?
            .says(&format!("does NOT run here Loading it {ending}"))?
            .says(damage)?;
    }
    let mut denied = inspect("6.3", "gfx906", &file)?;
    exits(denied.env("GPU_MODEL_KFD", "denied"), 1)?.says(damage)?;
    Ok(())
}

fn inspect_gives_no_verdict_without_an_answer() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let mut command = mocked::with_fault(dir.path(), "busy")?;
    exits(command.arg("inspect").arg(built("gfx908")?), 1)?
        .says("could NOT be tried")?
        .never_says("does NOT run")?;
    let mut command = mocked::with_fault(dir.path(), "modules")?;
    exits(command.arg("inspect").arg(built("gfx908")?), 0)?
        .says("the architecture fits")?
        .says("HIP loads no code at all")?;
    Ok(())
}
