//! The architecture to compile for, and whether the loaded compiler can take it.

use std::ffi::{c_char, c_int, CString};
use std::fmt;
use std::mem::transmute;

use super::invalid::invalid;
use crate::discover::Version;
use crate::gfx::{feature_of, releases, Processor, TargetId};
use crate::loader::Address;
use crate::{Error, Runtime};

/// What hiprtc is to compile for.
#[derive(Clone)]
pub struct Target(TargetId);

impl Target {
    pub fn parse(arch: &str) -> Result<Self, Error> {
        match TargetId::parse(arch) {
            Ok(id) => Ok(Self(id)),
            Err(_) => Err(invalid(format!(
                "{arch:?} is not one GPU architecture; give a name such as gfx1100 or \
                 gfx90a:xnack-, as Device::arch and Device::target_id do"
            ))),
        }
    }

    pub fn option(&self) -> String {
        format!("--offload-arch={self}")
    }

    /// The option to add for this target. LLVM ends the process when it is asked for a generic
    /// target in a code object older than version 6.
    pub fn required_option(
        &self,
        options: &[CString],
        hip: Version,
    ) -> Result<Option<&'static str>, Error> {
        if !self.0.is_generic() {
            return Ok(None);
        }
        let chosen = options.iter().rev().find_map(|option| {
            let version = option.to_str().ok()?;
            version.strip_prefix("-mcode-object-version=")
        });
        match chosen {
            Some(version) if version.parse().is_ok_and(|version: u32| version >= 6) => Ok(None),
            Some(version) => Err(invalid(format!(
                "{self} needs code object version 6; remove the option -mcode-object-version={version}"
            ))),
            None if releases::of(hip) >= releases::GENERIC_TARGETS => Ok(Some("-mcode-object-version=6")),
            None => Err(invalid(format!(
                "{self} is a generic target, and those need HIP 6.4, not the loaded HIP {hip}; \
                 compile for the GPU's own architecture, as Device::arch gives it"
            ))),
        }
    }

    /// The hiprtc of HIP 5 and 6 corrupts the heap when it is given a target that comgr does not
    /// know, and that of HIP 7 fails with an empty log.
    pub fn check_known(&self, runtime: &Runtime) -> Result<(), Error> {
        let hip = runtime.version();
        match self.ask_comgr(runtime) {
            Some(true) => Ok(()),
            Some(false) => Err(invalid(format!(
                "the compiler of HIP {hip} does not know {self}; check the name, or install a newer ROCm"
            ))),
            None if hip.major() >= 7 || self.is_in_every_build_of(hip) => Ok(()),
            None => Err(invalid(format!(
                "the compiler of HIP {hip} may not know {self}, which would crash it, and its comgr \
                 library was not found to ask; check the name, or reinstall this ROCm with its comgr"
            ))),
        }
    }

    fn ask_comgr(&self, runtime: &Runtime) -> Option<bool> {
        const SUCCESS: c_int = 0;
        type GetMetadata = unsafe extern "C" fn(*const c_char, *mut u64) -> c_int;
        type DestroyMetadata = unsafe extern "C" fn(u64) -> c_int;

        let comgr = runtime.comgr()?;
        let get = comgr.symbol("amd_comgr_get_isa_metadata").ok()?;
        let destroy = comgr.symbol("amd_comgr_destroy_metadata").ok()?;
        let name = CString::new(format!("amdgcn-amd-amdhsa--{self}")).ok()?;
        let mut metadata = 0;
        // SAFETY: both have had these signatures since comgr 2.0. The name is a C string, and the
        // handle is destroyed only if it was made.
        unsafe {
            let status = transmute::<Address, GetMetadata>(get)(name.as_ptr(), &mut metadata);
            if status == SUCCESS {
                transmute::<Address, DestroyMetadata>(destroy)(metadata);
            }
            Some(status == SUCCESS)
        }
    }

    /// It serves only where comgr cannot be asked.
    fn is_in_every_build_of(&self, hip: Version) -> bool {
        let Some(processor) = Processor::named(self.0.processor()) else {
            return false;
        };
        for setting in self.0.settings() {
            if !matches!(feature_of(setting), Some(name) if processor.features.contains(&name)) {
                return false;
            }
        }
        matches!(processor.hiprtc_since, Some(since) if releases::of(hip) >= since)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_comgr_only_a_target_that_is_sure_to_be_known_passes() {
        let passes = |arch, minor| {
            let target = Target::parse(arch).unwrap();
            target.is_in_every_build_of(Version::new(6, minor))
        };
        assert!(passes("gfx90a:sramecc+:xnack-", 0) && passes("gfx1201", 3));
        for arch in ["gfx1201", "gfx9999", "gfx1030:xnack+", "gfx908:novel+"] {
            assert!(!passes(arch, 2), "{arch}");
        }
    }
}
