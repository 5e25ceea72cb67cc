//! `cargo software-gpu`: any command on a real HIP runtime and the software GPU.

use std::env;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cargo_software_gpu::{carried, Setup};

const MODEL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libgpu_model.so"));

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let mut arguments = env::args_os().skip(1).peekable();
    // Cargo passes the subcommand's name.
    arguments.next_if_eq("software-gpu");
    let cache = cache_folder()?;
    let setup = Setup {
        name: "cargo software-gpu",
        downloads: &cache,
        scratch: &cache,
        scratch_variable: "SOFTWARE_GPU_CACHE",
        model: &|| carried::write(&cache, "libgpu_model.so", MODEL),
    };
    cargo_software_gpu::run(&setup, &Vec::from_iter(arguments))
}

fn cache_folder() -> Result<PathBuf> {
    let folder_in = |name| {
        Some(PathBuf::from(
            env::var_os(name).filter(|dir| !dir.is_empty())?,
        ))
    };
    if let Some(chosen) = folder_in("SOFTWARE_GPU_CACHE") {
        return Ok(path::absolute(chosen)?);
    }
    let users = folder_in("XDG_CACHE_HOME")
        .filter(|dir| dir.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("you have no home folder; set SOFTWARE_GPU_CACHE to a folder for the downloads")?;
    Ok(users.join("cargo-software-gpu"))
}
