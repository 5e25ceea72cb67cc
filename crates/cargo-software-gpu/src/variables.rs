//! Changes to the environment that the command inherits.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Removes what `cargo run` and rustup set for this program, which the command's build would take for its
/// own. A toolchain that the user chose stays.
pub fn forget_outer_cargo(command: &mut Command) {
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

/// Keeps RCCL off the network.
pub fn confine_rccl(command: &mut Command) {
    command.envs([("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1")]);
    // On some hosts RCCL would choose its peer-to-peer transport, which needs the driver's IPC.
    command.env("NCCL_P2P_DISABLE", "1");
}

/// Moves AMD's caches to `scratch`, unless the user has placed them. MIOpen's timings must stay out
/// of the database that real GPUs use.
pub fn place_caches(command: &mut Command, scratch: &Path, release: &str) {
    let miopen = scratch.join("miopen").join(release);
    for (name, dir) in [
        ("AMD_COMGR_CACHE_DIR", &scratch.join("comgr")),
        ("MIOPEN_CUSTOM_CACHE_DIR", &miopen),
        ("MIOPEN_USER_DB_PATH", &miopen),
    ] {
        if env::var_os(name).is_none() {
            command.env(name, dir);
        }
    }
}

/// Puts `path` at the front of the list that the command would get in the variable `name`.
pub fn prepend(command: &mut Command, name: &str, path: &Path) {
    let set = command.get_envs().find(|&(key, _)| key == name);
    let rest = set.map_or_else(|| env::var_os(name), |(_, value)| value.map(Into::into));
    let mut list = OsString::from(path);
    if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
        list.extend([":".into(), rest]);
    }
    command.env(name, list);
}
