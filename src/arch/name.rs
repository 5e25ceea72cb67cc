//! One architecture, and the devices that its code runs on.

use std::fmt;

use crate::gfx::{feature_of, Processor, TargetId};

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
pub struct Arch(pub(super) TargetId);

impl Arch {
    /// The name without features, such as `gfx90a` or `gfx11-generic`.
    pub fn processor(&self) -> &str {
        self.0.processor()
    }

    /// Whether the feature `name` (`"xnack"`, `"sramecc"`) is on, or `None` if it is not stated.
    pub fn feature(&self, name: &str) -> Option<bool> {
        let mut settings = self.0.settings();
        let setting = settings.find(|setting| feature_of(setting) == Some(name))?;
        Some(setting.ends_with('+'))
    }

    /// Whether this names a family, such as `gfx11-generic`. Those need code object version 6.
    pub fn is_generic(&self) -> bool {
        self.0.is_generic()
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
        let family = Processor::named(device.processor()).and_then(|known| known.family);
        let processor_fits = self.is_spirv()
            || self.processor() == device.processor()
            || family == Some(self.processor());
        let device_has = |setting| device.0.settings().any(|own| own == setting);
        processor_fits && self.0.settings().all(device_has)
    }

    pub(crate) fn is_spirv(&self) -> bool {
        self.0.is_spirv()
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.as_str())
    }
}

impl fmt::Debug for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Arch({self})")
    }
}
