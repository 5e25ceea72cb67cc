//! A mock runtime, for faults that no real release has on demand.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{bail, ensure, Result};
use testbed::files::{copy_tree, write_file};

use super::{bare, exits, expect, json, program, same_path};
use crate::harness::{shared, tests, Test};
use testbed::downloads::{self, software_gpu};
use testbed::process::Run;

/// HIP 6.3 with one gfx908. It prints unfinished lines, and aborts at exit. `FAULT` adds one more.
const SOURCE: &str = r#"
use std::io::Write;
fn fault(name: &str) -> bool { std::env::var("FAULT").is_ok_and(|value| value == name) }
extern "C" { fn atexit(f: extern "C" fn()) -> i32; fn malloc(size: usize) -> *mut u8; }
extern "C" fn die() { std::process::abort() }
macro_rules! export {
    ($($name:ident($($argument:ident: $type:ty),*) $body:block)*) => {$(
        #[no_mangle] unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            let _ = std::io::stdout().write_all(b"{ noise \xff");
            let _ = std::io::stdout().flush();
            $body;
            0
        }
    )*};
}
export! {
    hipRuntimeGetVersion(version: *mut i32) {
        if fault("crash") { eprintln!("out of luck"); die() }
        if fault("hang") {
            let helper = std::process::Command::new("/bin/sleep").arg("600").spawn().unwrap();
            let ids = format!("{} {}", std::process::id(), helper.id());
            std::fs::write("ids.part", ids).and_then(|()| std::fs::rename("ids.part", "ids")).unwrap();
            std::thread::sleep(std::time::Duration::from_secs(600));
        }
        atexit(die);
        *version = 60_300_000
    }
    hipGetDeviceCount(count: *mut i32) { *count = !fault("blind") as i32 }
    hipGetDevicePropertiesR0600(to: *mut u8) { to.add(1160).copy_from(b"gfx908".as_ptr(), 6) }
    hiprtcCompileProgram(_program: usize, _count: i32, options: &*const std::ffi::c_char) {
        if fault(std::ffi::CStr::from_ptr(*options).to_str().unwrap()) { die() }
    }
    hiprtcGetCodeSize(_program: usize, size: *mut usize) { *size = 1 }
    hiprtcVersion() {} hiprtcCreateProgram() {} hiprtcGetCode() {}
    hipSetDevice() { if fault("busy") { return 46 } }
    hipModuleLoadData() { if fault("modules") { die() } }
    hipModuleGetFunction() {}
    hipMalloc(to: *mut *mut u8, size: usize) { *to = malloc(size) }
    hipMemcpy(to: *mut u8, from: *const u8, size: usize) { to.copy_from(from, size) }
    hipModuleLaunchKernel(_f: usize, _a: u32, _b: u32, _c: u32, threads: u32, _y: u32, _z: u32,
                          _shared: u32, _stream: usize, buffers: *const [&*mut i32; 2]) {
        let [from, to] = *buffers;
        for i in fault("values") as usize..threads as usize { *to.add(i) = 3 * *from.add(i) + 1 }
    }
}
"#;

pub fn tests() -> Vec<Test> {
    tests![
        noise_and_a_crash_at_exit_change_nothing,
        a_wrong_value_is_not_ready,
        a_crash_at_the_start,
        a_gpu_that_hiprtc_does_not_know,
        a_hang_leaves_no_process,
        a_library_that_does_not_load,
        no_hiprtc,
    ]
}

pub fn install(prefix: &Path) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Err(testbed::skip::Skip::lacking(
            "the mock runtime is for Linux",
        ));
    }
    let built = shared(|| {
        let dir = tempfile::tempdir()?;
        write_file(&dir.path().join("runtime.rs"), SOURCE)?;
        Command::new("rustc")
            .args(["--edition=2021", "--crate-type=cdylib", "runtime.rs"])
            .current_dir(dir.path())
            .succeeds()?;
        Ok(dir)
    })?;
    copy_tree(
        &built.path().join("libruntime.so"),
        &prefix.join("lib/libamdhip64.so.6"),
    )
}

