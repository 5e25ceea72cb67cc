//! A user's package: outside the checkout, depending on the crate.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::files::{copy_tree, write_file};
use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::build_dir;
use crate::clean_env::cargo_in;
use crate::paths;
use crate::process::Run;

pub struct Package {
    dir: TempDir,
}

impl Package {
    /// A package that depends on the crate with `features`.
    pub fn with_features(features: &[&str]) -> Result<Self> {
        Self::with_manifest(&format!("[dependencies]\n{}\n", dependency(features)))
    }

    /// A package whose manifest goes on with `rest`. It starts from the repository's lock file.
    pub fn with_manifest(rest: &str) -> Result<Self> {
        let this = Self {
            dir: tempfile::tempdir()?,
        };
        let start = "[package]\nname = \"dependent\"\nversion = \"0.0.0\"\nedition = \"2021\"\n\
                     [workspace]\n[profile.dev]\ndebug = false\n";
        this.write("Cargo.toml", &format!("{start}{rest}"))?;
        this.copy("Cargo.lock", "Cargo.lock")?;
        Ok(this)
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// Adds a line to the manifest's last table.
    pub fn add_dependency(&self, line: &str) -> Result<()> {
        let manifest = fs::read_to_string(self.dir().join("Cargo.toml"))?;
        self.write("Cargo.toml", &format!("{manifest}{line}\n"))
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        write_file(&self.dir().join(path), text)
    }

    /// Copies a file or folder of the repository.
    pub fn copy(&self, from: &str, to: &str) -> Result<()> {
        copy_tree(&paths::repository().join(from), &self.dir().join(to))
    }

    /// Adds a program of the repository, such as `examples/saxpy.rs`, under its own name.
    pub fn add_program(&self, source: &str) -> Result<()> {
        let name = source.rsplit('/').next().unwrap_or(source);
        self.copy(source, &format!("src/bin/{name}"))
    }

    /// `cargo SUBCOMMAND`. The packages of a thread share one target folder, so dependencies compile once.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = cargo_in(self.dir());
        command
            .env("CARGO_TARGET_DIR", build_dir::current())
            // Most tests rebuild the crate only because a variable changed.
            .env("CARGO_INCREMENTAL", "1")
            .arg(subcommand);
        command
    }

    /// Builds with `ROCM_PATH` at `prefix`.
    pub fn build_against(&self, prefix: &Path) -> Result<()> {
        self.cargo("build")
            .env("ROCM_PATH", prefix)
            .succeeds()
            .map(drop)
    }

    /// A copy of a program that was just built, which the next package's build cannot replace.
    pub fn program(&self, name: &str) -> Result<PathBuf> {
        self.keep(&format!("debug/{name}{EXE_SUFFIX}"))
    }

    /// A copy of a file in the target folder, such as `debug/libdependent.so`.
    pub fn keep(&self, built: &str) -> Result<PathBuf> {
        let built = build_dir::current().join(built);
        let copy = self.kept(built.file_name().context("a file has a name")?);
        copy_tree(&built, &copy)?;
        Ok(copy)
    }

    /// Where [`Self::keep`] put its copy of the file `name`.
    pub fn kept(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir().join("built").join(name)
    }
}

/// The manifest line that depends on this checkout.
pub fn dependency(features: &[&str]) -> String {
    let path = paths::repository();
    format!("rocm-hip-sys = {{ path = {path:?}, features = {features:?} }}")
}

/// Likewise for rocm-libs-sys.
pub fn libraries_dependency(features: &[&str]) -> String {
    let path = paths::repository().join("crates/rocm-libs-sys");
    format!("rocm-libs-sys = {{ path = {path:?}, features = {features:?} }}")
}

/// Runs `cargo package` on the work tree, without its trial build, and returns the `.crate` files of
/// rocm-hip-sys, rocm-libs-sys, rocm-hip and hip-doctor.
pub fn archives() -> Result<[PathBuf; 4]> {
    const NAMES: [&str; 4] = ["rocm-hip-sys", "rocm-libs-sys", "rocm-hip", "hip-doctor"];
    let dir = build_dir::current().join("package");
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    cargo_in(paths::repository())
        .env("CARGO_TARGET_DIR", build_dir::current())
        .args(["package", "--allow-dirty", "--no-verify"])
        .args(NAMES.map(|name| format!("--package={name}")))
        .succeeds()?;
    let archive = |name: &str| {
        let mut files = fs::read_dir(&dir)?.flatten();
        let is_its = |file: &fs::DirEntry| {
            let file = file.file_name().to_string_lossy().into_owned();
            file.rsplit_once('-')
                .is_some_and(|(start, version)| start == name && version.ends_with(".crate"))
        };
        let file = files.find(is_its);
        file.map(|file| file.path())
            .with_context(|| format!("Cargo made no package of {name}"))
    };
    let [hip, libraries, safe_layer, doctor] = NAMES.map(archive);
    Ok([hip?, libraries?, safe_layer?, doctor?])
}
