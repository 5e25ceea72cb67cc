//! A project that starts on the real cubecl-hip-sys and then follows the recipe of docs/cubecl.md.

use std::ops::Deref;

use anyhow::{ensure, Result};

use testbed::downloads::Release;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;
use testbed::skip::require_tool;
use testbed::snapshot::repository_url;

pub struct Project(Package);

impl Deref for Project {
    type Target = Package;

    fn deref(&self) -> &Package {
        &self.0
    }
}

impl Project {
    /// A copy of a project in `tests`, whose lock file pins every other crate.
    pub fn of_repository(folder: &str, major: u32) -> Result<Self> {
        let package = Package::with_manifest("")?;
        for path in ["Cargo.toml", "Cargo.lock", "src", "tests"] {
            let source = format!("tests/{folder}/{path}");
            if paths::repository().join(&source).exists() {
                package.copy(&source, path)?;
            }
        }
        Self::patched(package, major)
    }

    /// The program `helpers`, which depends on the replacement and on `dependencies`.
    pub fn without_cubecl(dependencies: &str) -> Result<Self> {
        let manifest = format!("[dependencies]\ncubecl-hip-sys = \"7\"\n{dependencies}\n");
        let package = Package::with_manifest(&manifest)?;
        package.add_program("tests/cubecl/kernel/src/bin/helpers.rs")?;
        package.copy("tests/cubecl/kernel/Cargo.lock", "Cargo.lock")?;
        Self::patched(package, 7)
    }

    /// Builds with clippy in place of rustc, since `cargo clippy` would go through all of CubeCL a
    /// second time.
    pub fn build_and_lint(&self, release: &Release) -> Result<()> {
        let mut build = self.cargo("build");
        build.env("RUSTC_WORKSPACE_WRAPPER", require_tool("clippy-driver")?);
        let output = build.env("ROCM_PATH", &release.prefix).succeeds()?;
        // Only the project's own files have relative paths.
        output.never_says("--> src/").map(drop)
    }

    fn patched(package: Package, major: u32) -> Result<Self> {
        let url = repository_url()?;
        package.add_dependency(&format!(
            "[patch.crates-io]\ncubecl-hip-sys = {{ git = {url:?}, version = \"{major}\" }}"
        ))?;
        let mut update = package.cargo("update");
        update.args(["-p", "cubecl-hip-sys"]).succeeds()?;

        // Cargo only warns of a patch that it does not use.
        let mut tree = package.cargo("tree");
        let tree = tree.args(["--prefix", "none"]).succeeds()?.stdout;
        let mut in_use = tree
            .lines()
            .filter(|line| line.starts_with("cubecl-hip-sys "));
        let replacement = format!("cubecl-hip-sys v{major}.99.0 (file://");
        ensure!(
            tree.contains(&replacement) && in_use.all(|line| line.starts_with(&replacement)),
            "the patch is not in use:\n{tree}"
        );
        Ok(Self(package))
    }
}
