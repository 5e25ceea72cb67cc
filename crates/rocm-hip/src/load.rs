//! From a code object that was built beforehand to a module.

use std::sync::Arc;

use rocm_hip_sys::arch::Arch;
use rocm_hip_sys::code_object::{self, CodeObject};

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::kernel::{metadata, Module};

impl Gpu {
    /// Loads a code object, such as one from rocm-hip-sys's `build` or from `hipcc --genco`. It may be
    /// a bundle for several GPUs, compressed or not. This needs the feature `code-object`.
    ///
    /// Its kernels go by their symbols, which for `extern "C"` are their names. A code object has no
    /// types, so a launch checks less: the number of arguments, the size of each, whether it is a
    /// pointer, and the sizes of the block and its shared memory. It refuses `&buffer` only where
    /// the compiler noted that a `__restrict__` pointer is written.
    ///
    /// # Safety
    ///
    /// `code` is as a compiler made it. Its headers are checked, but HIP trusts the rest.
    pub unsafe fn load(&self, code: &[u8]) -> Result<Module> {
        let action = || format!("load a code object on {self:?}");
        let invalid = |reason: &dyn ToString| Error::invalid(reason.to_string()).during(action());
        let arch: Arch = self
            .device()
            .target_id()
            .parse()
            .map_err(|error| invalid(&error))?;
        let Some(elf) = code_object::extract(code, &arch).map_err(|error| invalid(&error))? else {
            let built = CodeObject::parse(code).map_err(|error| invalid(&error))?;
            let built = Vec::from_iter(built.archs().iter().map(Arch::to_string)).join(", ");
            return Err(invalid(&format!(
                "it is built for {built}; build it for {arch} too"
            )));
        };
        // HIP gets the plain ELF file, since Debian's 6.4 takes one compressed bundle for another.
        let signatures = metadata::signatures(&elf)?.into_iter();
        let kernels = signatures.map(|signature| (signature.name.clone(), Arc::new(signature)));
        // SAFETY: the caller vouches for the code.
        unsafe { Module::load(self.id(), elf, kernels.collect()) }
    }
}
