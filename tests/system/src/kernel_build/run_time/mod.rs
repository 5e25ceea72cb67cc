//! `Build::load_at_run_time`: one binary, far above two crates with kernels, on every runtime.

use std::fs;
use std::path::PathBuf;

use anyhow::{ensure, Result};
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::package::{dependency, Package};
use testbed::process::Run;
use testbed::skip::Skip;

use super::driver::{kernel, Driver, HOST};
use super::packages::cargo_build;
use super::HIP;
use crate::harness::{shared, tests, Test};

const FIRST: &str = r#"
extern "C" {
    pub fn first_scale(value: i32, result: *mut i32) -> rocm_hip_sys::hipError_t;
    pub fn first_launches() -> *const std::ffi::c_void;
    pub fn first_as_bfloat16(x: f32) -> f32;
}
#[no_mangle]
extern "C" fn hipMyOwnFactor() -> i32 { 3 }"#;

const SECOND: &str = r#"
use rocm_hip_sys as _;
extern "C" {
    pub fn second_launch() -> u32;
    pub fn second_describe(status: u32) -> *const std::ffi::c_char;
    pub fn second_changed_function() -> u32;
}"#;

const PLUGIN: &str = r#"
#[no_mangle]
unsafe extern "C" fn run() {
    let mut value = 0;
    let statuses = (middle::first::first_scale(7, &mut value), middle::second::second_launch());
    println!("plugin: {statuses:?} {}", value > 121);
}"#;

const PLUGIN_HOST: &str = r#"
fn main() {
    for _ in 0..3 {
        unsafe {
            let plugin = libloading::Library::new(std::env::args().nth(1).unwrap()).unwrap();
            plugin.get::<extern "C" fn()>(b"run").unwrap()();
        }
    }
}"#;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        without_rocm_calls_return_errors,
        other_targets_get_thunks_too,
        what_cannot_work_is_refused,
    ];
    let releases = ["5.7", "6.3", "6.4", "7.2"];
    all.extend(Test::for_each("one_binary_runs_on", releases, runs_on));
    all.extend(Test::for_each(
        "beside_hiprtc",
        ["6.4", "7.2"],
        beside_hiprtc,
    ));
    all
}

struct Programs {
    app: PathBuf,
    plugin: PathBuf,
    host: PathBuf,
    _package: Package,
}

fn add_crate(package: &Package, name: &str, dependencies: &str, code: &str) -> Result<()> {
    let head = format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n[dependencies]");
    let manifest = format!("{head}\n{}\n{dependencies}", dependency(&[]));
    package.write(&format!("{name}/Cargo.toml"), &manifest)?;
    package.write(&format!("{name}/src/lib.rs"), code)
}

fn programs() -> Result<std::sync::Arc<Programs>> {
    shared(|| {
        let package = Package::with_manifest(
            "[lib]\ncrate-type = [\"cdylib\"]\n\
             [dependencies]\nmiddle.path = \"middle\"\nlibloading = \"0.8\"\n",
        )?;
        package.write("src/lib.rs", PLUGIN)?;
        package.write("src/bin/app.rs", include_str!("app.rs.in"))?;
        package.write("src/bin/host.rs", PLUGIN_HOST)?;
        let both = "first.path = \"../first\"\nsecond.path = \"../second\"";
        let exports = "pub use {first, rocm_hip_sys, second};";
        add_crate(&package, "middle", both, exports)?;
        package.write("second/other.hip", "__device__ void elsewhere() {}")?;
        let relocatable = r#".file("other.hip").flag("-fgpu-rdc")"#;
        for (name, code, source, options) in [
            ("first", FIRST, include_str!("first.hip"), ""),
            ("second", SECOND, include_str!("second.hip"), relocatable),
        ] {
            let builder = format!("[build-dependencies]\n{}", dependency(&["build"]));
            add_crate(&package, name, &builder, code)?;
            package.write(&format!("{name}/k.hip"), source)?;
            let script = format!(
                "fn main() {{ rocm_hip_sys::build::Build::new().file(\"k.hip\"){options}\
                 .load_at_run_time(true).compile({name:?}).unwrap(); }}"
            );
            package.write(&format!("{name}/build.rs"), &script)?;
        }
        // A program remembers the runtime that its build found, so this build gets only headers.
        let driver = Driver::new()?;
        let mut build = cargo_build(&package, &downloads::fetch(HIP)?)?;
        build.env("ROCM_PATH", driver.headers_only()?).succeeds()?;
        Ok(Programs {
            app: package.program("app")?,
            plugin: package.keep("debug/libdependent.so")?,
            host: package.program("host")?,
            _package: package,
        })
    })
}

