//! Runs a command with other mounts, which no other process sees.

use std::process::Command;

use anyhow::Result;
use testbed::process::Run;
use testbed::skip::{require_tool, Skip};

/// `command`, after the shell line `mounts`.
pub fn with_mounts(mounts: &str, command: &Command) -> Result<Command> {
    let unshare = require_tool("unshare")?;
    if !Command::new(&unshare)
        .args(["-rm", "true"])
        .capture()?
        .status
        .success()
    {
        return Err(Skip::lacking("this machine allows no mount namespace"));
    }
    let mut inside = Command::new(unshare);
    inside.args([
        "-rm",
        "sh",
        "-ec",
        &format!("{mounts}; exec env \"$@\""),
        "sh",
    ]);
    // The variables are for the command alone: one of them preloads a library.
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => inside.arg([name, value].join("=".as_ref())),
            None => inside.env_remove(name),
        };
    }
    inside.arg(command.get_program()).args(command.get_args());
    Ok(inside)
}

/// `command` on a machine like WSL2, whose /dev has `dxg` and no `kfd`.
pub fn as_on_wsl(command: &Command) -> Result<Command> {
    let mounts = "mount -t tmpfs none /mnt; touch /mnt/dxg /mnt/null /mnt/urandom; \
                  mount --bind /dev/null /mnt/null; mount --bind /dev/urandom /mnt/urandom; \
                  mount --rbind /mnt /dev";
    with_mounts(mounts, command)
}
