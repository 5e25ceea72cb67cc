//! Wrappers for the few HIP calls that the checks need.

use anyhow::{Context, Result};
use rocm_hip_sys::*;
use std::ffi::{c_int, c_void, CString};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// The architecture of the first device, such as `gfx908`.
pub fn architecture() -> Result<String> {
    let devices = devices()?;
    Ok(devices
        .first()
        .context("HIP finds no GPU")?
        .arch()
        .to_owned())
}

pub fn select(device: usize) -> Result<()> {
    // SAFETY: HIP checks the number.
    Ok(check(unsafe { hipSetDevice(device as c_int) })?)
}

/// Lets the current device reach the memory of `peer`.
pub fn enable_peer(peer: usize) -> Result<()> {
    // SAFETY: HIP checks the number.
    Ok(check(unsafe {
        hipDeviceEnablePeerAccess(peer as c_int, 0)
    })?)
}

/// Numbers in the current device's memory, for as long as the process lives.
pub struct Buffer<T> {
    start: *mut c_void,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Copy + Default> Buffer<T> {
    pub fn new(values: &[T]) -> Result<Self> {
        let (mut start, bytes) = (null_mut(), size_of_val(values));
        // SAFETY: both sides of the copy hold `bytes` bytes.
        unsafe {
            check(hipMalloc(&mut start, bytes))?;
            check(hipMemcpy(
                start,
                values.as_ptr().cast(),
                bytes,
                hipMemcpyHostToDevice,
            ))?;
        }
        Ok(Self {
            start,
            length: values.len(),
            element: PhantomData,
        })
    }

    pub fn zeroed(length: usize) -> Result<Self> {
        Self::new(&vec![T::default(); length])
    }

    pub fn address(&self) -> u64 {
        self.start as u64
    }

    pub fn read(&self) -> Result<Vec<T>> {
        let mut values = vec![T::default(); self.length];
        let bytes = size_of_val(values.as_slice());
        // SAFETY: both sides hold `bytes` bytes, and any bits are a valid number.
        check(unsafe {
            hipMemcpy(
                values.as_mut_ptr().cast(),
                self.start,
                bytes,
                hipMemcpyDeviceToHost,
            )
        })?;
        Ok(values)
    }
}

pub struct Stream(pub hipStream_t);

impl Stream {
    /// A stream of the current device that waits for no other.
    pub fn new() -> Result<Self> {
        let mut stream = null_mut();
        // SAFETY: `stream` is writable.
        check(unsafe { hipStreamCreateWithFlags(&mut stream, hipStreamNonBlocking) })?;
        Ok(Self(stream))
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is null or was never destroyed.
        Ok(check(unsafe { hipStreamSynchronize(self.0) })?)
    }
}

pub struct Module(hipModule_t);

impl Module {
    /// Compiles for the first device and loads on the current one. Contraction is off, so that `a * b + c`
    /// rounds twice, as on the host.
    pub fn compile(source: &str, options: &[&str]) -> Result<Self> {
        let source = format!("{}{source}", include_str!("kernels/types.hip"));
        let options = [&["-std=c++17", "-ffp-contract=off", "-w"], options].concat();
        // A code object has to outlive its module.
        let code = compile_source(&source, &architecture()?, &options)?.leak();
        let mut module = null_mut();
        // SAFETY: the code object is hiprtc's own.
        check(unsafe { hipModuleLoadData(&mut module, code.as_ptr().cast()) })?;
        Ok(Self(module))
    }

    pub fn kernel(&self, name: &str) -> Result<hipFunction_t> {
        let (name, mut kernel) = (CString::new(name)?, null_mut());
        // SAFETY: the module is never unloaded.
        check(unsafe { hipModuleGetFunction(&mut kernel, self.0, name.as_ptr()) })?;
        Ok(kernel)
    }

    /// Starts a kernel, all of whose parameters have 64 bits.
    pub fn launch(
        &self,
        stream: &Stream,
        name: &str,
        groups: usize,
        group_size: usize,
        arguments: &[u64],
    ) -> Result<()> {
        let kernel = self.kernel(name)?;
        let pointer = |argument: &u64| std::ptr::from_ref(argument).cast_mut().cast();
        let mut pointers: Vec<*mut c_void> = arguments.iter().map(pointer).collect();
        let (groups, size) = (groups as u32, group_size as u32);
        // SAFETY: HIP only reads the arguments, and each caller passes those of its kernel.
        unsafe {
            let pointers = pointers.as_mut_ptr();
            check(hipModuleLaunchKernel(
                kernel,
                groups,
                1,
                1,
                size,
                1,
                1,
                0,
                stream.0,
                pointers,
                null_mut(),
            ))?;
        }
        Ok(())
    }

    /// Runs a kernel to its end.
    pub fn run(
        &self,
        name: &str,
        groups: usize,
        group_size: usize,
        arguments: &[u64],
    ) -> Result<()> {
        let stream = Stream(null_mut());
        self.launch(&stream, name, groups, group_size, arguments)?;
        stream.wait()
    }
}
