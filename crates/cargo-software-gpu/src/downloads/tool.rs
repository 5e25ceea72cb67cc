//! Running the programs that download and unpack, which a machine may lack.

use std::fmt;
use std::io::ErrorKind;
use std::process::{Child, Command, Output, Stdio};

use anyhow::{bail, ensure, Context, Result};

/// Why a download cannot be had, when nothing has gone wrong.
#[derive(Debug)]
pub enum Unavailable {
    /// This machine lacks a tool or a setting.
    Lacking(String),
    /// The registry no longer holds it.
    Gone(String),
}

impl std::error::Error for Unavailable {}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Lacking(reason) | Self::Gone(reason)) = self;
        f.write_str(reason)
    }
}

pub fn check_machine() -> Result<()> {
    ensure!(
        cfg!(all(
            target_arch = "x86_64",
            target_os = "linux",
            target_env = "gnu"
        )),
        Unavailable::Lacking("this works on x86-64 Linux with glibc only".into())
    );
    Ok(())
}

/// Starts `command` with its output piped, and its messages in English.
pub fn start(command: &mut Command) -> Result<Child> {
    command.env("LC_ALL", "C");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let program = command.get_program().display().to_string();
    match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(Unavailable::Lacking(format!(
                "`{program}` is not installed"
            )))
        }
        child => child.with_context(|| format!("cannot start `{program}`")),
    }
}

/// Runs to the end, whatever the exit status.
pub fn capture(command: &mut Command) -> Result<Output> {
    Ok(start(command.stdin(Stdio::null()))?.wait_with_output()?)
}

/// Returns the standard output of a command that succeeds.
pub fn run(command: &mut Command) -> Result<String> {
    let output = capture(command)?;
    let (program, status) = (command.get_program().display(), output.status);
    ensure!(
        status.success(),
        "`{program}` failed ({status}):\n{}",
        text_of(&output)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// All that a program printed.
pub fn text_of(output: &Output) -> String {
    String::from_utf8_lossy(&[&*output.stdout, &output.stderr].concat()).into_owned()
}
