//! The real crate, cross-built for Windows and run under Wine against mock DLLs.

mod machine;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{ensure, Result};
use common::files::write_file;

use crate::harness::{shared, tests, Test};
use crate::support::{mock, probe};
use common::paths;
use common::process::Run;
use common::skip::require_tool;
use common::version::Version;
use machine::{Machine, OTHER, SDK, SYSTEM32};
use testbed::cross::MINGW_GCC;
use testbed::package::Package;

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
        the_doctor_prints_its_report,
        the_doctor_finds_the_runtime_that_sees_the_gpu,
        the_doctor_compiles_with_windows_paths,
        link_uses_the_import_libraries,
    ]
}

/// Built with no HIP for the target, so with the newest bindings.
struct Programs {
    _package: Package,
    probe: PathBuf,
    devices: PathBuf,
    load_code_object: PathBuf,
    doctor: PathBuf,
}

fn programs() -> Result<Arc<Programs>> {
    shared(|| {
        let package = probe::package(&["cli"])?;
        package.add_program("examples/devices.rs")?;
        package.add_program("examples/load_code_object.rs")?;
        let mut cargo = package.cargo_for_windows("build")?;
        cargo.args([
            "--package",
            "dependent",
            "--package",
            "rocm-hip-sys",
            "--bins",
        ]);
        // This also lints the code that only Windows has, at no cost of another build.
        cargo.env("RUSTC_WRAPPER", require_tool("clippy-driver")?);
        cargo.succeeds()?.never_says("warning")?;
        Ok(Programs {
            probe: package.windows_program("probe")?,
            devices: package.windows_program("devices")?,
            load_code_object: package.windows_program("load_code_object")?,
            doctor: package.windows_program("hip-doctor")?,
            _package: package,
        })
    })
}

/// An offload bundle whose table names `arch` and gfx90a. The mock reads no further.
fn bundle_for(arch: &str) -> Result<Vec<u8>> {
    let bundle = fs::read(paths::repository().join("tests/code_object/fixtures/bundle.hsaco"))?;
    Ok(regex::bytes::Regex::new("gfx1030")?
        .replace_all(&bundle, arch.as_bytes())
        .into_owned())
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

fn the_doctor_prints_its_report() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let mut doctor = machine.command(&programs.doctor, &[]);
    doctor
        .fails()?
        .says("[no_runtime]")?
        .never_says("/dev/kfd")?;
    machine.runtime(&format!(r"{SYSTEM32}\amdhip64_6.dll"), Version(6, 2), &[])?;
    let output = doctor.fails()?;
    output
        .says("Mock APU, gfx90c")?
        .says("Mock GPU, gfx1031")?
        .says("[no_hiprtc]")?
        .says("SDK")?;
    machine.sdk(SDK)?;
    let output = machine.command(&programs.doctor, &["env"]).succeeds()?;
    output
        .says(&format!("$env:HIP_PATH = '{SDK}'"))?
        .says(&format!(r"$env:HIP_CLANG_PATH = '{SDK}\bin'"))?;
    Ok(())
}

fn the_doctor_finds_the_runtime_that_sees_the_gpu() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    let (newest, older) = (
        format!(r"{SYSTEM32}\amdhip64_7.dll"),
        format!(r"{SYSTEM32}\amdhip64_6.dll"),
    );
    machine.runtime(&newest, Version(7, 1), &["-DNO_GPU"])?;
    machine.runtime(&older, Version(6, 2), &["-DNO_GPU"])?;
    let mut doctor = machine.command(&programs.doctor, &["--json"]);
    doctor
        .fails()?
        .says("\"no_gpu\"")?
        .never_says("other_runtime_sees_gpu")?;

    machine.runtime(&older, Version(6, 2), &[])?;
    let output = doctor.fails()?;
    output
        .says("and sees gfx90c, gfx1031")?
        .never_says("\"no_gpu\"")?;
    let fix = format!("$env:HIP_PATH = '{older}'").replace('\\', r"\\");
    ensure!(
        output.stdout.to_lowercase().contains(&fix.to_lowercase()),
        "{output}"
    );
    doctor
        .env("HIP_PATH", older)
        .fails()?
        .says("Mock GPU")?
        .never_says("other_runtime_sees_gpu")?;
    Ok(())
}

fn the_doctor_compiles_with_windows_paths() -> Result<()> {
    let (programs, machine) = (programs()?, Machine::new()?);
    machine.sdk(SDK)?;
    write_file(
        &machine.path(OTHER).join("canned.hsaco"),
        bundle_for("gfx1031")?,
    )?;
    write_file(
        &machine.path(OTHER).join("my kernel.hip"),
        "__global__ void f() {}\r\n",
    )?;
    machine
        .command(
            &programs.doctor,
            &[
                "compile",
                "my kernel.hip",
                "--arch",
                "gfx1031",
                "-o",
                "out.hsaco",
            ],
        )
        .succeeds()?;
    let arguments = fs::read_to_string(machine.path(OTHER).join("arguments.txt"))?;
    for expected in [
        format!(r"{SDK}\bin\clang++.exe"),
        format!("--hip-path={SDK}"),
        format!(r"--hip-device-lib-path={SDK}\amdgcn\bitcode"),
        "--offload-arch=gfx1031".to_owned(),
    ] {
        ensure!(
            arguments.lines().any(|line| line == expected),
            "{expected} is not among:\n{arguments}"
        );
    }
    ensure!(!arguments.contains(r"\\?\"), arguments);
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
