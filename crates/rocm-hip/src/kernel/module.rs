//! Code that is loaded on a GPU.

use std::ffi::CString;
use std::sync::Arc;
use std::{fmt, ptr};

use rocm_hip_sys::{self as sys, hipFunction_t, hipModule_t, ihipModuleSymbol_t, ihipModule_t};

use super::signature::Signature;
use crate::device::{DeviceId, Handle};
use crate::error::{check, Error, Result};
use crate::order::Resource;

/// Kernels that are loaded on one GPU, from [`Gpu::compile`](crate::Gpu::compile).
#[derive(Clone)]
pub struct Module {
    resource: Arc<Resource>,
    raw: Handle<ihipModule_t>,
    /// Each one's symbol and signature.
    kernels: Vec<(String, Arc<Signature>)>,
    pub(crate) log: String,
    pub(crate) is_from_cache: bool,
}

/// A function to [launch](crate::Stream::launch). It keeps its module loaded, and shows as its C++ signature.
#[derive(Clone)]
pub struct Kernel {
    pub(super) module: Arc<Resource>,
    raw: Handle<ihipModuleSymbol_t>,
    pub(super) signature: Arc<Signature>,
}

impl Module {
    /// # Safety
    ///
    /// `code` is a well-formed ELF file, which `kernels` describe.
    pub(crate) unsafe fn load(
        device: DeviceId,
        code: Vec<u8>,
        kernels: Vec<(String, Arc<Signature>)>,
    ) -> Result<Self> {
        let _bound = device.bind()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the caller vouches for the code, which stays as long as the module.
        let status = unsafe { sys::hipModuleLoadData(&mut raw, code.as_ptr().cast()) };
        check(status, format_args!("load the kernels on {device}"))?;
        let raw = Handle::new(raw);
        let resource = Resource::new(device, move || {
            // SAFETY: the module is loaded, and no work uses it.
            let _ = unsafe { sys::hipModuleUnload(raw.get()) };
            drop(code);
        });
        Ok(Self {
            resource,
            raw,
            kernels,
            log: String::new(),
            is_from_cache: false,
        })
    }

    /// The kernel of that name, as it was given to `compile`. Spaces make no difference.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let key = |name: &str| name.replace(|c: char| c.is_whitespace() || c == '&', "");
        let wanted = key(name);
        let mut kernels = self.kernels.iter();
        let Some((symbol, signature)) =
            kernels.find(|(_, signature)| key(&signature.name) == wanted)
        else {
            return Err(Error::invalid(format!(
                "the module has no kernel {name:?}; it has {:?}. `Gpu::compile` needs each kernel in its \
                 list of names, and a code object has its kernels under their symbols",
                self.names()
            )));
        };
        let symbol = CString::new(symbol.as_str()).unwrap_or_default();
        let _bound = self.resource.device.bind()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the module is loaded, and the symbol is a C string.
        let status = unsafe { sys::hipModuleGetFunction(&mut raw, self.as_raw(), symbol.as_ptr()) };
        check(status, format_args!("find the kernel {name}"))?;
        Ok(Kernel {
            module: self.resource.clone(),
            raw: Handle::new(raw),
            signature: signature.clone(),
        })
    }

    /// The compiler's warnings. The cache keeps them too.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Whether the code came from the [cache](crate::Cache), with no compilation.
    pub fn is_from_cache(&self) -> bool {
        self.is_from_cache
    }

    /// HIP's handle.
    pub fn as_raw(&self) -> hipModule_t {
        self.raw.get()
    }

    fn names(&self) -> Vec<&str> {
        self.kernels
            .iter()
            .map(|(_, signature)| &*signature.name)
            .collect()
    }
}

impl Kernel {
    /// The most threads that a block may have, which `__launch_bounds__` lowers.
    pub fn max_threads_per_block(&self) -> u32 {
        self.signature.max_threads
    }

    /// HIP's handle.
    #[inline]
    pub fn as_raw(&self) -> hipFunction_t {
        self.raw.get()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Module({:?} on {})", self.names(), self.resource.device)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.signature.fmt(f)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Kernel({self} on {})", self.module.device)
    }
}
