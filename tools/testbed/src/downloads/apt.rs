//! Debian's HIP packages, fetched by an apt that has its own state folder.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{env, fs, thread};

use crate::files::{self, symlink};
use crate::paths;
use crate::process::Run;
use crate::skip::{require_tool, Skip};
use anyhow::{anyhow, ensure, Context, Result};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// The suites that may hold another version tomorrow, or none.
const MOVING_SUITES: [&str; 3] = ["forky", "sid", "experimental"];

/// Manuals, and the matrix kernels and MIOpen's databases for GPUs other than gfx908.
const NOT_UNPACKED: [&str; 8] = [
    "./usr/share/doc",
    "*/library/*gfx1[0-9][0-9][0-9]*",
    "*/library/*gfx80*",
    "*/library/*gfx9[45]*",
    "*/library/*gfx90[06a]*",
    "*/miopen/db/gfx[18]*",
    "*/miopen/db/gfx9[45]*",
    "*/miopen/db/gfx90[06a]*",
];

/// Unpacks `packages` of the first suite and all that they need, down to glibc, as `dir/prefix`.
pub fn unpack_with_dependencies(dir: &Path, suites: &[&str], packages: &[&str]) -> Result<()> {
    let (state, index_lock) = read_index(dir, suites, packages)?;
    apt("apt-get", &state)
        .args(["install", "-q", "-y", "--download-only"])
        .args(["--no-install-recommends", "-t", suites[0]])
        .args(packages)
        .succeeds()?;
    drop(index_lock);
    unpack_archives(dir, &state)
}

/// Unpacks `packages` and nothing that they need, as `dir/prefix`.
pub fn unpack_alone(dir: &Path, suites: &[&str], packages: &[&str]) -> Result<()> {
    let (state, index_lock) = read_index(dir, suites, packages)?;
    apt("apt-get", &state)
        .args(["download", "-t", suites[0]])
        .args(packages)
        .current_dir(state.join("cache/archives"))
        .succeeds()?;
    drop(index_lock);
    unpack_archives(dir, &state)
}

/// Updates the suites' lists of packages, and returns apt's state folder. Downloads from the same
/// suites share the lists, so the lock on them is returned too.
fn read_index(dir: &Path, suites: &[&str], packages: &[&str]) -> Result<(PathBuf, File)> {
    let (state, suite) = (dir.join("apt"), suites[0]);
    write_state(&state, suites)?;
    let lists = paths::downloads().join("apt-lists").join(suites.join("+"));
    fs::create_dir_all(lists.join("partial"))?;
    let lock = files::lock(&lists.with_extension("lock"))?;
    symlink(&lists, state.join("lists"))?;
    let update = apt("apt-get", &state).args(["-q", "update"]).capture()?;
    let is_moving = MOVING_SUITES.contains(&suite);
    if is_moving && update.mentions("does not have a Release file") {
        return Err(Skip::gone(format!(
            "Debian no longer has the suite {suite}"
        )));
    }
    let was_reached = update.status.success() && !update.mentions("Failed to fetch");
    ensure!(was_reached, "apt cannot read Debian's index: {update}");
    if is_moving {
        let offered = apt("apt-cache", &state)
            .arg("show")
            .args(packages)
            .capture()?;
        let is_gone = |package: &&&str| {
            let name = package.split(['/', '=']).next().unwrap_or(package);
            !offered.mentions(&format!("Package: {name}\n"))
        };
        if let Some(package) = packages.iter().find(is_gone) {
            return Err(Skip::gone(format!(
                "Debian {suite} no longer has {package}"
            )));
        }
    }
    Ok((state, lock))
}

fn unpack_archives(dir: &Path, state: &Path) -> Result<()> {
    let entries = fs::read_dir(state.join("cache/archives"))?.flatten();
    let mut archives: Vec<_> = entries.map(|entry| entry.path()).collect();
    archives.retain(|path| path.extension().is_some_and(|ending| ending == "deb"));
    archives.sort_by_key(|path| path.metadata().map_or(0, |file| file.len()));
    eprintln!("Unpacking {} of Debian's packages", archives.len());

    let root = dir.join("root");
    fs::create_dir(&root)?;
    // Decompressing takes most of the time, so every core takes the largest archive that is left.
    let archives = Mutex::new(archives);
    let next = || archives.lock().ok()?.pop();
    let work = || std::iter::from_fn(next).try_for_each(|archive| unpack_archive(&archive, &root));
    thread::scope(|scope| {
        let cores = thread::available_parallelism()?.get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| anyhow!("unpacking panicked"))?)
    })?;
    fs::remove_dir_all(state)?;
    Ok(symlink("root/usr", dir.join("prefix"))?)
}

