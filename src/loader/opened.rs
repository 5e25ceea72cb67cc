//! One loaded library.

use std::fmt;
use std::path::{Path, PathBuf};

use super::slot::Address;
use super::{exit, system};
use crate::discover::{binary, Environment};
use crate::text::{printable, shown};
use crate::{Error, ErrorKind};

/// A library of the loaded installation, from [`Runtime::open_library`](crate::Runtime::open_library).
///
/// It is never unloaded, so its symbols stay valid and a copy of this handle costs nothing.
#[derive(Clone, Copy)]
pub struct Library(&'static Opened);

struct Opened {
    handle: system::Handle,
    path: PathBuf,
    soname: Option<String>,
    watch: &'static exit::Watch,
    _dependencies: Vec<system::Handle>,
}

impl Library {
    /// The address of the function or variable `name`.
    ///
    /// If a library in `LD_PRELOAD` wraps it, this is the wrapper's address, as in a linked program.
    pub fn symbol(&self, name: &str) -> Result<Address, Error> {
        self.check_running()?;
        self.find(name.trim()).ok_or_else(|| {
            let (path, name) = (shown(self.path()), printable(name));
            let message = format!("{path} has no symbol {name}; use a ROCm release that has it");
            Error::new(ErrorKind::MissingFunction, message)
        })
    }

    /// The file that it was loaded from.
    pub fn path(&self) -> &'static Path {
        &self.0.path
    }

    /// Its soname, such as `libhipblas.so.3`, whose number identifies the ABI. A DLL has none.
    pub fn soname(&self) -> Option<&'static str> {
        self.0.soname.as_deref()
    }

    /// Loads the library at `path` after those in `open_first`, unless it lacks the symbol `proof`.
    /// An error continues the sentence "It ...".
    pub(crate) fn open(
        path: &Path,
        open_first: &[PathBuf],
        proof: Option<&str>,
        environment: &Environment,
    ) -> Result<Self, String> {
        let open = |path: &Path| {
            system::open(path).map_err(|reason| format!("does not load: {}", printable(&reason)))
        };
        let dependencies = open_first
            .iter()
            .map(|path| open(path))
            .collect::<Result<_, _>>()?;
        let handle = open(path)?;
        if let Some(proof) = proof.filter(|proof| system::symbol(&handle, proof).is_none()) {
            return Err(format!("lacks the function {proof}"));
        }
        let linkage = binary::inspect(path, &environment.target).unwrap_or_default();
        Ok(Self(Box::leak(Box::new(Opened {
            handle,
            path: path.to_owned(),
            soname: linkage.soname,
            watch: exit::watch(path, environment),
            _dependencies: dependencies,
        }))))
    }

    /// Fails once the process's exit has reached this library's teardown.
    pub(crate) fn check_running(&self) -> Result<(), Error> {
        if self.0.watch.has_shut_down() {
            let message = format!(
                "the process is exiting, and {} has shut down; the driver frees what is left. \
                 To use it in an exit handler, call `load()` before you register the handler",
                shown(self.path())
            );
            return Err(Error::new(ErrorKind::ProcessState, message));
        }
        Ok(())
    }

    /// Like [`Self::symbol`], for callers that have their own message.
    pub(crate) fn find(&self, name: &str) -> Option<Address> {
        let own = self.own_symbol(name)?;
        Some(system::wrapper_of(name).unwrap_or(own))
    }

    /// The library's own symbol, whatever is preloaded.
    pub(crate) fn own_symbol(&self, name: &str) -> Option<Address> {
        system::symbol(&self.0.handle, name)
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Library").field(&self.path()).finish()
    }
}
