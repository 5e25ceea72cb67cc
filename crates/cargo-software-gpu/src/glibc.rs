//! Lets a command and its child processes load Debian's libraries, whatever the machine's glibc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::layout::{self, Glibc, LOADER};
use crate::variables::prepend;
use crate::{carried, files};

const SWITCH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libglibc_switch.so"));

/// glibc's and GCC's libraries, by the beginnings of their names.
const SYSTEM_LIBRARIES: [&str; 13] = [
    "ld-linux",
    "libanl.",
    "libc.",
    "libdl.",
    "libgcc_s.",
    "libm.",
    "libmvec.",
    "libnss_",
    "libpthread.",
    "libresolv.",
    "librt.",
    "libstdc++.",
    "libutil.",
];

/// Has `command` run on the newer of the download's glibc and the machine's, which serves both the
/// download's libraries and the machine's programs.
pub fn provide(prefix: &Path, scratch: &Path, command: &mut Command) -> Result<()> {
    let Some(Glibc { loader, dirs }) = layout::own_glibc(prefix) else {
        return Ok(());
    };
    if version_of(&loader) <= version_of(&Path::new("/lib64").join(LOADER)) {
        let links = link_all_but_system_libraries(prefix, &dirs)?;
        prepend(command, "LD_LIBRARY_PATH", &links);
        return Ok(());
    }
    let switch = carried::write(scratch, "libglibc_switch.so", SWITCH)?;
    prepend(command, "LD_PRELOAD", &switch);
    prepend(command, "LD_AUDIT", &switch);
    command
        .env("GLIBC_SWITCH_LOADER", loader)
        .env("GLIBC_SWITCH_PATH", env::join_paths(dirs)?);
    Ok(())
}

/// `None` if there is no such loader, or one from before glibc 2.33, which has no `--version`.
fn version_of(loader: &Path) -> Option<(u32, u32)> {
    let output = Command::new(loader).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.lines().next()?.rsplit(' ').next()?.split('.');
    let mut next = || numbers.next()?.parse().ok();
    next().zip(next())
}

/// Returns a folder of links to the release's libraries. Their own folder also holds its glibc.
fn link_all_but_system_libraries(prefix: &Path, dirs: &[PathBuf]) -> Result<PathBuf> {
    let links = prefix.with_file_name("without-glibc");
    let _turn = files::lock(&links.join(".lock"))?;
    for entry in dirs.iter().flat_map(fs::read_dir).flatten() {
        let entry = entry?;
        let (name, link) = (entry.file_name(), links.join(entry.file_name()));
        let is_named = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
        if !SYSTEM_LIBRARIES.iter().any(is_named) && !link.is_symlink() {
            // Relative, so that the downloads can be moved or restored from a cache.
            let path = entry.path();
            let in_prefix = path.strip_prefix(prefix)?;
            files::symlink(Path::new("../usr").join(in_prefix), link)?;
        }
    }
    Ok(links)
}
