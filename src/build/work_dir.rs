//! The folder in which one output's objects are kept from build to build.

use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::fingerprint::hash;
use crate::files;

const INCLUDE: &str = "include";
const LOCK: &str = "lock";

/// One build at a time has it. Unless that build [publishes](Self::publish) a new output, the old
/// one is removed, so that it cannot pass for the new.
pub struct WorkDir {
    path: PathBuf,
    output: PathBuf,
    is_published: Cell<bool>,
    _lock: File,
    include_dir: PathBuf,
    /// The link to HIP's headers and its target, where links can be made.
    hip_link: Option<(PathBuf, PathBuf)>,
    /// The names of this build's files.
    kept: RefCell<Vec<String>>,
}

impl WorkDir {
    /// Makes the folder for the file `output`, with a link to the `hip` folder of `include_dir`.
    pub fn new(output: &Path, include_dir: &Path) -> Result<Self, Error> {
        let path = beside(output, "hip-build");
        let links = path.join(INCLUDE);
        let lock = fs::create_dir_all(&links).and_then(|()| lock(&path.join(LOCK)));
        let lock = lock.map_err(|error| Error::io("write to", &path, error))?;
        let (link, target) = (links.join("hip"), include_dir.join("hip"));
        Ok(Self {
            hip_link: link_dir(&target, &link).ok().map(|()| (link, target)),
            kept: RefCell::new([INCLUDE, LOCK].map(String::from).into()),
            output: output.to_owned(),
            is_published: Cell::new(false),
            _lock: lock,
            include_dir: include_dir.to_owned(),
            path,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn holds(&self, file: &Path) -> bool {
        file.starts_with(&self.path)
    }

    /// Whether `dir` is one of the folders in which HIP's own headers are sought.
    pub fn is_hips(&self, dir: &Path) -> bool {
        self.holds(dir) || dir == self.include_dir
    }

    /// A folder that holds nothing but the link to HIP's headers.
    pub fn hip_only_dir(&self) -> Option<&Path> {
        self.hip_link.as_ref()?.0.parent()
    }

    /// The path of a header that may have been read through the link.
    pub fn without_link(&self, header: &Path) -> PathBuf {
        let through_link = (self.hip_link.as_ref())
            .and_then(|(link, target)| Some(target.join(header.strip_prefix(link).ok()?)));
        through_link.unwrap_or_else(|| header.to_owned())
    }

    /// The file that `source` compiles to for `variant`. It does not depend on the other sources.
    pub fn object(&self, source: &Path, variant: &str) -> PathBuf {
        let name = files::name(source);
        let stem = name.chars().take_while(char::is_ascii_alphanumeric);
        let stem: String = stem.take(32).collect();
        (self.path).join(format!("{stem}_{:016x}.o", hash((source, variant))))
    }

    /// Writes a file of this build.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let file = self.path.join(name);
        self.keep(&file);
        fs::write(&file, content).map_err(|error| Error::io("write", &file, error))?;
        Ok(file)
    }

    /// Protects `file` and the files [`beside`] it from being removed as left over.
    pub fn keep(&self, file: &Path) {
        self.kept.borrow_mut().push(files::name(file));
    }

    /// Makes a copy of `made` the output. Whoever reads that meanwhile gets one whole file.
    pub fn publish(&self, made: &Path) -> Result<(), Error> {
        let copy = self.path.join("published");
        let published = fs::copy(made, &copy).and_then(|_| fs::rename(&copy, &self.output));
        published.map_err(|error| Error::io("write", &self.output, error))?;
        self.is_published.set(true);
        self.sweep();
        Ok(())
    }

    /// Removes what earlier builds left and this one did not use.
    fn sweep(&self) {
        let kept = self.kept.borrow();
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = files::name(&entry.path());
            if !kept.iter().any(|kept| name.starts_with(kept)) {
                // A file that stays only takes up room.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for WorkDir {
    fn drop(&mut self) {
        if !self.is_published.get() {
            // The build has failed already, for a reason that matters more.
            let _ = fs::remove_file(&self.output);
        }
    }
}

/// Waits until no other thread or process has `file` locked.
fn lock(file: &Path) -> io::Result<File> {
    let lock = File::create(file)?;
    loop {
        match lock.lock() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            // Like Cargo, go on where the file system has no locks, as on some clusters.
            _ => return Ok(lock),
        }
    }
}

/// `file` with one more extension.
pub fn beside(file: &Path, extension: &str) -> PathBuf {
    let mut path = file.as_os_str().to_owned();
    path.extend([".".as_ref(), std::ffi::OsStr::new(extension)]);
    path.into()
}

/// Makes sure that `file` is gone, so that an old one cannot pass for a new one.
pub fn remove(file: &Path) -> Result<(), Error> {
    match fs::remove_file(file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::io("replace", file, error))
        }
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn link_dir(target: &Path, link: &Path) -> io::Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    std::os::unix::fs::symlink(target, link)
}

/// On Windows a link takes a privilege.
#[cfg(not(unix))]
fn link_dir(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
