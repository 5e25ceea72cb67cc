//! Keeps a library's job from touching the network or the user's files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::variables::Variables;

/// It makes RCCL listen on that address, whatever the interface is.
const ROOT_ADDRESS: &str = "NCCL_COMM_ID";
const LOOPBACK_ONLY: [(&str, &str); 6] = [
    ("NCCL_SOCKET_IFNAME", "=lo"),
    ("NCCL_IB_DISABLE", "1"),
    ("NCCL_NET", "Socket"),
    ("NCCL_NET_PLUGIN", "none"),
    ("NCCL_OOB_NET_ENABLE", "0"),
    ("NCCL_RAS_ENABLE", "0"),
];
/// Parts of the names of variables that make a library overwrite a file.
const OUTPUTS: [&str; 4] = ["_LOG", "_DUMP", "_DEBUG_FILE", "_TUNING_FILE"];

pub fn confine(command: &mut Command) {
    for name in Variables::current().of_libraries() {
        if OUTPUTS.iter().any(|part| name.contains(part)) {
            command.env_remove(name);
        }
    }
    command.envs(LOOPBACK_ONLY).env_remove(ROOT_ADDRESS);
}

/// RCCL takes a variable that is not set from its files of settings, so unsetting one is not enough.
pub fn can_confine_rccl() -> bool {
    let mut files = Vec::from_iter(env::var_os("NCCL_CONF_FILE").map(PathBuf::from));
    for name in ["rccl.conf", "nccl.conf"] {
        files.push(Path::new("/etc").join(name));
        files.extend(env::home_dir().map(|home| home.join(format!(".{name}"))));
    }
    let names_an_address = |file: &PathBuf| {
        let bytes = fs::read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        text.lines().any(|line| line.starts_with(ROOT_ADDRESS))
    };
    !files
        .iter()
        .filter(|file| file.is_file())
        .any(names_an_address)
}
