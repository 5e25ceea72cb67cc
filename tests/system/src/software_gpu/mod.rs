//! `cargo xtask software-gpu`, on a user's project outside the checkout.

mod device_data;
pub mod installed;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{ensure, Result};
use cargo_software_gpu::gpus::PRODUCTS;
use testbed::build_dir;
use testbed::clean_env::{cargo_in, without_rocm};
use testbed::downloads;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;

use crate::harness::{shared, tests, Test};
use crate::launch::SAXPY_IS_RIGHT;
use device_data::each_run_adds_the_data_of_its_devices;

pub fn tests() -> Vec<Test> {
    tests![
        a_projects_test_passes_until_its_kernel_is_wrong,
        a_script_runs_on_every_release,
        every_gpu_in_the_help_runs_a_kernel,
        an_installed_rocm_takes_the_place_of_a_download,
        the_warning_of_leaked_signals_alone_is_dropped,
        a_build_script_compiles_and_links_kernels,
        the_command_keeps_its_arguments_and_status,
        bad_options_are_refused,
        each_run_adds_the_data_of_its_devices,
    ]
}

/// The task on `release`, which is fetched first so that a machine without it skips the test.
pub fn task_on(release: &str) -> Result<Command> {
    downloads::fetch(release)?;
    let mut task = task()?;
    task.args(["--hip", release]);
    Ok(task)
}

pub fn xtask() -> Result<Arc<PathBuf>> {
    shared(|| {
        let mut cargo = cargo_in(paths::repository());
        cargo.args(["build", "--package", "xtask"]).succeeds()?;
        Ok(paths::target().join(format!("debug/xtask{EXE_SUFFIX}")))
    })
}

fn task() -> Result<Command> {
    let mut task = without_rocm(&*xtask()?);
    task.arg("software-gpu");
    Ok(task)
}

/// `task`, with the command `cargo SUBCOMMAND` in `dir`.
pub fn cargo_through(mut task: Command, dir: &Path, subcommand: &str) -> Command {
    task.arg("--dir").arg(dir);
    // By name, so that rustup chooses one toolchain. A dependency's folder may name another.
    task.args(["--", "cargo", subcommand, "--target-dir"]);
    task.arg(build_dir::current());
    task
}

/// A test that launches a kernel itself, and two whose child processes do.
const PROJECT_TESTS: &str = r#"
use std::process::Command;

include!("../src/bin/saxpy.rs");

#[test]
fn in_this_process() {
    main().unwrap();
}

#[test]
fn in_the_projects_program() {
    assert!(Command::new(env!("CARGO_BIN_EXE_saxpy")).status().unwrap().success());
}

#[test]
fn in_a_copy_of_this_process() {
    let mut copy = Command::new(std::env::current_exe().unwrap());
    let output = copy.arg("in_this_process").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
}
"#;

fn a_projects_test_passes_until_its_kernel_is_wrong() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("tests/gpu.rs", PROJECT_TESTS)?;
    // `include!` takes no inner doc comment.
    let source = fs::read_to_string(paths::repository().join("examples/saxpy.rs"))?;
    let source = source.replace("//!", "//");
    let mut test = cargo_through(task_on("7.2")?, package.dir(), "test");

    package.write("src/bin/saxpy.rs", &source)?;
    test.succeeds()?.says("ok. 3 passed; 0 failed")?;

    let wrong = source.replace("a * x[i] + y[i]", "a * x[i] - y[i]");
    ensure!(wrong != source, "the example's kernel has changed");
    package.write("src/bin/saxpy.rs", &wrong)?;
    test.fails()?
        .says("0 passed; 3 failed")?
        .says("of 1000 values are wrong")?;
    Ok(())
}

/// Of the releases' glibcs, some are newer than the machine's and some are not.
fn a_script_runs_on_every_release() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_program("examples/saxpy.rs")?;
    package.add_program("examples/devices.rs")?;
    package.cargo("build").succeeds()?;
    let programs = [package.program("devices")?, package.program("saxpy")?];
    for name in downloads::RUNTIMES {
        let mut task = task_on(name)?;
        task.args(["--devices=gfx90c,gfx908", "--", "bash", "-c"]);
        task.arg(r#""$0" && "$1""#).args(&programs);
        task.succeeds()?
            .says(&format!("HIP {}.", downloads::fetch(name)?.version()?))?
            .says("device 1: Software GPU (gfx908)")?
            .says(SAXPY_IS_RIGHT)?;
    }
    let mut task = task_on("7.2")?;
    task.args(["--devices", "3"]).arg(&programs[0]);
    task.succeeds()?.says("device 2")?.never_says("device 3")?;
    Ok(())
}

