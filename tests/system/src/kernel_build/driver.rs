//! Calls `Build` through the program `build_driver`, which spares each case a Cargo build of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;
use testbed::files::{copy_tree, write_file};

use super::HIP;
use testbed::clean_env::without_rocm;
use testbed::downloads::{self, Origin, Release, COMPILER};
use testbed::package::Package;
use testbed::process::Run;

pub const HOST: &str = "x86_64-unknown-linux-gnu";

/// A source that compiles in an instant under `-nogpuinc`, and the arguments that build it.
const EMPTY_SOURCE: &str = "__attribute__((device, used)) void empty() {}\n";
pub const EMPTY: [&str; 3] = ["file=empty.hip", "flag=-nogpuinc", "out_dir=out"];

/// A kernel that writes `value`. It compiles in an instant under `-nogpuinc`.
pub fn kernel(name: &str, value: &str) -> String {
    format!(
        "struct dim3 {{ unsigned x, y, z; }};\n\
         extern \"C\" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, void*);\n\
         extern \"C\" __attribute__((global)) void {name}(int* cell) {{ *cell = {value}; }}\n"
    )
}

/// The prefix of a compiler whose new offload driver is complete.
pub fn clang_22() -> Result<PathBuf> {
    let packages = &[
        "clangxx=22",
        "clang-tools=22",
        "lld=22",
        "llvm-tools=22",
        "rocm-device-libs=6.4.3",
    ];
    Ok(downloads::fetch_from("clang-22", Origin::Conda(packages))?.prefix)
}

/// A folder to build in, which holds `empty.hip`.
pub struct Driver {
    dir: TempDir,
    pub program: PathBuf,
    pub hip: Release,
    pub llvm: PathBuf,
}

impl Driver {
    pub fn new() -> Result<Self> {
        let this = Self {
            hip: downloads::fetch(HIP)?,
            llvm: downloads::fetch(COMPILER)?.prefix,
            dir: tempfile::Builder::new().prefix("with space").tempdir()?,
            program: program()?,
        };
        this.write("empty.hip", EMPTY_SOURCE)?;
        Ok(this)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) -> Result<()> {
        write_file(&self.path(relative), text)
    }

    /// Writes a shell script as a mock of a program.
    pub fn script(&self, relative: &str, body: &str) -> Result<()> {
        // A test may take the ordinary tools off the driver's `PATH`.
        let path = std::env::var("PATH")?;
        self.write(relative, &format!("#!/bin/sh\nPATH='{path}'\n{body}\n"))?;
        #[cfg(unix)]
        let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        #[cfg(unix)]
        fs::set_permissions(self.path(relative), executable)?;
        Ok(())
    }

    /// A prefix with HIP's headers and nothing else.
    pub fn headers_only(&self) -> Result<PathBuf> {
        let hip = self.hip.include_dir().join("hip");
        copy_tree(&hip, &self.path("headers/include/hip"))?;
        Ok(self.path("headers"))
    }

    /// The driver as an ordinary program, with HIP and the compiler named.
    pub fn command(&self) -> Command {
        self.set_up(without_rocm(&self.program))
    }

    pub fn on_software_gpu(&self) -> Result<Command> {
        Ok(self.set_up(self.hip.on_software_gpu(&self.program)?))
    }

    /// The driver with the variables that Cargo gives a build script for `target`.
    pub fn build_script(&self, target: &str) -> Command {
        self.as_build_script(&self.program, target)
    }

    pub fn as_build_script(&self, program: &Path, target: &str) -> Command {
        let mut command = self.set_up(without_rocm(program));
        let processor = target.split('-').next().unwrap_or_default();
        command.env("OUT_DIR", self.path("out"));
        command.envs([("HOST", HOST), ("TARGET", target)]);
        command.env("CARGO_CFG_TARGET_ARCH", processor);
        command
    }

    fn set_up(&self, mut command: Command) -> Command {
        command
            .current_dir(self.dir.path())
            .env("ROCM_PATH", &self.hip.prefix)
            .env("HIP_CLANG_PATH", self.llvm.join("bin"));
        command
    }
}

fn program() -> Result<PathBuf> {
    let built = crate::harness::shared(|| {
        let package = Package::with_features(&["build"])?;
        package.add_program("tests/programs/src/bin/build_driver.rs")?;
        package.cargo("build").succeeds()?;
        Ok((package.program("build_driver")?, package))
    })?;
    Ok(built.0.clone())
}
