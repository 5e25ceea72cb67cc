//! The crate as a new user meets it: packaged, from git, on old compilers and on other targets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};

use crate::harness::{tests, Test};
use crate::support::documented;
use common::clean_env::cargo_in;
use common::paths;
use common::process::Run;
use common::skip::require_tool;
use testbed::package::{self, Package};
use testbed::snapshot::repository_url;

const URL_PLACEHOLDER: &str = "<this repository's URL>";

pub fn tests() -> Vec<Test> {
    tests![
        unit_tests_pass_with_hip_5_bindings,
        the_readme_works_from_the_package,
        the_readme_works_from_git,
        the_doctor_installs_from_git,
        the_package_is_small_and_plain,
        the_oldest_stated_rust_builds_it,
        every_combination_of_features_builds,
        it_builds_for_targets_without_rocm,
        the_manuals_links_lead_somewhere,
    ]
}

/// An empty project with the README's example.
fn readme_project(dependencies: &str) -> Result<Package> {
    let package = Package::with_manifest(dependencies)?;
    fs::remove_file(package.dir().join("Cargo.lock"))?;
    package.write("src/main.rs", &documented::code("README.md", "fn main")?)?;
    Ok(package)
}

/// With the README's dependency line, and an unpacked package in place of crates.io's.
fn readme_project_on(crate_dir: &Path) -> Result<Package> {
    let dependencies = documented::code("README.md", "[dependencies]")?;
    readme_project(&format!(
        "{dependencies}[patch.crates-io]\nrocm-hip-sys = {{ path = {crate_dir:?} }}\n"
    ))
}

fn builds_and_launches(package: &Package, cargo: &mut Command) -> Result<()> {
    cargo.succeeds()?.never_says("warning")?;
    let mut program = downloads::fetch("5.7")?.on_software_gpu(package.program("dependent")?)?;
    program.succeeds()?.says("gfx908 says 42").map(drop)
}

/// Unpacks what `cargo package` makes into `dir`, and returns the crate's folder.
fn unpack_package(dir: &Path) -> Result<PathBuf> {
    // With the time of now: Cargo would take files of the archive's fixed date for unchanged.
    Command::new(require_tool("tar")?)
        .arg("-xmf")
        .arg(package::archive()?)
        .current_dir(dir)
        .succeeds()?;
    Ok(fs::read_dir(dir)?
        .next()
        .context("the package is empty")??
        .path())
}

fn the_readme_works_from_the_package() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let crate_dir = unpack_package(dir.path())?;
    let package = readme_project_on(&crate_dir)?;
    builds_and_launches(&package, &mut package.cargo("build"))?;

    // The features have files of their own, which the package must not lack.
    let features = "features = [\"bindgen\", \"build\"]";
    let package = Package::with_manifest(&format!(
        "[dependencies]\nrocm-hip-sys = {{ path = {crate_dir:?}, {features} }}\n"
    ))?;
    package.write("src/lib.rs", "")?;
    package
        .cargo("build")
        .env("DOCS_RS", "1")
        .succeeds()
        .map(drop)
}

fn the_readme_works_from_git() -> Result<()> {
    let recipe = documented::code("README.md", "[dependencies]")?;
    let (_, source) = recipe.split_once("# or").context("the README names git")?;
    let source = source.replace(URL_PLACEHOLDER, &repository_url()?);
    let package = readme_project(&format!("[dependencies]\nrocm-hip-sys ={source}"))?;
    builds_and_launches(&package, &mut package.cargo("build"))
}

fn the_doctor_installs_from_git() -> Result<()> {
    let (root, url) = (tempfile::tempdir()?, repository_url()?);
    let recipe = documented::code("README.md", "cargo install")?.replace(URL_PLACEHOLDER, "URL");
    let words = recipe.lines().next().unwrap_or_default().split(' ').skip(1);
    cargo_in(root.path())
        .args(words.map(|word| if word == "URL" { &url } else { word }))
        // These only save time: the dependencies are those that other tests have built.
        .args(["--debug", "--locked", "--root", "."])
        .env("CARGO_TARGET_DIR", testbed::build_dir::current())
        .succeeds()?;
    let mut doctor =
        downloads::fetch("5.7")?.on_software_gpu(root.path().join("bin/hip-doctor"))?;
    doctor.succeeds()?.says("values ok").map(drop)
}

