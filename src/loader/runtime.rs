//! The loaded runtime, and the other libraries of its installation.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::declare::cpp_launch_symbol;
use super::opened::Library;
use super::slot::Address;
use super::{abi, comgr, known, open, properties, turn};
use crate::description::{self, hip, Description, Packaging};
use crate::discover::{shipped, Installation, Trace, Version};
use crate::text::{printable, shown};
use crate::{Error, ErrorKind};

/// Whether to search again after a search has failed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Retry {
    Yes,
    No,
}

/// The HIP runtime of this process, as [`load`](crate::load) returns it. It is never unloaded.
pub struct Runtime {
    library: Library,
    /// Each is loaded at its first use, because it may be very large. The key is the file's stem.
    others: Mutex<Vec<(String, Result<Library, Error>)>>,
    reported_version: OnceLock<Version>,
    comgr: OnceLock<Library>,
    installation: Installation,
    trace: Trace,
}

impl Runtime {
    pub(super) fn new(library: Library, installation: Installation, trace: Trace) -> Self {
        Self {
            library,
            others: Mutex::default(),
            reported_version: OnceLock::new(),
            comgr: OnceLock::new(),
            installation,
            trace,
        }
    }

    /// The version that the runtime reports. The constants `HIP_VERSION_…` give that of the bindings.
    ///
    /// Asking starts the runtime. [`Installation::version`] has the major and minor number without that.
    pub fn version(&self) -> Version {
        if let Some(&version) = self.reported_version.get() {
            return version;
        }
        let running = self.check_running().ok();
        let reported = running.and_then(|()| open::reported_version(self.library));
        *(self.reported_version).get_or_init(|| reported.unwrap_or(self.installation.version()))
    }

    /// Where the runtime came from, with its hiprtc, headers and compiler.
    pub fn installation(&self) -> &Installation {
        &self.installation
    }

    /// The search that led to it.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Whether a call to the HIP or hiprtc function `name` would reach this runtime, and if not, why.
    ///
    /// ```no_run
    /// if let Err(reason) = rocm_hip_sys::load()?.check_function("hipMallocAsync") {
    ///     println!("allocating without a stream: {reason}");
    /// }
    /// # Ok::<(), rocm_hip_sys::Error>(())
    /// ```
    pub fn check_function(&self, name: &str) -> Result<(), Error> {
        self.checked_address(abi::symbol_of(name.trim()), abi::COMPILED)
            .map(drop)
    }

    /// Opens another library of this installation by its plain name, such as `hipblas` or `rocrand`.
    ///
    /// The file and all that it needs are checked before anything is loaded. Opening a library again
    /// gives the same one. To declare its functions, see the module [`library`](crate::library).
    ///
    /// ```no_run
    /// let rocrand = rocm_hip_sys::load()?.open_library("rocrand")?;
    /// println!("{:?} in {}", rocrand.symbol("rocrand_get_version")?, rocrand.path().display());
    /// # Ok::<(), rocm_hip_sys::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NoLibrary`] if it is absent, with the package to install;
    /// [`ErrorKind::BrokenLibrary`] if it is damaged or does not load;
    /// [`ErrorKind::OtherRuntime`] if it was built for another HIP runtime.
    pub fn open_library(&self, name: &str) -> Result<Library, Error> {
        self.library(&describe(name)?, Retry::Yes)
    }

    /// The file that [`open_library`](Self::open_library) would load, after the same checks.
    ///
    /// It loads nothing, except when it is asked for hiprtc.
    #[doc(hidden)]
    pub fn find_library(&self, name: &str) -> Result<PathBuf, Error> {
        let description = describe(name)?;
        match description.packaging {
            Packaging::Separate { .. } => {
                self.check_running()?;
                open::path_of(&description, &self.installation, &|| self.architectures())
            }
            _ => Ok(self.library(&description, Retry::Yes)?.path().to_owned()),
        }
    }

    /// The compiler library that hiprtc uses, if there is a hiprtc and that can be told.
    pub(crate) fn comgr(&self) -> Option<Library> {
        self.library(&hip::HIPRTC, Retry::No).ok()?;
        self.comgr.get().copied()
    }

