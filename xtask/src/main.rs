//! The project's tasks. The larger ones are packages in tools/, so that this one compiles quickly.

mod demo;
mod hardware;
mod lint;
mod test;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{bail, Result};
use testbed::downloads;
use testbed::paths;
use testbed::process::Run;

const USAGE: &str = "\
Usage: cargo xtask TASK

  demo                      Run saxpy on this machine's GPU, or else on a downloaded runtime and the software GPU
  test [--all] [WORD...]    Run the quick tests, all tests, or those whose names contain a word; --list shows the names
  software-gpu -- COMMAND   Run a command on a downloaded runtime and the software GPU
  hardware [--model]        Run everything that needs a GPU on this machine's own ROCm, and print a summary;
                            --model adds a language model, which downloads 270 MB
  lint                      Run rustfmt and clippy on every package
  bench [PART]              Measure the crates beside a linked call and their peers, or only `rocm-hip` or `software-gpu`
  bindings                  Generate the bindings from AMD's headers
  fetch NAME                Unpack a release, such as 6.4, and print its prefix";

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    let task = arguments.next().unwrap_or_default();
    run(&task.to_string_lossy(), &Vec::from_iter(arguments)).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: &str, arguments: &[OsString]) -> Result<ExitCode> {
    match (task, arguments) {
        ("software-gpu", _) => return run_on_software_gpu(arguments),
        ("demo", []) => demo::run()?,
        ("test", _) => test::run(arguments)?,
        ("hardware", []) => hardware::run(false)?,
        ("hardware", [option]) if option == "--model" => hardware::run(true)?,
        ("lint", []) => lint::run()?,
        ("bench", _) => run_tool("bench", arguments)?,
        ("bindings", _) => run_tool("generator", arguments)?,
        ("fetch", [name]) => {
            let release = downloads::fetch(&name.to_string_lossy())?;
            println!("{}", release.prefix.display());
        }
        ("help" | "--help" | "-h", _) => println!("{USAGE}"),
        _ => bail!("no task fits these arguments\n\n{USAGE}"),
    }
    Ok(ExitCode::SUCCESS)
}

/// cargo-software-gpu, with the checkout's own software GPU and folders.
fn run_on_software_gpu(arguments: &[OsString]) -> Result<ExitCode> {
    let setup = cargo_software_gpu::Setup {
        name: "cargo xtask software-gpu",
        downloads: &paths::downloads(),
        scratch: &paths::cache(),
        scratch_variable: "CARGO_TARGET_DIR",
        model: &downloads::software_gpu::library,
    };
    cargo_software_gpu::run(&setup, arguments)
}

/// Stays in the current folder, from which the arguments' paths start.
fn run_tool(package: &str, arguments: &[OsString]) -> Result<()> {
    Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--package", package, "--manifest-path"])
        .arg(paths::repository().join("Cargo.toml"))
        .arg("--")
        .args(arguments)
        .show()
}
