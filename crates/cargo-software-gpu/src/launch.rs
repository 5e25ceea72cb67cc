//! Starts the command on a HIP runtime and the software GPU.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{ensure, Context, Result};

use crate::downloads::catalog::{Origin, COMPILER};
use crate::downloads::{self, Unavailable};
use crate::options::{self, Options, Request, Runtime};
use crate::{glibc, gpus, layout, variables};

/// What differs between the installed program and a checkout's task.
pub struct Setup<'a> {
    /// What the user types.
    pub name: &'a str,
    pub downloads: &'a Path,
    /// The folder for the preloaded libraries and AMD's caches.
    pub scratch: &'a Path,
    /// The variable that moves `scratch`.
    pub scratch_variable: &'a str,
    /// Provides libgpu_model.so.
    pub model: &'a dyn Fn() -> Result<PathBuf>,
}

/// Returns only if there is no command to run, or it cannot start.
pub fn run(setup: &Setup, arguments: &[OsString]) -> Result<ExitCode> {
    match Request::parse(arguments)? {
        Request::Help => println!("{}", options::help(setup.name)),
        Request::Version => println!("cargo-software-gpu {}", env!("CARGO_PKG_VERSION")),
        Request::Run(options) => {
            return replace_this_process(&mut command(setup, &options)?)
                .with_context(|| format!("cannot start {:?}", options.program));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn command(setup: &Setup, options: &Options) -> Result<Command> {
    downloads::check_machine()?;
    ensure!(
        !setup.scratch.to_string_lossy().contains([' ', ':']),
        "LD_PRELOAD cannot name a file in {:?}, since it splits at spaces and colons; set {} to a \
         folder without them",
        setup.scratch,
        setup.scratch_variable
    );
    let mut command = Command::new(&options.program);
    command.args(&options.arguments);
    if let Some(dir) = &options.dir {
        command.current_dir(dir);
    }
    let devices = match &options.devices {
        Some(devices) => devices.clone(),
        None => inherited_devices()?,
    };
    command.env("GPU_MODEL_DEVICES", devices.join(","));
    if let Some(checks) = &options.checks {
        command.env("GPU_MODEL_CHECKS", checks);
    }
    variables::forget_outer_cargo(&mut command);
    variables::confine_rccl(&mut command);
    variables::prepend(&mut command, "LD_PRELOAD", &(setup.model)()?);

    let (prefix, release) = match &options.runtime {
        Runtime::Installed(prefix) => (prefix.clone(), "installed"),
        &Runtime::Download(name, origin) => {
            let prefix = download(setup, name, origin, &devices)?;
            glibc::provide(&prefix, setup.scratch, &mut command)?;
            command.env("ROCM_HIP_SYS_LIBRARY_ADVICE", library_advice(setup));
            (prefix, name)
        }
    };
    command.env("ROCM_PATH", &prefix);
    variables::place_caches(&mut command, setup.scratch, release);
    if options.wants_compiler {
        let (name, origin) = COMPILER;
        let compiler = downloads::fetch(setup.downloads, name, origin, &devices);
        command.env(
            "HIP_CLANG_PATH",
            compiler.context("cannot download the compiler")?,
        );
    }
    let runtime = layout::runtime_version(&prefix).map_or_else(
        |_| prefix.display().to_string(),
        |version| format!("HIP {version}"),
    );
    eprintln!(
        "Running on {runtime} and the software GPU ({})",
        devices.join(", ")
    );
    Ok(command)
}

fn inherited_devices() -> Result<Vec<String>> {
    let list = env::var_os("GPU_MODEL_DEVICES").unwrap_or_default();
    match list.to_string_lossy().trim() {
        "" => Ok(vec![gpus::DEFAULT.to_owned()]),
        list => gpus::parse_list(list).context("GPU_MODEL_DEVICES"),
    }
}

fn download(setup: &Setup, name: &str, origin: Origin, devices: &[String]) -> Result<PathBuf> {
    downloads::fetch(setup.downloads, name, origin, devices).map_err(|error| {
        let other_ways = if error.is::<Unavailable>() {
            " (--hip chooses another release, of which 6.3 needs micromamba in place of apt, and \
             --rocm uses an installed ROCm)"
        } else {
            ""
        };
        error.context(format!("cannot download HIP {name}{other_ways}"))
    })
}

/// What rocm-hip-sys tells a program that calls a library which the download lacks.
fn library_advice(setup: &Setup) -> String {
    format!(
        "Run `{}` with `--hip 7.2-blas` for hipBLAS and rocBLAS, or with `--hip 7.2-libs` for all \
         libraries",
        setup.name
    )
}

/// The command then gets the signals, and its exit status is this program's.
#[cfg(unix)]
fn replace_this_process(command: &mut Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command).into())
}

#[cfg(not(unix))]
fn replace_this_process(_: &mut Command) -> Result<ExitCode> {
    anyhow::bail!("the software GPU runs on x86-64 Linux only")
}
