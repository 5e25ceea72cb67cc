//! The kinds of places that the search visits.

use std::fmt;

use crate::text::printable;

/// What led the search to a place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// The runtime was in the process already.
    InProcess,
    /// A variable that is meant to name ROCm, such as `ROCM_PATH`.
    Variable(String),
    /// A variable of the active environment, such as `LD_LIBRARY_PATH` or `CONDA_PREFIX`.
    ActiveEnvironment(String),
    /// The build found an installation there.
    Build,
    /// `hipconfig` lives there, or names it.
    Hipconfig,
    /// A prefix that packagers use, such as `/opt/rocm`.
    WellKnown,
    /// The system loader looks there. On Windows: the driver's folder, System32.
    SystemLoader,
    /// A `clr` package in the Nix store.
    NixStore,
    /// The program named it to [`load_from`](crate::load_from).
    Program,
    /// The process runs Python, which would import a wheel from there.
    Python,
}

impl Source {
    pub(super) fn names_compiler(&self) -> bool {
        matches!(self, Self::Variable(name) if name.starts_with("HIP_CLANG_PATH"))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::InProcess => "already in the process",
            Self::Variable(name) | Self::ActiveEnvironment(name) => {
                return f.write_str(&printable(name))
            }
            Self::Program => "given to load_from",
            Self::Python => "Python's packages",
            Self::Build => "found at build time",
            Self::Hipconfig => "hipconfig",
            Self::WellKnown => "well-known prefix",
            Self::SystemLoader => "system library folder",
            Self::NixStore => "Nix store",
        })
    }
}