fn unpack_archive(archive: &Path, root: &Path) -> Result<()> {
    let mut dpkg = Command::new("dpkg-deb")
        .arg("--fsys-tarfile")
        .arg(archive)
        .stdout(Stdio::piped())
        .spawn()?;
    Command::new("tar")
        .args(["-x", "--keep-directory-symlink", "--no-same-owner", "-C"])
        .arg(root)
        .args(NOT_UNPACKED.map(|pattern| format!("--exclude={pattern}")))
        .stdin(dpkg.stdout.take().context("the output is piped")?)
        .show()?;
    ensure!(dpkg.wait()?.success(), "cannot read {archive:?}");
    Ok(())
}

fn write_state(state: &Path, suites: &[&str]) -> Result<()> {
    require_tool("apt-get")?;
    let mirror = mirror()?;
    if !Path::new(KEYRING).exists() {
        return Err(Skip::lacking("debian-archive-keyring is not installed"));
    }
    fs::create_dir_all(state.join("cache/archives/partial"))?;
    fs::write(state.join("status"), "")?;
    let sources = suites
        .iter()
        .map(|suite| format!("deb [signed-by={KEYRING}] {mirror} {suite} main\n"));
    let sources: String = sources.collect();
    Ok(fs::write(state.join("sources.list"), sources)?)
}

fn apt(program: &str, state: &Path) -> Command {
    let mut command = Command::new(program);
    for (option, name) in [
        ("Dir::Etc::sourcelist", "sources.list"),
        ("Dir::State::Lists", "lists"),
        ("Dir::State::status", "status"),
        ("Dir::Cache", "cache"),
    ] {
        command.arg(format!("-o{option}={}", state.join(name).display()));
    }
    // Under root, apt would otherwise switch to a user who cannot write to the state folder.
    command.args(["-oDir::Etc::sourceparts=-", "-oAPT::Sandbox::User=root"]);
    // Translations and the like would double the download.
    command.arg("-oAcquire::Languages=none");
    command.env("LC_ALL", "C");
    command
}

/// `DEBIAN_MIRROR`, or the mirror in this machine's own apt sources.
fn mirror() -> Result<String> {
    if let Some(mirror) = env::var("DEBIAN_MIRROR")
        .ok()
        .filter(|text| !text.is_empty())
    {
        return Ok(mirror);
    }
    let mut files = vec![PathBuf::from("/etc/apt/sources.list")];
    let parts = fs::read_dir("/etc/apt/sources.list.d")
        .into_iter()
        .flatten();
    files.extend(parts.flatten().map(|entry| entry.path()));
    // Debian's own file comes before those of vendors, whose addresses may end in /debian too.
    files[1..].sort_by_key(|path| !path.ends_with("debian.sources"));
    files
        .iter()
        .filter_map(|path| fs::read_to_string(path).ok())
        .find_map(|text| debian_archive_in(&text).map(str::to_owned))
        .ok_or_else(|| Skip::lacking("apt's sources name no Debian mirror; set DEBIAN_MIRROR"))
}

/// The first address of Debian's main archive in a list of sources, in either of apt's formats.
fn debian_archive_in(sources: &str) -> Option<&str> {
    let lines = sources.lines().filter_map(|line| line.split('#').next());
    let words = lines.flat_map(str::split_whitespace);
    words.map(|word| word.trim_end_matches('/')).find(|word| {
        let is_address = ["http:/", "https:/", "mirror+file:/"]
            .iter()
            .any(|scheme| word.starts_with(scheme));
        is_address && (word.ends_with("/debian") || word.ends_with("/debian.list"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_archive_is_told_from_comments_and_security_updates() {
        let sources = "# deb http://old.invalid/debian stable main\n\
                       URIs: http://mirror.invalid/debian-security\n\
                       deb [arch=amd64] http://mirror.invalid/debian/ stable main\n";
        assert_eq!(
            debian_archive_in(sources),
            Some("http://mirror.invalid/debian")
        );
        assert_eq!(
            debian_archive_in("deb http://mirror.invalid/ubuntu noble"),
            None
        );
    }
}
