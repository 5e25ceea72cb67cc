//! `cargo xtask software-gpu`: any command on a downloaded HIP runtime and the software GPU.

mod glibc;
mod options;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{ensure, Context, Result};
use testbed::downloads;
use testbed::paths;

use options::{Options, USAGE};

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let Some(options) = Options::parse(arguments)? else {
        println!("{USAGE}");
        return Ok(ExitCode::SUCCESS);
    };
    let release = downloads::fetch(options.release)?;
    eprintln!("Running on HIP {} and the software GPU", release.version()?);

    let mut command = Command::new(&options.program);
    command.args(&options.arguments);
    command.env("ROCM_PATH", &release.prefix);
    forget_outer_cargo(&mut command);
    confine_libraries(&mut command, options.release);
    preload(&mut command, &downloads::software_gpu::library()?)?;
    glibc::provide(&release, &mut command)?;
    if let Some(devices) = &options.devices {
        command.env("GPU_MODEL_DEVICES", devices);
    }
    if options.wants_compiler {
        let compiler = downloads::fetch(downloads::COMPILER)?;
        command.env("HIP_CLANG_PATH", compiler.prefix);
    }
    if let Some(dir) = &options.dir {
        command.current_dir(dir);
    }
    replace_this_process(&mut command)
        .with_context(|| format!("cannot start {:?}", options.program))
}

/// Removes what `cargo run` and rustup set for xtask, which the command's build would take for its
/// own. A toolchain that the user chose stays.
fn forget_outer_cargo(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    if env::var("RUSTUP_TOOLCHAIN_SOURCE").is_ok_and(|source| source == "default") {
        command.env_remove("RUSTUP_TOOLCHAIN");
    }
}

/// Keeps RCCL off the network, and MIOpen's timings out of the database that real GPUs use.
fn confine_libraries(command: &mut Command, release: &str) {
    command.envs([("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1")]);
    // On some hosts RCCL would choose its peer-to-peer transport, which needs the driver's IPC.
    command.env("NCCL_P2P_DISABLE", "1");
    for name in ["MIOPEN_USER_DB_PATH", "MIOPEN_CUSTOM_CACHE_DIR"] {
        if env::var_os(name).is_none() {
            command.env(name, paths::target().join("miopen").join(release));
        }
    }
}

fn preload(command: &mut Command, library: &Path) -> Result<()> {
    ensure!(
        !library.to_string_lossy().contains([' ', ':']),
        "LD_PRELOAD cannot name {library:?}, since it splits at spaces and colons; set \
         CARGO_TARGET_DIR to a folder without them"
    );
    prepend(command, "LD_PRELOAD", library);
    Ok(())
}

/// Puts `path` at the front of the list that the command would get in the variable `name`.
fn prepend(command: &mut Command, name: &str, path: &Path) {
    let set = command.get_envs().find(|&(key, _)| key == name);
    let rest = set.map_or_else(|| env::var_os(name), |(_, value)| value.map(Into::into));
    let mut list = OsString::from(path);
    if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
        list.extend([":".into(), rest]);
    }
    command.env(name, list);
}

/// The command then gets the signals, and its exit status is the task's.
#[cfg(unix)]
fn replace_this_process(command: &mut Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command).into())
}

#[cfg(not(unix))]
fn replace_this_process(_: &mut Command) -> Result<ExitCode> {
    anyhow::bail!("the software GPU runs on x86-64 Linux only")
}
