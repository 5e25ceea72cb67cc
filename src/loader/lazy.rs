//! A library that is opened at the first call to one of its functions.

use std::ffi::c_int;

use super::guard::Guard;
use super::load::{load, load_once};
use super::opened::Library;
use super::runtime::Retry;
use super::slot::Address;
use super::{abi, binding, refusal};
use crate::description::{Description, Packaging};
use crate::text::shown;
use crate::{Error, ErrorKind};

type Accept = fn(Library) -> Result<(), String>;
type Resolve = fn(Library, &'static str) -> Result<&'static str, String>;

/// A library of ROCm that is opened at its first call, from the installation of the loaded runtime.
///
/// It lives in a `static`. The [module's page](crate::library) has an example.
#[derive(Clone, Copy, Debug)]
pub struct LazyLibrary {
    pub(crate) description: Description,
    pub(crate) status_names: &'static [(c_int, &'static str)],
    accept: Accept,
    resolve: Resolve,
    pub(crate) guard: Option<&'static dyn Guard>,
}

impl LazyLibrary {
    /// By default any version is accepted, and each function is looked up under its own name.
    pub const fn new(description: Description) -> Self {
        Self {
            description,
            status_names: &[],
            accept: |_| Ok(()),
            resolve: |_, function| Ok(function),
            guard: None,
        }
    }

    #[doc(hidden)]
    pub const fn description(&self) -> &Description {
        &self.description
    }

    /// The names that [`check`](Self::check) gives to statuses.
    #[must_use]
    pub const fn status_names(self, status_names: &'static [(c_int, &'static str)]) -> Self {
        Self {
            status_names,
            ..self
        }
    }

    /// Sets a check of the opened library, for example of its soname. An `Err` refuses every
    /// function with that message, which should name the fix.
    ///
    /// `accept` must not panic. To call a function of the library, it must use [`Library::symbol`].
    #[must_use]
    pub const fn accepting(self, accept: fn(Library) -> Result<(), String>) -> Self {
        Self { accept, ..self }
    }

    /// Sets a mapping from a function's name to the symbol that has its declared ABI in the opened
    /// library. An `Err` refuses that function, and gives the reason.
    ///
    /// The rules of [`accepting`](Self::accepting) hold for `resolve` too.
    #[must_use]
    pub const fn resolving(
        self,
        resolve: fn(Library, &'static str) -> Result<&'static str, String>,
    ) -> Self {
        Self { resolve, ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn guarded_by(self, guard: &'static dyn Guard) -> Self {
        let guard = Some(guard);
        Self { guard, ..self }
    }

    /// The status of a call that is refused for `reason`, which [`check`](Self::check) then gives.
    #[doc(hidden)]
    #[cold]
    pub fn refuse(&self, reason: Error) -> c_int {
        refusal::record(&self.description, reason)
    }

    /// Loads the HIP runtime and this library, or says what is wrong and what to do.
    ///
    /// Any of its functions does so at its first call. After a failure, only this searches again.
    pub fn load(&self) -> Result<Library, Error> {
        self.accepted(load()?.library(&self.description, Retry::Yes)?)
    }

    /// Whether the library loads. After a failure it stays `false` until [`load`](Self::load) succeeds.
    pub fn is_available(&self) -> bool {
        self.load_once().is_ok()
    }

    /// Whether a call to the function `name` would reach the library, and if not, why.
    pub fn check_function(&self, name: &'static str) -> Result<(), Error> {
        self.resolve(name.trim()).map(drop)
    }

    fn load_once(&self) -> Result<Library, Error> {
        self.accepted(load_once()?.library(&self.description, Retry::No)?)
    }

    fn accepted(&self, library: Library) -> Result<Library, Error> {
        (self.accept)(library).map_err(|reason| Error::new(ErrorKind::AbiMismatch, reason))?;
        Ok(library)
    }

    pub(super) fn resolve(&self, function: &'static str) -> Result<Address, Error> {
        if !matches!(self.description.packaging, Packaging::Separate { .. }) {
            return binding::hip_function(function, abi::COMPILED);
        }
        let library = self.load_once()?;
        let symbol = (self.resolve)(library, function).map_err(|reason| {
            let message = format!(
                "{function} is not safe to call in {}: {reason}",
                shown(library.path())
            );
            Error::new(ErrorKind::AbiMismatch, message)
        })?;
        library.symbol(symbol)
    }
}

/// The libraries that `bindings/functions.rs` names.
pub mod hip {
    use super::LazyLibrary;
    use crate::description::hip;

    pub static RUNTIME: LazyLibrary = LazyLibrary::new(hip::RUNTIME);
    pub static HIPRTC: LazyLibrary = LazyLibrary::new(hip::HIPRTC);
}
