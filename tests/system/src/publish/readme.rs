//! The READMEs, followed from outside the checkout: from the packaged crates and from git.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{ensure, Context, Result};
use regex::Regex;
use tempfile::TempDir;
use testbed::clean_env::{cargo_in, without_rocm};
use testbed::downloads;
use testbed::package::{self, Package};
use testbed::paths;
use testbed::process::Run;
use testbed::skip::require_tool;
use testbed::{build_dir, snapshot};

use crate::harness::{shared, tests, Test};
use crate::support::documented;

const URL_PLACEHOLDER: &str = "<this repository's URL>";

pub fn tests() -> Vec<Test> {
    tests![
        the_examples_work_from_the_packages,
        the_examples_work_from_git,
        the_examples_work_on_the_oldest_stated_rust,
        the_doctor_installs_from_the_package,
        the_doctor_installs_from_git,
        the_package_is_small,
        docs_rs_builds_the_libraries,
    ]
}

const ONE_THREAD: &str = "Launch::new(1, 1)";

/// What `cargo package` makes, unpacked.
struct Packaged {
    _dir: TempDir,
    hip: PathBuf,
    libraries: PathBuf,
    safe_layer: PathBuf,
    doctor: PathBuf,
    hip_size: u64,
}

fn packaged() -> Result<Arc<Packaged>> {
    shared(|| {
        let dir = tempfile::tempdir()?;
        let [hip, libraries, safe_layer, doctor] = package::archives()?;
        let unpack = |archive: &Path| -> Result<_> {
            // With the time of now: Cargo would take files of the archive's fixed date for unchanged.
            Command::new(require_tool("tar")?)
                .arg("-xmf")
                .arg(archive)
                .current_dir(&dir)
                .succeeds()?;
            Ok(dir
                .path()
                .join(archive.file_stem().context("a file has a name")?))
        };
        Ok(Packaged {
            hip_size: fs::metadata(&hip)?.len(),
            hip: unpack(&hip)?,
            libraries: unpack(&libraries)?,
            safe_layer: unpack(&safe_layer)?,
            doctor: unpack(&doctor)?,
            _dir: dir,
        })
    })
}

/// The README's dependencies, with `source` in place of its git URL.
fn dependencies(source: &str) -> Result<String> {
    let lines = documented::code("README.md", "[dependencies]")?;
    Ok(lines.replace(&format!("git = {URL_PLACEHOLDER:?}"), source))
}

/// A new project with the examples of the READMEs.
fn project(dependencies: &str) -> Result<Package> {
    let package = Package::with_manifest(dependencies)?;
    fs::remove_file(package.dir().join("Cargo.lock"))?;
    for (program, readme) in [
        ("kernel", "README.md"),
        ("gemm", "crates/rocm-libs-sys/README.md"),
        ("checked", "crates/rocm-hip/README.md"),
    ] {
        package.write(
            &format!("src/bin/{program}.rs"),
            &documented::code(readme, "fn main")?,
        )?;
    }
    let answer = documented::code("README.md", ONE_THREAD)?;
    package.write("src/bin/answer.rs", &answer)?;
    package.write(
        "src/bin/overrun.rs",
        &answer.replace(ONE_THREAD, "Launch::new(1, 2)"),
    )?;
    Ok(package)
}

/// A manifest's end that has the unpacked packages in place of those of crates.io.
fn on_packages() -> Result<String> {
    let Packaged {
        hip,
        libraries,
        safe_layer,
        ..
    } = &*packaged()?;
    Ok(format!(
        "{}[patch.crates-io]\nrocm-hip-sys.path = {hip:?}\nrocm-libs-sys.path = {libraries:?}\nrocm-hip.path = {safe_layer:?}\n",
        dependencies("version = \"0.1\"")?
    ))
}

fn check_examples(program: impl Fn(&str) -> Result<PathBuf>) -> Result<()> {
    let release = downloads::fetch("7.2-libs")?;
    release
        .on_software_gpu(program("kernel")?)?
        .succeeds()?
        .says("gfx908 says 42")?;
    release
        .on_software_gpu(program("gemm")?)?
        .succeeds()?
        .says("the product is [19.0, 22.0, 43.0, 50.0]")?;
    Ok(())
}

fn build_and_check(package: &Package) -> Result<()> {
    package.cargo("build").succeeds()?.never_says("warning")?;
    check_examples(|name| package.program(name))?;
    let run = |name| downloads::fetch("6.4")?.on_software_gpu(package.program(name)?);
    run("checked")?.succeeds()?.says("y[999] is 2.5")?;
    run("answer")?.succeeds()?.says("the GPU says 42")?;

    let address = Regex::new("0x[0-9a-f]+")?;
    let (shown, overrun) = (
        documented::code("README.md", "gpu-model:")?,
        run("overrun")?.fails()?,
    );
    let [shown, found] = [&shown, &overrun.stderr].map(|report| address.replace_all(report, ""));
    ensure!(
        found.contains(&*shown),
        "the README's report is not that of {overrun}"
    );
    Ok(())
}

fn the_examples_work_from_the_packages() -> Result<()> {
    build_and_check(&project(&on_packages()?)?)
}

fn the_examples_work_from_git() -> Result<()> {
    let source = format!("git = {:?}", snapshot::repository_url()?);
    build_and_check(&project(&dependencies(&source)?)?)
}

