//! GPU architectures: their names, lists of them, and which code runs where.
//!
//! Nothing here loads HIP. Needs the feature `code-object`.
//!
//! ```
//! use rocm_hip_sys::arch::{self, Arch};
//!
//! let built = arch::parse_list("gfx90a:xnack-; GFX11-generic")?;
//! let device: Arch = "gfx1101".parse()?;
//! assert!(built.iter().any(|code| code.runs_on(&device)));
//! # Ok::<(), arch::ParseError>(())
//! ```

mod driver;
mod parse;
mod processors;

use std::collections::BTreeMap;
use std::fmt;

pub use driver::{driver_gpus, driver_gpus_under, DriverGpu};
pub use parse::{parse_list, ParseError};

const SPIRV: &str = "amdgcnspirv";

/// An LLVM AMDGPU target ID: a processor and, optionally, target features.
///
/// It is what `--offload-arch` takes and what a device reports as `gcnArchName`.
///
/// | Example | Meaning |
/// |---|---|
/// | `gfx90a` | one processor, with any setting of its features |
/// | `gfx90a:sramecc+:xnack-` | the same, with `sramecc` on and `xnack` off |
/// | `gfx11-generic`, `gfx10-3-generic` | a family of processors |
/// | `amdgcnspirv` | SPIR-V, which the runtime compiles for the device |
///
/// Parsing checks the form of a name, not whether the GPU exists, so GPUs newer than this crate
/// work. It ignores letter case and surrounding space, and refuses more than 64 bytes.
///
/// `Display` gives LLVM's canonical form: lower case, features in alphabetical order. That text
/// starts with a letter and holds only letters, digits, `:`, `+` and `-`, so a compiler or a
/// shell cannot take it for an option or for a second word.
///
/// ```
/// use rocm_hip_sys::arch::Arch;
///
/// let arch: Arch = "GFX90A:xnack-:sramecc+".parse()?;
/// assert_eq!(arch.to_string(), "gfx90a:sramecc+:xnack-");
/// assert_eq!(arch.processor(), "gfx90a");
/// assert_eq!(arch.feature("xnack"), Some(false));
/// # Ok::<(), rocm_hip_sys::arch::ParseError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Arch {
    processor: String,
    features: BTreeMap<String, bool>,
}

impl Arch {
    /// The name without features, such as `gfx90a` or `gfx11-generic`.
    pub fn processor(&self) -> &str {
        &self.processor
    }

    /// Whether the feature `name` (`"xnack"`, `"sramecc"`) is on, or `None` if it is not stated.
    pub fn feature(&self, name: &str) -> Option<bool> {
        self.features.get(name).copied()
    }

    /// The stated features in alphabetical order, each with whether it is on.
    pub fn features(&self) -> impl Iterator<Item = (&str, bool)> + '_ {
        self.features.iter().map(|(name, &on)| (name.as_str(), on))
    }

    /// Whether this names a family, such as `gfx11-generic`. Those need code object version 6.
    pub fn is_generic(&self) -> bool {
        self.processor.ends_with("-generic")
    }

    /// Whether code built for `self` runs on `device`, by LLVM's rules for target IDs.
    ///
    /// - The processors are the same, or `self` is a generic target that covers the device.
    ///   Families are listed, not inferred from the digits (`gfx9-generic` does not cover
    ///   `gfx908`), so a family or a member that is newer than this crate gives `false`.
    /// - The device has the same setting of each feature that `self` states. So pass the full
    ///   `gcnArchName`: a device that does not state `xnack` matches neither setting.
    /// - `amdgcnspirv` runs on every device.
    ///
    /// Whether the installed runtime is new enough for generic targets or SPIR-V is not checked.
    ///
    /// ```
    /// use rocm_hip_sys::arch::Arch;
    ///
    /// let device: Arch = "gfx908:sramecc+:xnack-".parse()?;
    /// assert!("gfx908".parse::<Arch>()?.runs_on(&device));
    /// assert!(!"gfx908:xnack+".parse::<Arch>()?.runs_on(&device));
    /// # Ok::<(), rocm_hip_sys::arch::ParseError>(())
    /// ```
    pub fn runs_on(&self, device: &Arch) -> bool {
        let processor_fits = self.is_spirv()
            || self.processor == device.processor
            || processors::covers(&self.processor, &device.processor);
        processor_fits
            && self
                .features()
                .all(|(name, on)| device.feature(name) == Some(on))
    }

    pub(crate) fn is_spirv(&self) -> bool {
        self.processor == SPIRV
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut id = self.processor.clone();
        for (name, on) in self.features() {
            id.extend([":", name, if on { "+" } else { "-" }]);
        }
        f.pad(&id)
    }
}

impl fmt::Debug for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Arch({self})")
    }
}