pub fn with_fault(dir: &Path, fault: &str) -> Result<Command> {
    install(dir)?;
    let mut command = bare()?;
    command
        .current_dir(dir)
        .env("LD_PRELOAD", software_gpu::library()?)
        .env("ROCM_PATH", dir)
        .env("FAULT", fault);
    Ok(command)
}

fn noise_and_a_crash_at_exit_change_nothing() -> Result<()> {
    let dir = tempfile::tempdir()?;
    expect(&json(&mut with_fault(dir.path(), "")?)?, true, &[])
}

fn a_wrong_value_is_not_ready() -> Result<()> {
    let dir = tempfile::tempdir()?;
    exits(&mut with_fault(dir.path(), "values")?, 1)?
        .says("launch ok, values FAILED")?
        .says("[wrong_values]")?
        .says("1 of 64 values are wrong")?;
    Ok(())
}

fn a_crash_at_the_start() -> Result<()> {
    let dir = tempfile::tempdir()?;
    exits(&mut with_fault(dir.path(), "crash")?, 1)?
        .says("[runtime_failed] Starting HIP 6 ended the process: signal 6")?
        .says("out of luck")?;
    Ok(())
}

fn a_gpu_that_hiprtc_does_not_know() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let report = json(&mut with_fault(dir.path(), "--offload-arch=gfx908")?)?;
    expect(&report, false, &["gpu_compile_failed"])
}

fn a_hang_leaves_no_process() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let ids = dir.path().join("ids");
    let are_gone = || -> Result<()> {
        for id in fs::read_to_string(&ids)?.split(' ') {
            // A zombie has no command line.
            let line = PathBuf::from(format!("/proc/{id}/cmdline"));
            wait_until("a child is left", || {
                fs::read(&line).unwrap_or_default().is_empty()
            })?;
        }
        Ok(fs::remove_file(&ids)?)
    };
    exits(with_fault(dir.path(), "hang")?.args(["--timeout", "3"]), 1)?
        .says("hung: no answer in 3s")?
        .says("raise --timeout")?;
    are_gone()?;

    let mut doctor = with_fault(dir.path(), "hang")?
        .stdout(Stdio::null())
        .spawn()?;
    let started = wait_until("the runtime never started", || ids.exists());
    doctor.kill()?;
    doctor.wait()?;
    started.and_then(|()| are_gone())
}

fn wait_until(complaint: &str, is_done: impl Fn() -> bool) -> Result<()> {
    for _ in 0..600 {
        if is_done() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    bail!("{complaint}")
}

/// Away from its own folder, a real runtime passes the file checks and misses its libraries.
fn a_library_that_does_not_load() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let (broken, working) = (
        dir.path().join("broken"),
        dir.path().canonicalize()?.join("working"),
    );
    let real = downloads::fetch("6.3")?.runtime_library()?;
    copy_tree(&real, &broken.join("lib/libamdhip64.so.6"))?;
    super::without_any_rocm()?;
    let doctor = || -> Result<_> {
        let mut command = with_fault(&working, "")?;
        command
            .env("ROCM_PATH", &broken)
            .env("CONDA_PREFIX", &working);
        Ok(command)
    };
    let report = json(&mut doctor()?)?;
    expect(&report, true, &["runtime_broken"])?;
    ensure!(same_path(&report["installation"]["prefix"], &working));
    exits(doctor()?.arg("env"), 0)?
        .says("working")?
        .never_says("broken")?;
    exits(doctor()?.env_remove("CONDA_PREFIX"), 1)?
        .says("which does not load: lib")?
        .never_says("no_runtime")?;
    Ok(())
}

fn no_hiprtc() -> Result<()> {
    let (dir, release) = (tempfile::tempdir()?, downloads::fetch("7.2")?);
    copy_tree(
        &release.runtime_library()?,
        &dir.path().join("lib/libamdhip64.so.7"),
    )?;
    let mut command = release.on_software_gpu(program()?)?;
    let report = json(command.env("ROCM_PATH", dir.path()))?;
    ensure!(report["devices"][0]["failed_step"] == "compile");
    expect(&report, false, &["no_hiprtc"])
}
