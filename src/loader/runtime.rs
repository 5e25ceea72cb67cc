//! The loaded runtime and its hiprtc.

use std::fmt;
use std::sync::OnceLock;

use super::declare::cpp_launch_symbol;
use super::system::Library;
use super::{abi, Address};
use crate::discover::{Installation, Source, Trace, Version};
use crate::text::{printable, shown};
use crate::{Error, ErrorKind};

/// The HIP runtime of this process, as [`load`](crate::load) returns it. It is never unloaded.
pub struct Runtime {
    library: Library,
    /// Loaded on first use, because it may bring a whole compiler with it.
    hiprtc: OnceLock<Result<Library, Error>>,
    installation: Installation,
    trace: Trace,
}

impl Runtime {
    pub(super) fn new(library: Library, installation: Installation, trace: Trace) -> Self {
        let hiprtc = OnceLock::new();
        Self {
            library,
            hiprtc,
            installation,
            trace,
        }
    }

    /// The version that the runtime reports. `HIP_VERSION_MAJOR` and its like are those of the bindings.
    pub fn version(&self) -> Version {
        self.installation.version()
    }

    /// Where the runtime came from, and what belongs to it.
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
        self.checked_address(abi::symbol_of(name.trim())).map(drop)
    }

    /// The address of a function that has the same ABI here as in the compiled bindings.
    pub(super) fn checked_address(&self, name: &str) -> Result<Address, Error> {
        let address = self.address(name)?;
        let (compiled, loaded) = (abi::COMPILED, self.version());
        match abi::conflict(name, compiled, loaded) {
            None => Ok(address),
            Some(change) => Err(Error::new(
                ErrorKind::AbiMismatch,
                format!(
                    "{name} was compiled for HIP {compiled} and is not safe to call in the loaded HIP {loaded}: \
                     {change}. Build the program on this machine, or with ROCM_HIP_SYS_VERSION={loaded}"
                ),
            )),
        }
    }

    /// The address of a function, whatever its ABI is in this version.
    pub(crate) fn address(&self, name: &str) -> Result<Address, Error> {
        let library = match crate::status::belongs_to_hiprtc(name) {
            true => self
                .hiprtc
                .get_or_init(|| self.open_hiprtc())
                .as_ref()
                .map_err(Error::clone)?,
            false => &self.library,
        };
        let older_symbol = (name == "hipExtModuleLaunchKernel").then_some(cpp_launch_symbol!());
        let address = library
            .symbol(name)
            .or_else(|| library.symbol(older_symbol?));
        address.ok_or_else(|| {
            let (name, version, prefix) = (
                printable(name),
                self.version(),
                shown(self.installation.prefix()),
            );
            let message = format!(
                "HIP {version} in {prefix} has no function {name}; use a ROCm release that has it"
            );
            Error::new(ErrorKind::MissingFunction, message)
        })
    }

    fn open_hiprtc(&self) -> Result<Library, Error> {
        let runtime = self.installation.runtime_library();
        // Up to HIP 6 the runtime may export the hiprtc functions itself.
        let built_in = || {
            self.library
                .symbol("hiprtcCreateProgram")
                .map(|_| self.library)
        };
        let separate = self
            .installation
            .hiprtc_library()
            .filter(|&path| path != runtime);
        let problem = match separate.map(|path| (path, Library::open(path, "hiprtcVersion"))) {
            Some((_, Ok(library))) => return Ok(library),
            Some((path, Err(reason))) => format!("{} {reason}; reinstall it", shown(path)),
            None if cfg!(windows) && *self.installation.source() == Source::SystemLoader => {
                "the graphics driver's runtime comes without it; install AMD's HIP SDK".to_owned()
            }
            None => format!(
                "HIP {} has no whole hiprtc library beside {}; install {}",
                self.version(),
                shown(runtime),
                if cfg!(windows) {
                    "AMD's HIP SDK"
                } else {
                    "the package that holds libhiprtc"
                }
            ),
        };
        built_in().ok_or_else(|| {
            Error::new(
                ErrorKind::NoHiprtc,
                format!("hiprtc is not available: {problem}"),
            )
        })
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Runtime")
            .field("installation", &self.installation)
            .finish_non_exhaustive()
    }
}