fn runs_on(release: &str) -> Result<()> {
    let (programs, hip) = (programs()?, downloads::fetch(release)?);
    let output = hip.on_software_gpu(&programs.app)?.succeeds()?;
    output.says(
        "bfloat16: 1\nloaded: false\nlaunches: 0 100\nscaled: 122\n\
         second: 0 ",
    )?;
    if hip.version()?.to_string().starts_with("7.") {
        output.says("hipGraphKernelNodeGetAttribute was compiled for HIP 6.4")?;
    } else {
        output.says("changed: hipErrorInvalidValue")?;
    }
    (hip.on_software_gpu(&programs.app)?
        .arg("thread")
        .succeeds()?)
    .says("scaled: 123")?;

    let mut host = hip.on_software_gpu(&programs.host)?;
    (host.arg(&programs.plugin).succeeds()?).says(&"plugin: (0, 0) true\n".repeat(3))?;
    Ok(())
}

fn beside_hiprtc(release: &str) -> Result<()> {
    let mut app = downloads::fetch(release)?.on_software_gpu(&programs()?.app)?;
    // 47² is 2209, and an f16 of that size is even.
    (app.arg("f16").succeeds()?.says("f16: 2208\n")?).says("scaled: 122")?;
    Ok(())
}

fn without_rocm_calls_return_errors() -> Result<()> {
    let programs = programs()?;
    let output = without_rocm(&programs.app).arg("f16").succeeds()?;
    if output.mentions("loaded: true") {
        return Err(Skip::lacking("this machine has a ROCm of its own"));
    }
    output
        .says("cannot scale: hipErrorInsufficientDriver (35): no usable HIP runtime")?
        .says("second: 35 \"no usable HIP runtime")?
        .says("f16: no usable HIP runtime")?;
    let mut host = without_rocm(&programs.host);
    (host.arg(&programs.plugin).succeeds()?).says("plugin: (35, 35) false")?;
    Ok(())
}

fn other_targets_get_thunks_too() -> Result<()> {
    let driver = Driver::new()?;
    driver.write("k.hip", &kernel("k", "1"))?;
    driver.script("llvm-ar", "exec ar \"$@\"")?;
    let headers = driver.headers_only()?;
    for (target, file) in [
        ("x86_64-pc-windows-msvc", "out/k.lib"),
        ("aarch64-unknown-linux-gnu", "out/libk.a"),
    ] {
        (driver.build_script(target))
            .env(format!("ROCM_PATH_{target}"), &headers)
            .env("AR", driver.path("llvm-ar"))
            .args(["file=k.hip", "flag=-nogpuinc", "flag=-nogpulib"])
            .args(["archs=gfx1100", "load_at_run_time", "compile=k"])
            .succeeds()?
            .never_says("amdhip64")?
            .says("add rocm-hip-sys under [dependencies]")?;
        let mut symbols = without_rocm(driver.llvm.join("bin/llvm-nm"));
        (symbols.arg(driver.path(file)).succeeds()?)
            .says("U rocm_hip_sys_6_4_hipLaunchKernel")?
            .says("U rocm_hip_sys_6_4___hipRegisterFunction")?
            .never_says("U hip")?
            .never_says("U __hip")?;
        fs::remove_file(driver.path(file))?;
    }
    Ok(())
}

fn what_cannot_work_is_refused() -> Result<()> {
    let driver = Driver::new()?;
    let build = |target| {
        let mut command = driver.build_script(target);
        command.args(["file=empty.hip", "flag=-nogpuinc", "flag=-flto"]);
        command.args(["archs=gfx908", "load_at_run_time", "compile=k"]);
        command.fails()
    };
    build(HOST)?.says("Remove flags such as -flto")?;
    build("powerpc64le-unknown-linux-gnu")?.says("supports x86_64 and aarch64")?;
    ensure!(!driver.path("out/libk.a").exists());
    Ok(())
}
