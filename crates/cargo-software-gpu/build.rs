//! Builds the two libraries that the program carries, since `cargo install` installs programs alone
//! and stable Cargo does not hand a dependency's shared library to its dependent.
//!
//! Like gpu-model's build script, it prints no `rerun-if-changed`. It runs again whenever that does.

use std::env;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo set no OUT_DIR")?);
    let switch = out_dir.join("libglibc_switch.so");
    let model = out_dir.join("libgpu_model.so");
    let target = env::var("TARGET")?;
    if !(target.starts_with("x86_64-") && target.ends_with("-linux-gnu")) {
        // The program then says which machines it runs on.
        fs::write(switch, "")?;
        return Ok(fs::write(model, "")?);
    }
    build_switch(&target, &switch)?;
    if env::var_os("CARGO_FEATURE_PROGRAM").is_some() {
        fs::copy(build_model(&target, &out_dir.join("model"))?, model)?;
    }
    Ok(())
}

fn build_switch(target: &str, library: &Path) -> Result {
    let mut rustc = Command::new(env::var_os("RUSTC").ok_or("Cargo set no RUSTC")?);
    rustc.args(["glibc-switch/lib.rs", "--edition=2021", "--target", target]);
    rustc.args(["--crate-type=cdylib", "-O", "-Cstrip=symbols"]);
    // Unless an audit library has a `RUNPATH` of its own, the machine's loader looks for its libc in
    // the program's, and finds the other glibc there if the program is linked to HIP.
    rustc.arg("-Clink-arg=-Wl,--enable-new-dtags,-rpath,$ORIGIN");
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    run(rustc.arg("-o").arg(library))
}

/// Builds gpu-model as the dependency of an empty package in `dir`, which leaves its own folder
/// untouched. The outer Cargo has downloaded all that it needs.
fn build_model(target: &str, dir: &Path) -> Result<PathBuf> {
    let quoted_source = env::var("DEP_GPU_MODEL_QUOTED_SOURCE")?;
    let manifest = format!(
        "package = {{ name = \"carrier\", edition = \"2024\" }}\n\
         lib.path = \"lib.rs\"\n\
         dependencies.gpu-model.path = {quoted_source}\n\
         [workspace]\n"
    );
    fs::create_dir_all(dir)?;
    fs::write(dir.join("Cargo.toml"), manifest)?;
    fs::write(dir.join("lib.rs"), "")?;
    run(
        Command::new(env::var_os("CARGO").ok_or("Cargo set no CARGO")?)
            .args(["build", "--offline", "--release", "--package=gpu-model"])
            .args(["--target", target, "--manifest-path"])
            .arg(dir.join("Cargo.toml"))
            // The outer Cargo holds the locks on its own folders.
            .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, dir)))
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", env::var("OPT_LEVEL")?),
    )?;
    Ok(dir.join(target).join("release/libgpu_model.so"))
}

fn run(command: &mut Command) -> Result {
    let status = command.status()?;
    if !status.success() {
        return Err(format!("{command:?} failed: {status}").into());
    }
    Ok(())
}
