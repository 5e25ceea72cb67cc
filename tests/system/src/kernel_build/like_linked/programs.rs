//! One source of steps, built into plugins that load HIP at run time and into their linked controls.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use testbed::clean_env::without_rocm;
use testbed::downloads::{self, Release, COMPILER};
use testbed::package::{dependency, Package};
use testbed::process::Run;

use crate::harness::shared;
use crate::kernel_build::packages::cargo_build;

const BUILD_SCRIPT: &str = r#"
fn main() {
    println!("cargo:rerun-if-env-changed=MANAGED");
    println!("cargo:rustc-link-arg-bins=-no-pie");
    let mut build = rocm_hip_sys::build::Build::new();
    build.flags(std::env::var("MANAGED").map(|_| "-DMANAGED"));
    build.file("steps.hip").load_at_run_time(true).compile("steps").unwrap();
}"#;

const PLUGIN: &str = r#"
use std::ffi::{c_char, CStr};
extern "C" { fn run_step(text: *const c_char); }
#[no_mangle]
pub unsafe extern "C" fn step(text: *const c_char) {
    match CStr::from_ptr(text).to_bytes() {
        b"load" => println!("load {}", rocm_hip_sys::load().is_ok()),
        b"rust-which" => println!("rust-which {}", rocm_hip_sys::hipGetDevice(&mut 0)),
        b"rust-last" => println!("{:?}", rocm_hip_sys::check(rocm_hip_sys::hipGetLastError())),
        _ => run_step(text),
    }
}"#;

/// A program that is not position-independent, with the steps inside it.
const PROGRAM: &str = r#"
fn main() {
    for text in std::env::args().skip(1) {
        unsafe { dependent::step(std::ffi::CString::new(text).unwrap().as_ptr()) };
    }
}"#;

/// The headers that the plugins are compiled against.
const HEADERS: &str = "7.2";

pub struct Programs(Package);

#[derive(Clone, Copy)]
pub enum Source {
    Plain,
    Managed,
}

impl Source {
    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Managed => "managed",
        }
    }
}

impl Programs {
    pub fn get() -> Result<Arc<Self>> {
        shared(|| {
            let package = Package::with_manifest(&format!(
                "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n[dependencies]\n{}\n[build-dependencies]\n{}\n",
                dependency(&[]),
                dependency(&["build"])
            ))?;
            package.write("build.rs", BUILD_SCRIPT)?;
            package.write("src/lib.rs", PLUGIN)?;
            package.write("src/bin/fixed.rs", PROGRAM)?;
            package.write("steps.hip", include_str!("steps.hip"))?;
            package.write("host.c", include_str!("host.c"))?;

            // A program remembers the runtime that its build found, so this build gets only headers.
            let (hip, headers) = (downloads::fetch(HEADERS)?, package.dir().join("headers"));
            testbed::files::copy_tree(
                &hip.include_dir().join("hip"),
                &headers.join("include/hip"),
            )?;
            let mut build = cargo_build(&package, &hip)?;
            build.env("ROCM_PATH", headers).succeeds()?;
            package.program("fixed")?;
            let plugin = package.keep("debug/libdependent.so")?;
            fs::copy(&plugin, package.kept("second.so"))?;
            fs::rename(&plugin, package.kept("plain.so"))?;
            build.env("MANAGED", "1").succeeds()?;
            fs::rename(
                package.keep("debug/libdependent.so")?,
                package.kept("managed.so"),
            )?;

            let mut compile = without_rocm("cc");
            compile.current_dir(package.dir());
            compile.args(["-Wall", "-Wextra", "-Werror", "host.c", "-o", "built/host"]);
            compile.succeeds()?;
            Ok(Self(package))
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.kept(name)
    }

    pub fn plugin(&self, source: Source) -> PathBuf {
        self.file(&format!("{}.so", source.name()))
    }

    /// The same plugin in C++ alone, compiled against `hip` and linked to it.
    pub fn linked_plugin(&self, source: Source, hip: &Release) -> Result<PathBuf> {
        let name = format!("{}-linked-{}", source.name(), hip.version()?);
        let (object, plugin) = (
            self.file(&format!("{name}.o")),
            self.file(&format!("{name}.so")),
        );
        let _turn = testbed::files::lock(&self.file(&format!("{name}.lock")))?;
        if !plugin.exists() {
            self.compile(source, hip)?
                .arg("-o")
                .arg(&object)
                .succeeds()?;
            let mut link = without_rocm("c++");
            link.args([&object, &hip.runtime_library()?]);
            link.args(["-shared", "-o"]).arg(&plugin).succeeds()?;
        }
        Ok(plugin)
    }

    fn compile(&self, source: Source, hip: &Release) -> Result<Command> {
        let llvm = downloads::fetch(COMPILER)?.prefix;
        let path = |option: &str, path: &Path| format!("{option}{}", path.display());
        let mut compile = without_rocm(llvm.join("bin/clang++"));
        compile.current_dir(self.0.dir());
        compile.args([
            "-c",
            "steps.hip",
            "-fPIC",
            "-DLINKED",
            "--offload-arch=gfx908",
        ]);
        compile.args(matches!(source, Source::Managed).then_some("-DMANAGED"));
        compile.args([
            path("--rocm-path=", &hip.prefix),
            path("--rocm-device-lib-path=", &llvm.join("lib/amdgcn/bitcode")),
            path("-idirafter", &hip.include_dir()),
        ]);
        Ok(compile)
    }
}
