//! `cargo xtask bench`: this crate beside a linked call and beside cubecl-hip-sys, as a table.

mod clean_builds;
mod edit_loop;
mod measure;
mod programs;
mod safe_layer;
mod software_gpu;

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use testbed::clean_env::{cargo_in, without_rocm};
use testbed::downloads;
use testbed::files::copy_tree;
use testbed::package::{self, libraries_dependency, Package};
use testbed::paths;
use testbed::process::Run;

use measure::medians;
use programs::program;

const PEER_VERSION: &str = "7.14.6085002";

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some("software-gpu") {
        return software_gpu::print_table();
    }
    programs::build()?;
    if std::env::args().nth(1).as_deref() == Some("rocm-hip") {
        return safe_layer::print_table();
    }
    let release = downloads::fetch("6.3")?;

    println!("| | rocm-hip-sys | cubecl-hip-sys {PEER_VERSION} |\n|---|---|---|");
    for (threads, label) in [("1", "1 thread"), ("2", "2 threads")] {
        let mut call = release.command(program("call"));
        let [linked, ours, peer] = medians(
            call.arg(threads)
                .env("LD_LIBRARY_PATH", release.library_dir()),
            5,
        )?;
        let [ours, peer] =
            [ours, peer].map(|ratio| format!("{:.1} ns ({ratio:.2} ×)", ratio * linked));
        println!("| A call, {label} (linked: {linked:.1} ns) | {ours} | {peer} |");
    }
    library_call()?;
    include_path()?;
    nix_store(&release.runtime_library()?)?;
    edit_loop::rows()?;
    package_sizes()?;
    clean_builds::print_table(PEER_VERSION)?;
    safe_layer::print_table()?;
    software_gpu::print_table()
}

fn library_call() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.add_dependency(&libraries_dependency(&["hipblas"]))?;
    package.add_program("tests/programs/src/bin/library_call.rs")?;
    package.cargo("build").arg("--release").succeeds()?;
    let program = package.keep("release/library_call")?;
    let [ratio] = medians(&mut downloads::fetch("6.4-libs")?.command(program), 5)?;
    println!("| A call to hipBLAS, through rocm-libs-sys | {ratio:.2} × a direct call | has no hipBLAS |");
    Ok(())
}

fn include_path() -> Result<()> {
    let (release, tools) = (downloads::fetch("5.2")?, downloads::fetch("hipconfig")?);
    // The peer needs hipconfig, which asks a compiler of this name for its version.
    let compiler_dir = tempfile::tempdir()?;
    let clang = downloads::fetch(downloads::COMPILER)?
        .prefix
        .join("bin/clang++");
    testbed::files::symlink(clang, compiler_dir.path().join("clang++-15"))?;
    let mut path = vec![tools.prefix.join("bin")];
    path.extend(std::env::split_paths(
        &std::env::var_os("PATH").unwrap_or_default(),
    ));
    let time = |which| {
        let mut command = without_rocm(program("include_path"));
        command.arg(which).env("PATH", std::env::join_paths(&path)?);
        command.env("HIP_CLANG_PATH", compiler_dir.path());
        medians(
            command
                .env("ROCM_PATH", &release.prefix)
                .env("HIP_PATH", &release.prefix),
            21,
        )
    };
    let ([ours], [peer]) = (time("ours")?, time("peer")?);
    println!("| First `get_hip_include_path()` | {ours:.2} ms | {peer:.0} ms |");
    Ok(())
}

fn nix_store(runtime: &Path) -> Result<()> {
    let root = tempfile::tempdir()?;
    let store = root.path().join("nix/store");
    copy_tree(runtime, &store.join("1-clr-6.3.3/lib/libamdhip64.so.6"))?;
    let mut entries = 0;
    for size in [2_000, 200_000] {
        for number in entries..size {
            File::create(store.join(format!("{number:032}-package-1.{number}.drv")))?;
        }
        entries = size;
        let [ratio, bytes] = medians(without_rocm(program("nix_store")).arg(root.path()), 9)?;
        let kilobytes = bytes / 1000.0;
        println!("| Search of a Nix store with {size} entries | {ratio:.1} × one listing, {kilobytes:.0} kB of heap | does not search |");
    }
    Ok(())
}

fn package_sizes() -> Result<()> {
    let mut metadata = cargo_in(&paths::repository().join("benches/compare"));
    metadata.args(["metadata", "--format-version=1"]);
    let metadata: serde_json::Value = serde_json::from_str(&metadata.succeeds()?.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let peer = packages
        .find(|package| package["name"] == "cubecl-hip-sys")
        .and_then(|package| package["manifest_path"].as_str());
    // Cargo keeps `registry/src/INDEX/NAME/` as it came in `registry/cache/INDEX/NAME.crate`.
    let peer = peer
        .context("`cargo metadata` does not list cubecl-hip-sys")?
        .replace("/registry/src/", "/registry/cache/");
    let peer = fs::metadata(peer.replace("/Cargo.toml", ".crate"))?.len() / 1000;
    let ours = fs::metadata(&package::archives()?[0])?.len() / 1000;
    println!("| The packaged crate | {ours} kB | {peer} kB |");
    Ok(())
}