fn the_examples_work_on_the_oldest_stated_rust() -> Result<()> {
    let Packaged { hip, libraries, .. } = &*packaged()?;
    let version = stated(hip, "rust-version")?;
    ensure!(stated(libraries, "rust-version")? == version);
    let old =
        downloads::fetch_conda_tool(&format!("rust={}.0", version.trim_matches('"')))?.join("bin");

    // rocm-hip needs a newer Rust.
    let is_raw = |line: &&str| !line.starts_with("rocm-hip ") && !line.starts_with("rocm-hip.");
    let package = project(&String::from_iter(
        on_packages()?.split_inclusive('\n').filter(is_raw),
    ))?;
    without_rocm(old.join("cargo"))
        .args(["build", "--bin=kernel", "--bin=gemm"])
        .current_dir(package.dir())
        .env("RUSTC", old.join("rustc"))
        // conda's rustc looks for conda's own C compiler.
        .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "cc")
        .env_remove("CARGO_TARGET_DIR")
        .succeeds()?;
    check_examples(|name| Ok(package.dir().join("target/debug").join(name)))
}

/// The value of the first `key` in a package's manifest.
fn stated(package: &Path, key: &str) -> Result<String> {
    let manifest = fs::read_to_string(package.join("Cargo.toml"))?;
    let value = manifest
        .lines()
        .find_map(|line| line.strip_prefix(key)?.strip_prefix(" = "));
    Ok(value
        .with_context(|| format!("{package:?} states no {key}"))?
        .to_owned())
}

fn install_and_run_doctor(arguments: &[&str]) -> Result<()> {
    let root = tempfile::tempdir()?;
    cargo_in(root.path())
        .args(arguments)
        // These only save time: the dependencies are those that other tests have built.
        .args(["--debug", "--locked", "--root", "."])
        .env("CARGO_TARGET_DIR", build_dir::current())
        .succeeds()?;
    let mut doctor =
        downloads::fetch("5.7")?.on_software_gpu(root.path().join("bin/hip-doctor"))?;
    doctor.succeeds()?.says("values ok").map(drop)
}

fn the_doctor_installs_from_the_package() -> Result<()> {
    let Packaged {
        hip,
        libraries,
        doctor,
        ..
    } = &*packaged()?;
    // With the unpacked packages in place of those of crates.io, in the lock file too.
    let [hip, libraries] = [("rocm-hip-sys", hip), ("rocm-libs-sys", libraries)]
        .map(|(name, path)| format!("--config=patch.crates-io.{name}.path={path:?}"));
    cargo_in(doctor)
        .args(["update", "rocm-hip-sys", "rocm-libs-sys", &hip, &libraries])
        .succeeds()?;
    install_and_run_doctor(&[
        "install",
        "--path",
        &doctor.to_string_lossy(),
        &hip,
        &libraries,
    ])
}

fn the_doctor_installs_from_git() -> Result<()> {
    let url = snapshot::repository_url()?;
    let recipe = documented::code("README.md", "cargo install")?.replace(URL_PLACEHOLDER, "URL");
    let words = recipe.lines().next().unwrap_or_default().split(' ').skip(1);
    install_and_run_doctor(&Vec::from_iter(words.map(|word| {
        if word == "URL" {
            &url
        } else {
            word
        }
    })))
}

fn the_package_is_small() -> Result<()> {
    let size = packaged()?.hip_size;
    ensure!(size <= 300_000, "the package has {size} bytes");
    Ok(())
}

/// This also shows that the packages lack no file of any feature.
fn docs_rs_builds_the_libraries() -> Result<()> {
    let Packaged {
        hip,
        libraries,
        safe_layer,
        ..
    } = &*packaged()?;
    let metadata = cargo_in(paths::repository())
        .args(["metadata", "--no-deps"])
        .succeeds()?
        .stdout;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut manifest = format!("[patch.crates-io]\nrocm-hip-sys.path = {hip:?}\nrocm-libs-sys.path = {libraries:?}\n[dependencies]\n");
    for (name, dir) in [
        ("rocm-hip-sys", hip),
        ("rocm-libs-sys", libraries),
        ("rocm-hip", safe_layer),
    ] {
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package = packages
            .find(|package| package["name"] == name)
            .context("it is a member")?;
        let settings = &package["metadata"]["docs"]["rs"];
        let all = package["features"]
            .as_object()
            .filter(|_| settings["all-features"] == true);
        let features = all.map_or(settings["features"].clone(), |all| {
            all.keys().cloned().collect()
        });
        manifest += &format!("{name} = {{ path = {dir:?}, features = {features} }}\n");
    }
    let package = Package::with_manifest(&manifest)?;
    package.write("src/lib.rs", "")?;
    let on_docs_rs = [("DOCS_RS", "1"), ("RUSTDOCFLAGS", "-D warnings")];
    let mut cargo = package.cargo("doc");
    cargo.args([
        "--no-deps",
        "--package",
        "rocm-hip-sys",
        "--package",
        "rocm-libs-sys",
        "--package",
        "rocm-hip",
    ]);
    cargo.envs(on_docs_rs).succeeds()?;
    for page in [
        "rocm_hip_sys/build/struct.Build.html",
        "rocm_libs_sys/rccl/fn.ncclAllReduce.html",
        "rocm_hip/blas/struct.Blas.html",
    ] {
        ensure!(
            build_dir::current().join("doc").join(page).exists(),
            "{page} is missing"
        );
    }

    let package = Package::with_manifest(&format!("[dependencies]\nrocm-hip-sys = {{ path = {hip:?}, features = [\"bindgen\", \"__compat\"] }}\n"))?;
    package.write("src/lib.rs", "")?;
    package.cargo("check").envs(on_docs_rs).succeeds().map(drop)
}
