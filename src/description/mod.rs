//! What tells one library from another. The search, the loader, the generator and the proof all
//! read it, so this module uses nothing else of the crate.

pub mod hip;

use std::ffi::c_int;

/// A C library of ROCm, as data: the name of its file, and the statuses of refused calls.
///
/// Only the name is required. Every method is `const`, so a description can be a constant.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    pub(crate) name: &'static str,
    pub(crate) file_stem: &'static str,
    pub(crate) prefixes: &'static [&'static str],
    #[allow(dead_code)] // The generator reads it.
    pub(crate) status_type: Option<&'static str>,
    pub(crate) unavailable: c_int,
    pub(crate) missing_function: c_int,
    pub(crate) other_abi: c_int,
    /// The status of a call after the runtime has shut down, if it is not `unavailable`.
    pub(crate) shut_down: Option<c_int>,
    pub(crate) packaging: Packaging,
    /// A function that every version has, for a library whose file does not tell what it holds.
    pub(crate) proof: Option<&'static str>,
}

/// How a library gets onto a machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Packaging {
    /// It is the HIP runtime.
    Runtime,
    /// It lies beside the runtime and has its version. Old runtimes export its functions themselves.
    WithRuntime { inside_until_major: u32 },
    /// It is a package of its own. `package` is AMD's name for it.
    Separate {
        package: &'static str,
        /// From ROCm 7.13, AMD's package is `amdrocm-` and this.
        bundle: Option<&'static str>,
        is_on_windows: bool,
    },
}

impl Description {
    /// A library with this plain name, such as `rocrand` for `librocrand.so.1` or `rocrand.dll`.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            file_stem: name,
            prefixes: &[],
            status_type: None,
            unavailable: -1,
            missing_function: -1,
            other_abi: -1,
            shut_down: None,
            proof: None,
            packaging: Packaging::Separate {
                package: name,
                bundle: None,
                is_on_windows: true,
            },
        }
    }

    /// The plain name, as `Runtime::open_library` takes it.
    #[doc(hidden)]
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// From ROCm 7.13, AMD's package is `amdrocm-` and this.
    #[doc(hidden)]
    pub const fn bundle(&self) -> Option<&'static str> {
        match self.packaging {
            Packaging::Separate { bundle, .. } => bundle,
            _ => None,
        }
    }

    /// The file's name without `lib` and its ending, where that is not the plain name: `MIOpen`.
    #[must_use]
    pub const fn file_stem(self, file_stem: &'static str) -> Self {
        Self { file_stem, ..self }
    }

    /// How its C names begin. A name belongs to the library with the longest prefix that fits.
    pub(crate) const fn prefixes(self, prefixes: &'static [&'static str]) -> Self {
        Self { prefixes, ..self }
    }

    /// The C type that its functions return, in which 0 means success.
    pub(crate) const fn status_type(self, name: &'static str) -> Self {
        let status_type = Some(name);
        Self {
            status_type,
            ..self
        }
    }

    /// The status of a call when the library or the HIP runtime cannot be loaded. The default is -1.
    #[must_use]
    pub const fn when_unavailable(self, unavailable: c_int) -> Self {
        Self {
            unavailable,
            ..self
        }
    }

    /// The status of a call to a function that the loaded version lacks. The default is -1.
    #[must_use]
    pub const fn when_function_is_missing(self, missing_function: c_int) -> Self {
        Self {
            missing_function,
            ..self
        }
    }

    /// The status of a call to a function whose ABI differs in the loaded version. The default is -1.
    #[must_use]
    pub const fn when_abi_differs(self, other_abi: c_int) -> Self {
        Self { other_abi, ..self }
    }

    pub(crate) const fn when_shut_down(self, status: c_int) -> Self {
        let shut_down = Some(status);
        Self { shut_down, ..self }
    }

    pub(crate) const fn recognised_by(self, function: &'static str) -> Self {
        let proof = Some(function);
        Self { proof, ..self }
    }

    pub(crate) const fn packaging(self, packaging: Packaging) -> Self {
        Self { packaging, ..self }
    }
}

/// The one of `libraries` that the C name `name` belongs to.
pub(crate) fn owner<'a>(name: &str, libraries: &[&'a Description]) -> Option<&'a Description> {
    let (mut owner, mut longest) = (None, 0);
    for &library in libraries {
        for prefix in library.prefixes {
            if name.starts_with(prefix) && prefix.len() > longest {
                (owner, longest) = (Some(library), prefix.len());
            }
        }
    }
    owner
}
