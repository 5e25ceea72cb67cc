//! File access that a strange file system cannot stall or flood.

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

/// The entries of `dir` whose lower-case names start with `start`, the highest numbers first.
pub fn entries_starting_with(dir: &Path, start: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let Ok(mut entries) = fs::read_dir(dir) else {
        return paths;
    };
    while let Some(Ok(entry)) = entries.next() {
        if entry
            .file_name()
            .to_string_lossy()
            .to_ascii_lowercase()
            .starts_with(start)
        {
            insert_newest_first(&mut paths, entry.path());
        }
    }
    paths
}

/// Keeps `paths` ordered by the numbers in their file names, so that 6.10 is newer than 6.9.
pub fn insert_newest_first(paths: &mut Vec<PathBuf>, path: PathBuf) {
    let new = numbers_in_name(&path);
    let goes_before = |other: &PathBuf| {
        let numbers = numbers_in_name(other);
        numbers > new || numbers == new && *other < path
    };
    paths.insert(paths.partition_point(goes_before), path);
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
    for part in relative.split('/') {
        if !part.is_empty() {
            path.push(part);
        }
    }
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
        let plain = |path| without_verbatim_prefix(path).map(|it| it.display().to_string());
        assert_eq!(plain(r"\\?\C:\ROCm").as_deref(), Some(r"C:\ROCm"));
        assert_eq!(plain(r"\\?\UNC\host\rocm").as_deref(), Some(r"\\host\rocm"));
        assert_eq!(plain(r"\\?\Volume{1}\rocm"), None);
        assert_eq!(plain("/opt/rocm"), None);
    }
}
