//! Which DLLs a program loads.

use std::fs;

use anyhow::{ensure, Result};
use testbed::cross::MINGW_GCC;
use testbed::files::write_file;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;
use testbed::version::Version;

use super::machine::{Machine, OTHER, SDK, SYSTEM32};
use super::{bundle_for, programs};
use crate::harness::{tests, Test};
use crate::support::mock;

pub fn tests() -> Vec<Test> {
    tests![
        an_sdk_in_program_files_needs_no_variable,
        hip_path_beats_an_older_dll_in_system32,
        the_driver_alone_works_without_hiprtc,
        the_runtime_tells_its_own_version,
        nothing_is_loaded_from_the_current_folder,
        a_runtime_in_the_process_is_reused,
        a_runtime_without_a_gpu_points_to_an_older_one,
        libraries_are_found_and_their_imports_followed,
        link_uses_the_import_libraries,
    ]
}

fn an_sdk_in_program_files_needs_no_variable() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let mut probe = machine.command(&programs.probe, &["load", "include", "call=hiprtcVersion"]);
    probe
        .succeeds()?
        .says("no usable HIP runtime (amdhip64*.dll)")?
        .says(r"C:\Program Files\AMD\ROCm")?;
    machine.sdk(SDK)?;
    let expected = format!(
        "load: HIP 6.2.1 from {SDK}\\bin\\amdhip64_6.dll\ninclude: {SDK}\\include\ncall: success\n"
    );
    probe.succeeds()?.says(&expected)?;
    Ok(())
}

