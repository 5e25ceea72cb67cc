//! Faults that look like a bad release or an unsupported GPU, and must get their own cause.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{ensure, Result};
use testbed::downloads::{self, software_gpu};
use testbed::files::{copy_tree, write_file};
use testbed::process::Run;

use super::{after, bare, codes, cured, exits, expect, json, mocked, on, program};
use crate::harness::{tests, Test};
use crate::support::rearranged::install_libraries;

pub fn tests() -> Vec<Test> {
    tests![
        a_missing_comgr,
        an_unusable_temporary_folder,
        a_deleted_working_folder,
        the_guilty_variable_among_several,
        overrides_for_one_gpu,
        a_wheels_launchers_are_no_other_release,
        another_runtime_sees_the_gpu,
        a_doctor_that_cannot_start_itself,
        real_libraries_fit,
        libraries_that_do_not_fit,
    ]
}

fn a_missing_comgr() -> Result<()> {
    let (dir, release) = (tempfile::tempdir()?, downloads::fetch("7.2")?);
    let libraries = dir.path().join("lib");
    install_libraries(&libraries, &release, &["libamd_comgr"])?;
    let mut command = testbed::clean_env::without_rocm(libraries.join("ld-linux-x86-64.so.2"));
    command
        .arg("--library-path")
        .args([libraries, program()?])
        .env("PATH", "")
        .env("ROCM_PATH", dir.path())
        .env("LD_PRELOAD", software_gpu::library()?);
    let report = json(&mut command)?;
    expect(&report, false, &["no_comgr"])?;
    ensure!(report["problems"][0]["fix"]
        .to_string()
        .contains("install the package comgr"));
    Ok(())
}

fn an_unusable_temporary_folder() -> Result<()> {
    let mut command = on("6.3", "gfx908")?;
    command.env("TMPDIR", "/proc").env("TMP", "/nowhere");
    cured(command, false, &["no_temp_dir"]).map(drop)
}

fn a_deleted_working_folder() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let mut command = after(
        "mkdir gone; cd gone; rmdir ../gone",
        on("7.2", "gfx908")?.env("PATH", "/bin:/usr/bin"),
    );
    expect(
        &json(command.current_dir(dir.path()))?,
        false,
        &["no_working_dir"],
    )
}

fn the_guilty_variable_among_several() -> Result<()> {
    let mut command = on("6.3", "gfx908")?;
    command
        .env("HIPRTC_COMPILE_OPTIONS_APPEND", "-no-such-option")
        .env("HSA_ENABLE_SDMA", "0");
    let report = json(&mut command)?;
    expect(&report, false, &["variable_unusable"])?;
    let commands = &report["problems"][0]["commands"];
    ensure!(
        *commands == serde_json::json!(["unset HIPRTC_COMPILE_OPTIONS_APPEND"]),
        "{commands}"
    );
    Ok(())
}

fn overrides_for_one_gpu() -> Result<()> {
    let mut wrong = on("6.3", "gfx908")?;
    wrong.env("HSA_OVERRIDE_GFX_VERSION_1", "10.3.0");
    cured(wrong, false, &["override_wrong"])?;

    // The general override suits the second GPU and breaks the first.
    let mut too_wide = on("6.3", "gfx1030,gfx90c")?;
    too_wide.env("HSA_OVERRIDE_GFX_VERSION", "9.0.0");
    exits(&mut too_wide, 0)?
        .says("unset HSA_OVERRIDE_GFX_VERSION export HSA_OVERRIDE_GFX_VERSION_2=9.0.0")?;

    let mut right = on("6.3", "gfx908,gfx90c")?;
    right
        .env("HSA_OVERRIDE_GFX_VERSION_2", "9.0.0")
        .env("HSA_OVERRIDE_GFX_VERSION_0", "9.0.0");
    exits(&mut right, 0)?
        .says("_2=9.0.0 makes HIP treat the gfx90c as a gfx900")?
        .says("GPU 1 Software GPU (gfx90c), gfx900")?
        .says("Note [override_wrong] HSA_OVERRIDE_GFX_VERSION_0 names no GPU")?
        .never_says("Problem")?;
    Ok(())
}

