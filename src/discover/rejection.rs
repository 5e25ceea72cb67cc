//! Why a place is not a usable installation, in words that say what to do.

use std::fmt;
use std::io;
use std::path::Path;

use super::binary::Flaw;
use super::environment::ALLOW_UNKNOWN_MAJOR;
use super::{shipped, Version};
use crate::files;
use crate::text::printable;

/// The kind of a [`Rejection`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RejectionKind {
    /// The path does not exist.
    Missing,
    /// The path or the library cannot be read, or is a link that leads nowhere.
    Unreadable,
    /// The folder holds no runtime library.
    NoRuntime,
    /// The folder holds another part of ROCm, such as HSA or the headers.
    LookAlike,
    /// `HIP_CLANG_PATH` names a compiler that has no runtime around it, which is normal.
    CompilerOnly,
    /// The library is truncated, or is not a library.
    Damaged,
    /// The library was built for another processor.
    OtherProcessor,
    /// The library's major version is not known to this crate, or cannot be told.
    UnknownVersion,
    /// The system loader refused the library.
    LoadFailed,
    /// `hipconfig` failed, hung or named no folder.
    HipconfigFailed,
    /// The place is not trusted or not meant for this target, and was not looked into.
    Ignored,
}

/// Why a [`Candidate`](super::Candidate) was passed over.
///
/// It displays as the rest of a sentence that begins with the place: "does not exist".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    kind: RejectionKind,
    reason: String,
    fix: Option<String>,
}

impl Rejection {
    /// The kind of rejection, for a program to act on.
    pub fn kind(&self) -> RejectionKind {
        self.kind
    }

    /// What is wrong, without the fix. The wording may change.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// What to do about it, where there is more to say than "name another folder".
    pub fn fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }

    pub(crate) fn new(kind: RejectionKind, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self {
            kind,
            reason,
            fix: None,
        }
    }

    pub(crate) fn with_fix(self, fix: impl Into<String>) -> Self {
        let fix = Some(fix.into());
        Self { fix, ..self }
    }

    pub(super) fn inaccessible(path: &Path, error: &io::Error) -> Self {
        match (error.kind(), path.is_symlink()) {
            (io::ErrorKind::NotFound, false) => Self::new(RejectionKind::Missing, "does not exist"),
            (io::ErrorKind::NotFound, true) => {
                Self::new(RejectionKind::Unreadable, "is a link to nothing")
            }
            _ => Self::new(
                RejectionKind::Unreadable,
                format!("cannot be read: {error}"),
            ),
        }
    }

    pub(super) fn flawed(library: &Path, flaw: Flaw) -> Self {
        let kind = match flaw {
            Flaw::NotALibrary | Flaw::Truncated => RejectionKind::Damaged,
            Flaw::OtherProcessor => RejectionKind::OtherProcessor,
            Flaw::Unreadable(_) => RejectionKind::Unreadable,
        };
        Self::of_library(kind, library, &flaw.to_string()).with_fix("reinstall it")
    }

    pub(crate) fn of_library(kind: RejectionKind, library: &Path, problem: &str) -> Self {
        let name = printable(&files::name(library));
        Self::new(kind, format!("holds {name}, which {problem}"))
    }

    pub(super) fn unknown_major(version: Version) -> Self {
        let (oldest, newest) = (shipped::OLDEST.0, shipped::NEWEST.0);
        let reason =
            format!("holds HIP {version}, but rocm-hip-sys knows only HIP {oldest} to {newest}");
        let fix = if version.major() > newest {
            "update rocm-hip-sys or build with its feature `bindgen`"
        } else {
            "install a newer ROCm"
        };
        Self::new(RejectionKind::UnknownVersion, reason).with_fix(format!(
            "{fix} ({ALLOW_UNKNOWN_MAJOR}=1 loads it anyway, at your own risk)"
        ))
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.fix.iter().try_for_each(|fix| write!(f, "; {fix}"))
    }
}
