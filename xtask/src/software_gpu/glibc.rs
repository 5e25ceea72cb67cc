//! Lets a command and its child processes load Debian's libraries, whatever the machine's glibc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use testbed::clean_env::cargo_in;
use testbed::downloads::Release;
use testbed::process::Run;
use testbed::version::Version;
use testbed::{files, paths};

use super::{preload, prepend};

const LOADER: &str = "ld-linux-x86-64.so.2";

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

/// Has `command` run on the newer of the release's glibc and the machine's, which serves both the
/// release's libraries and the machine's programs.
pub fn provide(release: &Release, command: &mut Command) -> Result<()> {
    // Before Debian 13, glibc lay in /lib and the rest in /usr/lib.
    let dirs = [
        release.library_dir(),
        release.prefix.join("../lib/x86_64-linux-gnu"),
    ];
    let mut loaders = dirs.iter().map(|dir| dir.join(LOADER));
    let Some(loader) = loaders.find(|loader| loader.exists()) else {
        // conda-forge's libraries run on any glibc, and find each other.
        return Ok(());
    };
    if version_of(&loader) <= version_of(&Path::new("/lib64").join(LOADER)) {
        let links = link_all_but_system_libraries(release, &dirs)?;
        prepend(command, "LD_LIBRARY_PATH", &links);
        return Ok(());
    }
    cargo_in(paths::repository())
        .args(["build", "--package", "glibc-switch"])
        .succeeds()?;
    let switch = paths::target().join("debug/libglibc_switch.so");
    preload(command, &switch)?;
    prepend(command, "LD_AUDIT", &switch);
    command
        .env("GLIBC_SWITCH_LOADER", loader)
        .env("GLIBC_SWITCH_PATH", env::join_paths(dirs)?);
    Ok(())
}

/// `None` if there is no such loader, or one from before glibc 2.33, which has no `--version`.
fn version_of(loader: &Path) -> Option<Version> {
    let output = Command::new(loader).arg("--version").capture().ok()?;
    let first_line = output.stdout.lines().next()?;
    first_line.rsplit(' ').next()?.parse().ok()
}

/// Returns a folder of links to the release's libraries. Their own folder also holds its glibc.
fn link_all_but_system_libraries(release: &Release, dirs: &[PathBuf]) -> Result<PathBuf> {
    let links = release.prefix.with_file_name("without-glibc");
    let _turn = files::lock(&links.join(".lock"))?;
    for entry in dirs.iter().flat_map(fs::read_dir).flatten() {
        let entry = entry?;
        let (name, link) = (entry.file_name(), links.join(entry.file_name()));
        let is_named = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
        if !SYSTEM_LIBRARIES.iter().any(is_named) && !link.is_symlink() {
            // Relative, so that the downloads can be moved or restored from a cache.
            let path = entry.path();
            let in_prefix = path.strip_prefix(&release.prefix)?;
            files::symlink(Path::new("../usr").join(in_prefix), link)?;
        }
    }
    Ok(links)
}
