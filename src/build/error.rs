//! Why a build failed.

use std::path::Path;
use std::process::Command;
use std::{fmt, io};

use crate::text::shown;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No clang was found, or it lacks a part: lld, the offload bundler or the C++ headers.
    NoCompiler,
    /// HIP's headers were not found.
    NoHeaders,
    /// The compiler's bitcode libraries (`ocml.bc`) were not found.
    NoDeviceLibraries,
    /// There is no HIP runtime to link a static library to.
    NoRuntime,
    /// The compiler failed or wrote no output; [`Error::log`] has what it wrote.
    Compile,
    /// The archiver failed.
    Archive,
    /// A name, source, macro, flag or architecture cannot be used.
    InvalidInput,
    /// A file could not be written, or a process not started.
    Io,
}

/// Why a [`Build`](super::Build) failed. The message says what to do, where that is known.
#[derive(Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    log: Option<String>,
}

impl Error {
    /// The kind of error, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the compiler wrote, if it ran and failed. The message includes it.
    pub fn log(&self) -> Option<&str> {
        self.log.as_deref()
    }

    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (message, log) = (message.into(), None);
        Self { kind, message, log }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(super) fn io(action: &str, path: &Path, error: io::Error) -> Self {
        let message = format!("cannot {action} {}: {error}", shown(path));
        Self::new(ErrorKind::Io, message)
    }

    pub(super) fn with_log(self, log: String) -> Self {
        let log = Some(log);
        Self { log, ..self }
    }

    pub(super) fn with_command(self, command: &Command) -> Self {
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        // It fails only on a NUL, with which no command starts.
        let line = shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default();
        self.with_note(&format!("the command was {line}"))
    }

    pub(super) fn with_note(mut self, note: &str) -> Self {
        self.message.extend(["\nnote: ", note]);
        self
    }
}

/// The same as `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
