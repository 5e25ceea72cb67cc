//! Host code gets the C++ library that it was compiled against, and HIP gets its own.

use std::path::Path;

use anyhow::Result;
use testbed::clean_env::without_rocm;
use testbed::downloads;
use testbed::package::{dependency, Package};
use testbed::process::Run;

use super::driver::{Driver, HOST};
use super::packages::cargo_build;
use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        a_dependent_package_uses_the_cpp_library_beside_each_hip,
        the_systems_library_stays_shared_where_it_can,
    ]
}

const SOURCE: &str = r#"
#include <filesystem>
#include <iostream>
#include <sstream>
#include <hip/hip_runtime_api.h>
extern "C" void report() {
    std::ostringstream text;
    try {
        text << std::filesystem::file_size("/no/such/file");
    } catch (const std::system_error& error) {
        text << "caught " << error.code().value() << ' ' << 1.5;
    }
    int count = 0;
    (void)hipGetDeviceCount(&count);
    std::cout << text.str() << " with " << count << " GPU" << std::endl;
}
"#;

const BUILD_SCRIPT: &str = r#"
fn main() {
    let mut build = rocm_hip_sys::build::Build::new();
    build.file("k.hip").flag("-nogpuinc").define("__HIP_PLATFORM_AMD__", None);
    build.load_at_run_time(true).compile("k").unwrap();
}"#;

const KERNELS: &str = r#"use rocm_hip_sys as _; extern "C" { pub fn report(); }"#;
const PLUGIN: &str = r#"#[no_mangle] unsafe extern "C" fn run() { kernels::report() }"#;

const APP: &str = r#"
fn main() {
    unsafe {
        kernels::report();
        let plugin = libloading::Library::new(std::env::args().nth(1).unwrap()).unwrap();
        plugin.get::<extern "C" fn()>(b"run").unwrap()();
        std::mem::forget(plugin);
    }
}"#;

/// A clang that uses the system's C++ library, as a distribution's does.
fn system_clang(driver: &Driver) -> Result<()> {
    let clang = driver.llvm.join("bin/clang++");
    let flags = "--no-default-config --target=x86_64-linux-gnu --sysroot=/ --gcc-toolchain=/usr";
    driver.script("system/clang++", &format!("exec {clang:?} {flags} \"$@\""))
}

fn a_dependent_package_uses_the_cpp_library_beside_each_hip() -> Result<()> {
    let package = Package::with_manifest(
        "[lib]\ncrate-type = [\"cdylib\"]\n\
         [dependencies]\nkernels.path = \"kernels\"\nlibloading = \"0.8\"\n",
    )?;
    let manifest = format!(
        "[package]\nname = \"kernels\"\nedition = \"2021\"\n\
         [dependencies]\n{}\n[build-dependencies]\n{}\n",
        dependency(&[]),
        dependency(&["build"])
    );
    package.write("kernels/Cargo.toml", &manifest)?;
    package.write("kernels/build.rs", BUILD_SCRIPT)?;
    package.write("kernels/k.hip", SOURCE)?;
    package.write("kernels/src/lib.rs", KERNELS)?;
    package.write("src/lib.rs", PLUGIN)?;
    package.write("src/bin/app.rs", APP)?;
    let driver = Driver::new()?;
    system_clang(&driver)?;
    let mut build = cargo_build(&package, &driver.hip)?;
    // A program remembers the runtime that its build found, so this build gets only headers.
    build.env("ROCM_PATH", driver.headers_only()?);

    for compiler in [driver.llvm.join("bin"), driver.path("system")] {
        build.env("HIP_CLANG_PATH", compiler).succeeds()?;
        let (app, plugin) = (
            package.program("app")?,
            package.keep("debug/libdependent.so")?,
        );
        let twice = |count| format!("caught 2 1.5 with {count} GPU\n").repeat(2);
        without_rocm(&app)
            .arg(&plugin)
            .succeeds()?
            .says(&twice(0))?;
        for release in ["6.3", "6.4", "7.2"] {
            let mut app = downloads::fetch(release)?.on_software_gpu(&app)?;
            app.arg(&plugin).succeeds()?.says(&twice(1))?;
        }
    }
    Ok(())
}

fn the_systems_library_stays_shared_where_it_can() -> Result<()> {
    let driver = Driver::new()?;
    system_clang(&driver)?;
    driver.write("throws.hip", "void fail() { throw 1; }")?;
    driver.write("plain.hip", "int one() { return 1; }")?;
    let own = driver.llvm.join("bin/clang++");
    let hide_archive = "case \"$*\" in *=libstdc++.a) exit 1 ;; esac";
    driver.script(
        "no-archive",
        &format!("{hide_archive}\nexec {own:?} \"$@\""),
    )?;
    for (compiler, source, named, library) in [
        (Path::new("system/clang++"), "throws", "", "stdc++"),
        (&own, "throws", "", "static=hidden_stdc++"),
        (&own, "plain", "", "stdc++"),
        (&own, "throws", "c++", "c++"),
        (
            Path::new("./no-archive"),
            "throws",
            "",
            "dylib=compilers_cpp",
        ),
    ] {
        (driver.build_script(HOST).env("CXXSTDLIB", named))
            .arg(format!("compiler={}", compiler.display()))
            .arg(format!("file={source}.hip"))
            .args(["flag=-nogpuinc", "archs=gfx908", "compile=k"])
            .succeeds()?
            .says(&format!("cargo:rustc-link-lib={library}\n"))?;
    }
    Ok(())
}
