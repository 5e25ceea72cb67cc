//! Unpacks Debian's archives into a download's folder `root`.
//!
//! Some libraries ship files for every GPU. Their archives stay in `archives`, so that any later run
//! can add a GPU's files from the same version. `devices` has a file for each GPU that is done.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{io, thread};

use anyhow::{anyhow, ensure, Context, Result};
use indicatif::ProgressBar;

use super::{progress, tool};
use crate::files::symlink;

/// The packages with files for single GPUs, by the beginnings of their names.
const WITH_DEVICE_DATA: [&str; 3] = ["libhipblaslt", "libmiopen", "librocblas"];

/// The matrix kernels and MIOpen's databases for the architectures that fit a pattern.
fn device_data(architecture: &str) -> [String; 2] {
    [
        format!("*/library/*{architecture}*"),
        format!("*/miopen/db/{architecture}*"),
    ]
}

/// Unpacks all but the manuals and the data for single GPUs, as `dir/prefix`.
pub fn unpack(dir: &Path, archives: &[PathBuf]) -> Result<()> {
    eprintln!("Unpacking {} of Debian's packages", archives.len());
    let mut selection = vec!["--exclude=./usr/share/doc".to_owned()];
    selection.extend(device_data("gfx[0-9][0-9][0-9a-f]").map(|data| format!("--exclude={data}")));
    fs::create_dir(dir.join("root"))?;
    extract_all(archives, &dir.join("root"), &selection)?;

    for archive in archives {
        let name = archive.file_name().unwrap_or_default();
        let begins = |start: &&str| name.as_encoded_bytes().starts_with(start.as_bytes());
        if WITH_DEVICE_DATA.iter().any(begins) {
            fs::create_dir_all(dir.join("archives"))?;
            fs::rename(archive, dir.join("archives").join(name))?;
        }
    }
    Ok(symlink("root/usr", dir.join("prefix"))?)
}

/// Unpacks the data for those of `architectures` that the download in `dir` does not have yet.
pub fn add_device_data(dir: &Path, architectures: &[&str]) -> Result<()> {
    let (archives, done) = (dir.join("archives"), dir.join("devices"));
    let is_missing = |name: &&str| !done.join(name).exists();
    if !archives.exists() || !architectures.iter().any(is_missing) {
        return Ok(());
    }
    let _turn = progress::wait_for_turn(&done.join(".lock"))?;
    let mut missing = Vec::from_iter(architectures.iter().copied().filter(is_missing));
    missing.sort_unstable();
    missing.dedup();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Unpacking the libraries' data for {}", missing.join(", "));
    let mut selection = vec!["--wildcards".to_owned()];
    selection.extend(missing.iter().copied().flat_map(device_data));
    let archives = fs::read_dir(archives)?.map(|entry| Ok(entry?.path()));
    let archives = archives.collect::<Result<Vec<_>>>()?;
    extract_all(&archives, &dir.join("root"), &selection)?;
    (missing.iter()).try_for_each(|name| Ok(fs::write(done.join(name), "")?))
}

/// Decompressing takes most of the time, so every core takes the largest archive that is left.
fn extract_all(archives: &[PathBuf], root: &Path, selection: &[String]) -> Result<()> {
    let size = |path: &&PathBuf| path.metadata().map_or(0, |file| file.len());
    let mut archives = Vec::from_iter(archives);
    archives.sort_by_key(size);
    let bar = progress::bar(archives.iter().map(size).sum())?;
    let archives = Mutex::new(archives);
    let next = || archives.lock().ok()?.pop();
    let work = || {
        std::iter::from_fn(next).try_for_each(|archive| {
            extract(archive, root, selection, &bar)
                .with_context(|| format!("cannot unpack {archive:?}"))
        })
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism()?.get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| anyhow!("unpacking panicked"))?)
    })
}

fn extract(archive: &Path, root: &Path, selection: &[String], bar: &ProgressBar) -> Result<()> {
    let mut content = bar.wrap_read(File::open(archive)?);
    let mut dpkg = tool::start(
        Command::new("dpkg-deb")
            .args(["--fsys-tarfile", "-"])
            .stdin(Stdio::piped()),
    )?;
    let mut input = dpkg.stdin.take().context("the input is piped")?;
    let tar = tool::start(
        Command::new("tar")
            .args(["-x", "--keep-directory-symlink", "--no-same-owner", "-C"])
            .arg(root)
            .args(selection)
            .stdin(dpkg.stdout.take().context("the output is piped")?),
    )?;
    let tar = thread::scope(|scope| {
        // dpkg-deb notices an archive that ends early, and says why it stops reading one.
        scope.spawn(move || io::copy(&mut content, &mut input));
        tar.wait_with_output()
    })?;
    let dpkg = dpkg.wait_with_output()?;
    let complaints = tool::text_of(&tar);
    ensure!(
        dpkg.status.success() && (tar.status.success() || only_found_nothing(&complaints)),
        "{complaints}{}",
        tool::text_of(&dpkg)
    );
    Ok(())
}

/// tar fails if a pattern fits no file, but no library has data for every GPU.
fn only_found_nothing(complaints: &str) -> bool {
    let harmless = ["Not found in archive", "due to previous errors"];
    let is_harmless = |line: &str| harmless.iter().any(|ending| line.ends_with(ending));
    !complaints.is_empty() && complaints.lines().all(is_harmless)
}