fn hip_path_beats_an_older_dll_in_system32() -> Result<()> {
    let (programs, machine, sdk) = (programs()?, Machine::new()?, format!(r"{OTHER}\HIP SDK"));
    machine.sdk(&sdk)?;
    machine.runtime(&format!(r"{SYSTEM32}\amdhip64_6.dll"), Version(6, 0), &[])?;
    let mut probe = machine.command(&programs.probe, &["load"]);
    probe.succeeds()?.says("HIP 6.0.1 from")?;
    let from_sdk = format!(r"HIP 6.2.1 from {sdk}\bin\amdhip64_6.dll");
    probe
        .env("HIP_PATH", format!(r"{sdk}\"))
        .succeeds()?
        .says(&from_sdk)?;
    probe
        .env("HIP_PATH", format!(r#""{sdk}\BIN";C:\gone"#))
        .succeeds()?
        .says("HIP 6.2.1 from")?;
    probe
        .env_remove("HIP_PATH")
        .env("WINEPATH", format!(r"{sdk}\bin"))
        .succeeds()?
        .says(&from_sdk)?;
    Ok(())
}

fn the_driver_alone_works_without_hiprtc() -> Result<()> {
    let programs = programs()?;
    for (name, version) in [
        ("amdhip64.dll", Version(5, 7)),
        ("amdhip64_7.dll", Version(7, 1)),
    ] {
        let machine = Machine::new()?;
        machine.runtime(&format!(r"{SYSTEM32}\{name}"), version, &[])?;
        machine.command(&programs.devices, &[]).succeeds()?.says(
            "device 0: Mock APU, gfx90c, 6144 MiB, integrated\ndevice 1: Mock GPU, gfx1031, 6144 MiB, discrete",
        )?;
        let output = machine
            .command(&programs.probe, &["compile=gfx1031"])
            .succeeds()?;
        output
            .says("hiprtc is not available")?
            .says("install AMD's HIP SDK")?;

        let kernel = machine.path(OTHER).join("kernel.hsaco");
        let mut load = machine.command(&programs.load_code_object, &["kernel.hsaco"]);
        write_file(&kernel, bundle_for("gfx1030")?)?;
        load.fails()?.says(
            "built for gfx1030, gfx90a:xnack+; device 0 is gfx90c:xnack-, device 1 is gfx1031",
        )?;
        write_file(&kernel, bundle_for("gfx1031")?)?;
        load.succeeds()?.says("loaded kernel.hsaco on device 1")?;
    }
    Ok(())
}

fn the_runtime_tells_its_own_version() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    machine.sdk(SDK)?;
    machine.runtime(&format!(r"{SDK}\bin\amdhip64_6.dll"), Version(6, 4), &[])?;
    let output = machine
        .command(&programs.probe, &["load", "include"])
        .succeeds()?;
    output
        .says("load: HIP 6.4.1")?
        .says("has no headers of its version")?;
    Ok(())
}

fn nothing_is_loaded_from_the_current_folder() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    for (name, major) in [
        ("amdhip64.dll", 5),
        ("amdhip64_6.dll", 6),
        ("amdhip64_7.dll", 7),
    ] {
        machine.runtime(&format!(r"{OTHER}\{name}"), Version(major, 9), &[])?;
    }
    let mut probe = machine.command(&programs.probe, &["load"]);
    probe
        .env("WINEPATH", ".;")
        .succeeds()?
        .says("load: error: no usable HIP runtime")?;
    // Windows' own search would have taken it.
    machine
        .command(&programs.probe, &["open=amdhip64_6.dll", "load"])
        .succeeds()?
        .says("HIP 6.9.1")?;

    // Nor is what the runtime needs.
    machine.sdk(SDK)?;
    fs::rename(
        machine.path(SDK).join("bin/amd_helper.dll"),
        machine.path(OTHER).join("amd_helper.dll"),
    )?;
    probe
        .succeeds()?
        .says("holds amdhip64_6.dll, which does not load")?;
    Ok(())
}

fn a_runtime_in_the_process_is_reused() -> Result<()> {
    let (programs, machine, loaded) = (
        programs()?,
        Machine::new()?,
        format!(r"{OTHER}\torch\amdhip64_7.dll"),
    );
    machine.sdk(SDK)?;
    machine.runtime(&loaded, Version(7, 2), &[])?;
    let output = machine
        .command(&programs.probe, &[&format!("open={loaded}"), "load"])
        .succeeds()?;
    output.says(&format!("HIP 7.2.1 from {loaded}"))?;
    Ok(())
}

fn a_runtime_without_a_gpu_points_to_an_older_one() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let older = format!(r"{SYSTEM32}\amdhip64_6.dll");
    machine.runtime(
        &format!(r"{SYSTEM32}\amdhip64_7.dll"),
        Version(7, 1),
        &["-DNO_GPU"],
    )?;
    let mut probe = machine.command(&programs.probe, &["call=hipGetDeviceCount"]);
    probe
        .succeeds()?
        .says("hipErrorNoDevice")?
        .never_says("older")?;
    machine.runtime(&older, Version(6, 2), &[])?;
    let advice = probe.succeeds()?.stdout.to_lowercase();
    ensure!(advice.contains("the older hip 6 is installed too"), advice);
    ensure!(
        advice.contains(&format!("set hip_path to {}", older.to_lowercase())),
        advice
    );
    probe
        .env("HIP_PATH", older)
        .succeeds()?
        .says("call: success")?;
    Ok(())
}

fn libraries_are_found_and_their_imports_followed() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let (core, libraries) = (
        format!(r"{OTHER}\_rocm_sdk_core"),
        format!(r"{OTHER}\_rocm_sdk_libraries_gfx110X\bin"),
    );
    let (ours, older) = (
        format!(r"{core}\bin\amdhip64_7.dll"),
        format!(r"{OTHER}\old\amdhip64_6.dll"),
    );
    machine.runtime(&ours, Version(7, 1), &[])?;
    machine.runtime(&older, Version(6, 2), &[])?;
    let library = |name: &str, needs: &str, options: &[&str]| {
        let (path, needed) = (format!(r"{libraries}\{name}"), machine.path(needs));
        let own = ["-shared", &*needed.to_string_lossy()].map(str::to_owned);
        let options: Vec<_> = own
            .iter()
            .map(String::as_str)
            .chain(options.iter().copied())
            .collect();
        mock::compile(MINGW_GCC, "library.c", &options, &machine.path(&path)).map(|()| path)
    };
    let rocblas = library("rocblas.dll", &ours, &["-DNAME=rocblas"])?;
    let hipblas = library(
        "libhipblas.dll",
        &rocblas,
        &["-DNAME=hipblas", "-DNEEDS=rocblas"],
    )?;
    library("libhipblaslt.dll", &ours, &["-DNAME=hipblaslt"])?;
    let mut probe = machine.command(&programs.probe, &["library=hipblas", "library=rccl"]);
    let output = probe.env("HIP_PATH", &core).succeeds()?;
    output
        .says(&format!("library: {hipblas}\n"))?
        .says("AMD does not make it for Windows")?;

    library("rocblas.dll", &older, &["-DNAME=rocblas"])?;
    probe
        .succeeds()?
        .says("OtherRuntime")?
        .says(&format!("needs amdhip64_6.dll through {rocblas}"))?
        .says(&ours)?;
    Ok(())
}

fn link_uses_the_import_libraries() -> Result<()> {
    let (package, machine) = (Package::with_features(&["link"])?, Machine::new()?);
    package.write(
        "src/main.rs",
        r#"use rocm_hip_sys::*;
        fn main() {
            let (mut hip, mut hiprtc) = (0, 0);
            let statuses = unsafe { [hipRuntimeGetVersion(&mut hip), hiprtcVersion(&mut hiprtc, &mut 0)] };
            println!("{statuses:?} {hip} {hiprtc}");
        }"#,
    )?;
    let imports = paths::repository().join("tests/mocks/helper_imports.c");
    machine.sdk_with(SDK, &[&imports.to_string_lossy()])?;
    let mut cargo = package.cargo_for_windows("build")?;
    cargo
        .env("ROCM_PATH", machine.path(SDK))
        .fails()?
        .says("describes the host")?
        .says("set ROCM_PATH_x86_64_pc_windows_gnu")?;
    cargo
        .env("ROCM_PATH_x86_64_pc_windows_gnu", machine.path(SDK))
        .succeeds()?;

    let mut program = machine.command(&package.windows_program("dependent")?, &[]);
    program.fails()?;
    program
        .env("WINEPATH", format!(r"{SDK}\bin"))
        .succeeds()?
        .says("[0, 0] 60200001 9")?;
    Ok(())
}
