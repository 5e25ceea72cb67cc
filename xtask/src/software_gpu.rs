//! `cargo xtask software-gpu -- COMMAND`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use common::process::Run;

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let command = arguments.strip_prefix(&["--".into()]).unwrap_or(arguments);
    let (program, arguments) = command.split_first().context("name a program to run")?;
    let release = downloads::fetch("7.2")?;
    release.on_software_gpu(program)?.args(arguments).show()?;
    Ok(ExitCode::SUCCESS)
}
