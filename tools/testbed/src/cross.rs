//! Building for other targets, and running Windows programs under Wine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::clean_env::without_rocm;
use crate::package::Package;
use crate::process::Run;
use crate::skip::require_tool;
use crate::{downloads, paths};

pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
pub const MINGW_GCC: &str = "x86_64-w64-mingw32-gcc";

impl Package {
    /// `cargo SUBCOMMAND` for `targets`. A standard library that rustup lacks is built from source.
    pub fn cargo_for(&self, subcommand: &str, targets: &[&str]) -> Result<Command> {
        let mut command = self.cargo(subcommand);
        let mut has_libraries = true;
        for target in targets {
            command.args(["--target", target]);
            let dir = rustc(&["--print", "target-libdir", "--target", target])?;
            has_libraries &= Path::new(&dir).exists();
        }
        if !has_libraries {
            command
                .arg("-Zbuild-std=std,panic_abort,panic_unwind")
                .env("RUSTC_BOOTSTRAP", "1")
                .env("__CARGO_TESTS_ONLY_SRC_ROOT", standard_library_source()?);
        }
        Ok(command)
    }

    /// Like [`Self::cargo_for`], for programs that are to be linked for Windows.
    pub fn cargo_for_windows(&self, subcommand: &str) -> Result<Command> {
        require_tool(MINGW_GCC)?;
        self.cargo_for(subcommand, &[WINDOWS])
    }

    pub fn windows_program(&self, name: &str) -> Result<PathBuf> {
        self.keep(&format!("{WINDOWS}/debug/{name}.exe"))
    }
}

fn rustc(arguments: &[&str]) -> Result<String> {
    Ok(Command::new("rustc")
        .args(arguments)
        .succeeds()?
        .stdout
        .trim()
        .to_owned())
}

fn standard_library_source() -> Result<PathBuf> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let installed = Path::new(&rustc(&["--print", "sysroot"])?).join(LIBRARY);
    if installed.exists() {
        return Ok(installed);
    }
    let version = rustc(&["--version"])?;
    let version = version
        .split(' ')
        .nth(1)
        .context("rustc names its version")?;
    Ok(downloads::fetch_conda_tool(&format!("rust-src={version}"))?.join(LIBRARY))
}

/// A Windows installation below `target/`.
pub struct Wine {
    prefix: PathBuf,
}

impl Wine {
    pub fn start() -> Result<Self> {
        require_tool("wine")?;
        let this = Self {
            prefix: paths::target().join("wine"),
        };
        let complete = this.prefix.join("complete");
        let _turn = crate::files::lock(&this.prefix.with_extension("lock"))?;
        if !complete.exists() {
            this.command("wineboot").arg("--init").succeeds()?;
            // Rust's standard library needs this DLL, which Wine 8 lacks.
            let library = this.drive_c().join("windows/system32/bcryptprimitives.dll");
            if !library.exists() {
                Command::new(require_tool(MINGW_GCC)?)
                    .args(["-shared", "-Wall", "-Wextra", "-Werror", "-o"])
                    .arg(library)
                    .arg(paths::repository().join("tests/mocks/bcryptprimitives.c"))
                    .succeeds()?;
            }
            std::fs::write(complete, "")?;
        }
        Ok(this)
    }

    pub fn drive_c(&self) -> PathBuf {
        self.prefix.join("drive_c")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = without_rocm("wine");
        command
            .arg(program)
            .env("WINEPREFIX", &self.prefix)
            .env("WINEDEBUG", "-all")
            // No offers to download .NET or a browser engine, and no entries in the desktop's menus.
            .env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=")
            .env_remove("DISPLAY");
        command
    }
}
