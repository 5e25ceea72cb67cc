//! The folder in which one output's objects are kept from build to build.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::fingerprint::hash;
use super::Error;
use crate::files;

const INCLUDE: &str = "include";

pub struct WorkDir {
    path: PathBuf,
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
        fs::create_dir_all(&links).map_err(|error| Error::io("write to", &path, error))?;
        let (link, target) = (links.join("hip"), include_dir.join("hip"));
        Ok(Self {
            hip_link: link_dir(&target, &link).ok().map(|()| (link, target)),
            kept: RefCell::new(vec![INCLUDE.to_owned()]),
            path,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn holds(&self, file: &Path) -> bool {
        file.starts_with(&self.path)
    }

    /// A folder that holds nothing but the link to HIP's headers.
    pub fn hip_only_dir(&self) -> Option<&Path> {
        self.hip_link.as_ref()?.0.parent()
    }

    /// The path of a header that may have been read through the link.
    pub fn without_link(&self, header: PathBuf) -> PathBuf {
        let through_link = (self.hip_link.as_ref())
            .and_then(|(link, target)| Some(target.join(header.strip_prefix(link).ok()?)));
        through_link.unwrap_or(header)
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

    /// The time by the file system's clock, which is coarser than the system's and may differ.
    pub fn now(&self) -> Result<SystemTime, Error> {
        let file = self.write("clock", "now")?;
        let time = fs::metadata(&file).and_then(|metadata| metadata.modified());
        time.map_err(|error| Error::io("read", &file, error))
    }

    /// Protects `file` and the files [`beside`] it from [`sweep`](Self::sweep).
    pub fn keep(&self, file: &Path) {
        self.kept.borrow_mut().push(files::name(file));
    }

    /// Removes what earlier builds left and this one did not use.
    pub fn sweep(&self) {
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