/// The software GPU knows architectures and the program knows products, so this holds them together.
fn every_gpu_in_the_help_runs_a_kernel() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_program("examples/saxpy.rs")?;
    package.cargo("build").succeeds()?;
    let (saxpy, help) = (package.program("saxpy")?, task()?.arg("--help").succeeds()?);
    for (architecture, products) in PRODUCTS {
        help.says(products)?;
        let product = products.split(',').next().unwrap_or(products);
        let mut task = task_on("7.2")?;
        let output = task.args(["--devices", product]).arg(&saxpy).succeeds()?;
        output
            .says(&format!("saxpy on Software GPU ({architecture})"))?
            .says(SAXPY_IS_RIGHT)?;
    }
    Ok(())
}

/// conda-forge's release stands for it, since it runs on the machine's own glibc.
fn an_installed_rocm_takes_the_place_of_a_download() -> Result<()> {
    let (rocm, package) = (downloads::fetch("6.3")?, Package::with_features(&[])?);
    package.add_program("examples/saxpy.rs")?;
    let unused = package.dir().join("downloads");
    let on_it = || {
        let mut task = task()?;
        task.env("XTASK_DOWNLOADS", &unused);
        task.arg("--rocm").arg(&rocm.prefix);
        anyhow::Ok(task)
    };
    let output = cargo_through(on_it()?, package.dir(), "run").succeeds()?;
    output.says("HIP 6.3.")?.says(SAXPY_IS_RIGHT)?;
    ensure!(!unused.exists(), "something was downloaded: {output}");

    let output = on_it()?.args(["--hip", "6.3", "true"]).fails()?;
    output.says("give one of them").map(drop)
}

/// It leaves a stream behind, and writes to C's stderr after HIP has shut down.
const LEAVES_A_STREAM: &str = r#"
extern "C" {
    fn atexit(handler: extern "C" fn()) -> i32;
    fn perror(text: *const u8);
}

extern "C" fn last_words() {
    unsafe { perror("last words\0".as_ptr()) }
}

fn main() {
    unsafe {
        atexit(last_words);
        assert_eq!(rocm_hip_sys::hipStreamCreate(&mut std::ptr::null_mut()), 0);
    }
}
"#;

fn the_warning_of_leaked_signals_alone_is_dropped() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("src/main.rs", LEAVES_A_STREAM)?;
    package.cargo("build").succeeds()?;
    for name in ["6.4", "7.2"] {
        let output = task_on(name)?
            .arg(package.program("dependent")?)
            .succeeds()?;
        output.says("last words")?.never_says("Signals leaked")?;
    }
    Ok(())
}

/// Such a program needs the release's glibc before its first instruction.
fn a_build_script_compiles_and_links_kernels() -> Result<()> {
    downloads::fetch(downloads::COMPILER)?;
    let package = Package::with_features(&[])?;
    package.add_dependency("[build-dependencies]")?;
    package.add_dependency(&testbed::package::dependency(&["build"]))?;
    for path in [
        "build.rs",
        "kernel.h",
        "kernel.hip.cpp",
        "source.cpp",
        "src",
    ] {
        package.copy(&format!("examples/kernels/{path}"), path)?;
    }
    let mut task = task_on("6.4")?;
    task.arg("--compiler");
    let output = cargo_through(task, package.dir(), "run").succeeds()?;
    let launches = output.stdout.matches("on gfx908").count();
    ensure!(launches == 2, "expected two launches: {output}");
    Ok(())
}

fn the_command_keeps_its_arguments_and_status() -> Result<()> {
    let mut task = task_on("7.2")?;
    let script = r#"printf '[%s]' "$@" "$HIP_VISIBLE_DEVICES"
        printf '[%s]' "$NCCL_SOCKET_IFNAME" "$NCCL_P2P_DISABLE"; exit 42"#;
    task.args(["--", "sh", "-c", script, "sh", "a b", "", "--hip", "$HOME"]);
    task.envs([("HIP_VISIBLE_DEVICES", "0"), ("NCCL_SOCKET_IFNAME", "")]);
    let output = task.fails()?;
    output.says("[a b][][--hip][$HOME][0][lo][1]")?;
    output.exits_with(42)?;

    let mut task = task_on("7.2")?;
    let output = task.arg("no-such-program").fails()?;
    output.says(r#"cannot start "no-such-program""#).map(drop)
}

fn bad_options_are_refused() -> Result<()> {
    for (arguments, message) in [
        ("--hip 9.9 -- true", "use one of 5.2, 5.7, 6.3, 6.4, 7.2"),
        ("--hip -- true", "--hip needs a value"),
        ("--devices 0 -- true", "use a number from 1 to 8"),
        ("--devices 9 -- true", "use a number from 1 to 8"),
        ("--devices h100 -- true", "or a list such as gfx90c,gfx908"),
        ("--rocm no/such/folder -- true", "has no libamdhip64.so"),
        ("--dir no/such/folder -- true", "which is not a folder"),
        ("--gpu 2 -- true", "there is no option --gpu"),
        ("--hip 6.4 --", "name a command to run"),
    ] {
        task()?.args(arguments.split(' ')).fails()?.says(message)?;
    }
    task()?
        .arg("--help")
        .succeeds()?
        .says("--devices")
        .map(drop)
}