fn the_package_is_small_and_plain() -> Result<()> {
    let size = fs::metadata(package::archive()?)?.len();
    ensure!(size <= 300_000, "the package has {size} bytes");

    let package = Package::with_features(&[])?;
    package.write("src/lib.rs", "")?;
    let tree = package
        .cargo("tree")
        .args(["--prefix", "none"])
        .succeeds()?
        .stdout;
    let crates: Vec<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    ensure!(
        crates == ["dependent", "rocm-hip-sys", "libloading", "cfg-if"],
        tree
    );
    Ok(())
}

fn the_oldest_stated_rust_builds_it() -> Result<()> {
    let manifest = fs::read_to_string(paths::repository().join("Cargo.toml"))?;
    let version = manifest
        .lines()
        .find_map(|line| line.strip_prefix("rust-version = "));
    let version = version
        .context("Cargo.toml states a rust-version")?
        .trim_matches('"');
    let old = downloads::fetch_conda_tool(&format!("rust={version}.0"))?.join("bin");

    let dir = tempfile::tempdir()?;
    let package = readme_project_on(&unpack_package(dir.path())?)?;
    let mut cargo = common::clean_env::without_rocm(old.join("cargo"));
    cargo
        .arg("build")
        .current_dir(package.dir())
        .env("RUSTC", old.join("rustc"));
    // conda's rustc looks for conda's own C compiler.
    cargo
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc")
        .env_remove("CARGO_TARGET_DIR");
    cargo.succeeds()?;
    let mut program =
        downloads::fetch("5.7")?.on_software_gpu(package.dir().join("target/debug/dependent"))?;
    program.succeeds()?.says("gfx908 says 42").map(drop)
}

fn every_combination_of_features_builds() -> Result<()> {
    // `cli` implies `build`, which implies `code-object`.
    for tools in ["", "code-object", "build", "cli"] {
        for binding in ["", "link", "bindgen", "link,bindgen"] {
            let mut cargo = cargo_in(paths::repository());
            cargo.args(["check", "--features", &format!("{tools},{binding}")]);
            cargo
                .env("DOCS_RS", "1")
                .succeeds()?
                .never_says("warning")?;
        }
    }
    Ok(())
}

fn it_builds_for_targets_without_rocm() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_program("examples/saxpy.rs")?;
    package.write(
        "build.rs",
        "fn main() { assert_eq!(std::env::var_os(\"DEP_ROCM_HIP_PREFIX\"), None); }",
    )?;
    let mut cargo = package.cargo_for(
        "check",
        &["aarch64-apple-darwin", "x86_64-unknown-linux-musl"],
    )?;
    let output = cargo
        .env("ROCM_PATH", downloads::fetch("5.7")?.prefix)
        .succeeds()?;
    output
        .says("describes the host, not the target")?
        .never_says("-->")
        .map(drop)
}

fn the_manuals_links_lead_somewhere() -> Result<()> {
    let link = regex::Regex::new(r"\]\(([^):#]+)[)#]")?;
    let pages = fs::read_dir(paths::repository().join("docs"))?
        .flatten()
        .map(|entry| entry.path());
    let readme = paths::repository().join("README.md");
    let contents = fs::read_to_string(&readme)?;
    for page in pages.chain([readme.clone()]) {
        let name = page.file_name().unwrap_or_default().to_string_lossy();
        ensure!(
            page == readme || contents.contains(&format!("(docs/{name})")),
            "the README does not list {name}"
        );
        for found in link.captures_iter(&fs::read_to_string(&page)?) {
            ensure!(
                page.with_file_name("").join(&found[1]).exists(),
                "{name} links to the missing {}",
                &found[1]
            );
        }
    }
    Ok(())
}

fn unit_tests_pass_with_hip_5_bindings() -> Result<()> {
    cargo_in(paths::repository())
        .env("ROCM_HIP_SYS_VERSION", "5.2")
        .args(["test", "--lib"])
        .succeeds()?
        .says("the_layout_is_that_of_the_compiled_bindings ... ok")?;
    Ok(())
}