fn a_wheels_launchers_are_no_other_release() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let venv = dir.path().canonicalize()?;
    let core = venv.join("lib/python3.12/site-packages/_rocm_sdk_core");
    let mut command = mocked::with_fault(&core, "")?;
    for tool in [core.join("bin/hipcc"), venv.join("bin/hipcc")] {
        // The copy brings the permission to execute.
        copy_tree(Path::new("/bin/sh"), &tool)?;
        fs::write(
            tool,
            "#!/usr/bin/python3\nfrom rocm_sdk_core._cli import hipcc\n",
        )?;
    }
    exits(command.env("PATH", venv.join("bin")), 0)?
        .says(&format!("Tools {}/bin/hipcc", venv.display()))?
        .never_says("shadow")?;
    Ok(())
}

fn another_runtime_sees_the_gpu() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let mut command = mocked::with_fault(dir.path(), "blind")?;
    command.env("CONDA_PREFIX", downloads::fetch("6.3")?.prefix);
    cured(command, false, &["other_runtime_sees_gpu"]).map(drop)
}

/// As when an upgrade removes the program while it runs.
fn a_doctor_that_cannot_start_itself() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let copy = dir.path().join("hip-doctor");
    copy_tree(&program()?, &copy)?;
    let lines = "exec 3<hip-doctor; /bin/rm hip-doctor; shift; set -- /proc/self/fd/3 \"$@\"";
    let mut command = after(lines, &mocked::with_fault(dir.path(), "")?);
    expect(
        &json(command.current_dir(dir.path()))?,
        false,
        &["probe_failed"],
    )
}

fn real_libraries_fit() -> Result<()> {
    let report = json(&mut on("7.2-libs", "gfx908")?)?;
    expect(&report, true, &[])?;
    let libraries = report["libraries"].as_array().into_iter().flatten();
    let fitting = libraries.filter(|library| {
        library["state"] == "fits"
            && library["path"]
                .as_str()
                .is_some_and(|path| Path::new(path).is_file())
    });
    ensure!(fitting.count() == 10, "{report:#}");
    Ok(())
}

fn libraries_that_do_not_fit() -> Result<()> {
    let dir = tempfile::tempdir()?;
    mocked::install(dir.path())?;
    write_file(&dir.path().join("empty.c"), "")?;
    for (file, needs) in [
        ("libamdhip64.so.5", None),
        ("lib/libhipblas.so.0", Some("libamdhip64.so.5")),
        ("lib/libhiprand.so.1", None),
    ] {
        Command::new("cc")
            .args(["-shared", "empty.c", "-Wl,--no-as-needed", "-o", file])
            .arg(format!("-Wl,-soname,{}", file.trim_start_matches("lib/")))
            .args(needs)
            .current_dir(dir.path())
            .succeeds()?;
    }
    let intact = fs::read(dir.path().join("lib/libhiprand.so.1"))?;
    write_file(&dir.path().join("lib/libhipfft.so.0"), &intact[..1000])?;

    let doctor = || -> Result<_> {
        let mut command = bare()?;
        command
            .env("ROCM_PATH", dir.path())
            .env("LD_PRELOAD", software_gpu::library()?);
        Ok(command)
    };
    super::without_any_rocm()?;
    exits(&mut doctor()?, 0)?
        .says("hipblas was built for ANOTHER HIP")?
        .says("hipfft does NOT load")?
        // Its file fits, and has no function.
        .says("hiprand FAILS on GPU 0: lib/libhiprand.so.1")?
        .says("not installed: hipblaslt, rocblas, hipsparse")?
        .says("libamdhip64.so.5")?;
    let report = json(&mut doctor()?)?;
    ensure!(codes(&report["notes"]) == ["no_headers", "library_mismatch", "library_broken"]);
    ensure!(report["libraries"][0]["state"] == "other_runtime");
    ensure!(report["libraries"][4]["state"] == "fits");
    Ok(())
}
