//! Why an input could not be read as a code object.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::arch::Arch;

/// An input that is not a usable code object. The message names the file, the cause and the fix.
#[derive(Debug)]
pub struct Error {
    path: Option<PathBuf>,
    problem: Problem,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file is missing or cannot be read.
    Io,
    /// It is something else: source text, bitcode, a host program, an empty file, a folder.
    Foreign,
    /// It ends before its headers say that it does.
    Truncated,
    /// Its headers or its contents are corrupt.
    Damaged,
    /// It has a version, a compression method or a target that this crate does not know.
    Unsupported,
    /// It exceeds one of the [limits](super#limits).
    TooLarge,
}

/// Each message goes on from the name of the input.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("cannot be read: {0}; check the path and its permissions")]
    Io(#[from] io::Error),
    #[error("is {what}, not a HIP code object; {fix}")]
    Foreign {
        what: &'static str,
        fix: &'static str,
    },
    #[error("is truncated: it has {len} bytes of at least {needed}; copy or build it again")]
    Truncated { len: u64, needed: u64 },
    #[error("is damaged: {0}; copy or build it again")]
    Damaged(&'static str),
    #[error("is damaged: its code for {0} {1}; copy or build it again")]
    DamagedCode(Arch, &'static str),
    #[error(
        "has {0}, which rocm-hip-sys does not know; \
         update rocm-hip-sys, or build the file with another compiler version"
    )]
    Unsupported(String),
    #[error(
        "is too large: it has {found} {unit}, and the limit is {limit}; \
         check that it is the right file, or build it for fewer kernels or GPUs"
    )]
    TooLarge {
        unit: &'static str,
        found: u64,
        limit: u64,
    },
}

pub(super) fn check_limit(found: u64, limit: u64, unit: &'static str) -> Result<(), Problem> {
    if found > limit {
        return Err(Problem::TooLarge { unit, found, limit });
    }
    Ok(())
}

/// Checks that `size` bytes at `offset` lie within `len` bytes.
pub(super) fn check_range(offset: u64, size: u64, len: u64) -> Result<(), Problem> {
    match offset.checked_add(size) {
        Some(needed) if needed <= len => Ok(()),
        Some(needed) => Err(Problem::Truncated { len, needed }),
        None => Err(Problem::Damaged("a header gives an impossible size")),
    }
}

impl Error {
    pub(super) fn new(path: Option<&Path>, problem: Problem) -> Self {
        let path = path.map(Path::to_path_buf);
        Self { path, problem }
    }

    /// The cause, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        match self.problem {
            Problem::Io(_) => ErrorKind::Io,
            Problem::Foreign { .. } => ErrorKind::Foreign,
            Problem::Truncated { .. } => ErrorKind::Truncated,
            Problem::Damaged(_) | Problem::DamagedCode(..) => ErrorKind::Damaged,
            Problem::Unsupported(_) => ErrorKind::Unsupported,
            Problem::TooLarge { .. } => ErrorKind::TooLarge,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "\"{}\" {}", path.display(), self.problem),
            None => write!(f, "the input {}", self.problem),
        }
    }
}

impl std::error::Error for Error {}
