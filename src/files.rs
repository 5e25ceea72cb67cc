//! File access that never waits on a FIFO, and reads a bounded amount.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// How much of a version file is read.
pub const TEXT_LIMIT: u64 = 64 << 10;

/// Opens a regular file. Opening a FIFO would wait for a writer.
pub fn open(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        let kind = io::ErrorKind::InvalidInput;
        return Err(io::Error::new(kind, "not a regular file"));
    }
    File::open(path)
}

pub fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The path with all links followed, and without the `\\?\` that compilers on Windows refuse.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    Ok(real
        .to_str()
        .and_then(without_verbatim_prefix)
        .unwrap_or(real))
}

fn without_verbatim_prefix(path: &str) -> Option<PathBuf> {
    let plain = path.strip_prefix(r"\\?\")?;
    match plain.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}").into()),
        None => (plain.get(1..2) == Some(":")).then(|| plain.into()),
    }
}

/// Whether both paths lead to one file, through symbolic or hard links. AMD's wheels use hard ones.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// The numbers of the file's volume, and of the file on it.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;

    let metadata = fs::metadata(path).ok()?;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(windows)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const ALSO_FOLDERS: u32 = 0x0200_0000;
    #[link(name = "kernel32")]
    extern "system" {
        fn GetFileInformationByHandle(file: RawHandle, information: &mut [u32; 13]) -> i32;
    }
    let mut options = File::options();
    let file = options
        .access_mode(0)
        .custom_flags(ALSO_FOLDERS)
        .open(path)
        .ok()?;
    let mut information = [0; 13];
    // SAFETY: the handle is open, and `BY_HANDLE_FILE_INFORMATION` is thirteen such words.
    let is_known =
        unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut information) } != 0;
    let [.., volume, _, _, _, high, low] = information.map(u64::from);
    is_known.then_some((volume, high << 32 | low))
}

#[cfg(not(any(unix, windows)))]
fn identity(path: &Path) -> Option<PathBuf> {
    real_path(path).ok()
}

/// Keeps the first of equal items.
pub fn without_repeats<T: PartialEq>(items: Vec<T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// Keeps the first of the paths that lead to one file.
pub fn distinct_files(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut kept: Vec<PathBuf> = Vec::new();
    for path in paths {
        if !kept
            .iter()
            .any(|other| *other == path || is_same_file(other, &path))
        {
            kept.push(path);
        }
    }
    kept
}

/// The entries of `dir` whose lower-case names are wanted, the highest numbers first.
pub fn entries(dir: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(dir) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in entries {
        let Ok(entry) = entry else { break };
        if is_wanted(&entry.file_name().to_string_lossy().to_ascii_lowercase()) {
            insert_newest_first(&mut paths, entry.path());
        }
    }
    paths
}

/// The entries of `dir` whose lower-case names start with `start`, the highest numbers first.
pub fn entries_starting_with(dir: &Path, start: &str) -> Vec<PathBuf> {
    entries(dir, &|name| name.starts_with(start))
}

/// Keeps `paths` in the order of the numbers in their file names, so that 6.10 is newer than 6.9.
pub fn insert_newest_first(paths: &mut Vec<PathBuf>, path: PathBuf) {
    let numbers = numbers_in_name(&path);
    let is_before = |other: &PathBuf| {
        numbers
            .cmp(&numbers_in_name(other))
            .then(other.cmp(&path))
            .is_lt()
    };
    paths.insert(paths.partition_point(is_before), path);
}

fn numbers_in_name(path: &Path) -> Vec<u32> {
    let mut numbers = Vec::new();
    for digits in name(path).split(|c: char| !c.is_ascii_digit()) {
        if let Ok(number) = digits.parse() {
            numbers.push(number);
        }
    }
    numbers
}

/// Appends `relative`, written with `/`, using the platform's own separator.
pub fn below(dir: &Path, relative: &str) -> PathBuf {
    let mut path = dir.to_owned();
    path.extend(relative.split('/').filter(|part| !part.is_empty()));
    path
}

/// The last part of a path, or nothing.
pub fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_lose_their_verbatim_prefix() {
        let plain = |path| without_verbatim_prefix(path).map(|plain| plain.display().to_string());
        assert_eq!(plain(r"\\?\C:\ROCm").as_deref(), Some(r"C:\ROCm"));
        assert_eq!(plain(r"\\?\UNC\host\rocm").as_deref(), Some(r"\\host\rocm"));
        assert_eq!(plain(r"\\?\Volume{1}\rocm"), None);
        assert_eq!(plain("/opt/rocm"), None);
    }
}