    /// Fails once the process's exit has reached the runtime's teardown.
    pub(crate) fn check_running(&self) -> Result<(), Error> {
        self.library.check_running()
    }

    pub(crate) fn library(
        &self,
        description: &Description,
        retry: Retry,
    ) -> Result<Library, Error> {
        self.check_running()?;
        if description.packaging == Packaging::Runtime {
            return Ok(self.library);
        }
        // What this crate knows of a library's file and package need not be repeated by its bindings.
        let description = known::find(description.name).unwrap_or(description);
        let key = description.file_stem.to_ascii_lowercase();
        let library = turn::take(|| {
            let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
            others
                .retain(|(other, outcome)| *other != key || outcome.is_ok() || retry == Retry::No);
            if let Some((_, outcome)) = others.iter().find(|(other, _)| *other == key) {
                return outcome.clone();
            }
            let outcome = self.open(description);
            others.push((key, outcome.clone()));
            outcome
        })?;
        library.check_running().map(|()| library)
    }

    fn architectures(&self) -> Vec<String> {
        properties::architectures(self.library, self.installation.version().major())
    }

    fn open(&self, description: &Description) -> Result<Library, Error> {
        if let Packaging::Separate { .. } = description.packaging {
            return open::separate(description, &self.installation, self.library, &|| {
                self.architectures()
            });
        }
        let library = open::companion(description, self.library, &self.installation)?;
        let comgr =
            comgr::of(library).map_err(|problem| open::companion_error(description, &problem))?;
        if let Some(comgr) = comgr {
            self.comgr.get_or_init(|| comgr);
        }
        Ok(library)
    }

    /// The address of a function of HIP that has the same ABI here as in the headers of `compiled`.
    pub(super) fn checked_address(&self, name: &str, compiled: Version) -> Result<Address, Error> {
        let (address, loaded) = (self.address(name)?, self.installation.version());
        let is_unknown =
            !shipped::has_major(compiled.major()) && compiled.major() != loaded.major();
        let unknown = is_unknown.then_some("rocm-hip-sys does not know what changed between them");
        let Some(change) = unknown.or_else(|| abi::conflict(name, compiled, loaded)) else {
            return Ok(address);
        };
        // Only host code that a build script compiled has other headers than the bindings.
        let fix = if compiled == abi::COMPILED {
            format!(
                "Build the program on this machine, or with {}={loaded}",
                shipped::PIN
            )
        } else {
            format!(
                "Set ROCM_PATH to a HIP {} when you build the kernels",
                loaded.major()
            )
        };
        let message = format!(
            "{name} was compiled for HIP {compiled} and is not safe to call in the loaded HIP {loaded}: {change}. {fix}"
        );
        Err(Error::new(ErrorKind::AbiMismatch, message))
    }

    /// The address of a function of HIP, whatever its ABI is in this version.
    pub(crate) fn address(&self, name: &str) -> Result<Address, Error> {
        let library = self.library(owner(name), Retry::No)?;
        let older_symbol = (name == "hipExtModuleLaunchKernel").then_some(cpp_launch_symbol!());
        let address = library.find(name).or_else(|| library.find(older_symbol?));
        address.ok_or_else(|| {
            let (name, version, prefix) = (
                printable(name),
                self.installation.version(),
                shown(self.installation.prefix()),
            );
            let message = format!(
                "HIP {version} in {prefix} has no function {name}; use a ROCm release that has it"
            );
            Error::new(ErrorKind::MissingFunction, message)
        })
    }
}

pub fn owner(function: &str) -> &'static Description {
    description::owner(function, &hip::ALL).unwrap_or(&hip::RUNTIME)
}

fn describe(name: &str) -> Result<Description, Error> {
    known::describe(name).ok_or_else(|| {
        let message = format!(
            "{:?} is not a library's name; give a plain name such as hipblas",
            printable(name)
        );
        Error::new(ErrorKind::InvalidInput, message)
    })
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Runtime")
            .field("installation", &self.installation)
            .finish_non_exhaustive()
    }
}
