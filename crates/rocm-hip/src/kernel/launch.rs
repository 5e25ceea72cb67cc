//! Checks a launch against its kernel, and starts it.

use std::ffi::c_void;
use std::ptr;

use rocm_hip_sys as sys;

use super::argument::{Arguments, Passed};
use super::module::Kernel;
use super::signature::Given;
use super::sizes::Launch;
use crate::error::{check, Error, ErrorKind, Result};
use crate::order::Access;
use crate::stream::Stream;

impl Stream {
    /// Starts `kernel` with a tuple of [arguments](crate::Argument), and returns at once.
    ///
    /// It first checks the number of arguments, the type and constness of each, the GPU of each
    /// buffer, and the sizes of the block and its shared memory. The buffers and the module stay until
    /// the kernel ends.
    ///
    /// ```text
    /// cannot launch saxpy(float a, const float* x, float* y, int n): argument 1 is `float a`,
    /// and it was given f64; pass f32
    /// ```
    ///
    /// # Safety
    ///
    /// The kernel stays within its buffers, writes only to those that are passed with `&mut`, and
    /// has no other undefined behaviour, such as a data race. In a capture that holds for every replay.
    #[inline]
    pub unsafe fn launch<A: Arguments>(
        &self,
        kernel: &Kernel,
        launch: Launch,
        arguments: A,
    ) -> Result<()> {
        let passed = arguments.passed();
        let mut pointers = A::room(ptr::null_mut);
        let mut accesses = A::room(|| self.access(&kernel.module, false));
        // SAFETY: the caller vouches for the kernel.
        unsafe {
            self.launch_passed(
                kernel,
                launch,
                passed.as_ref(),
                pointers.as_mut(),
                accesses.as_mut(),
            )
        }
    }

    /// `accesses` comes filled with that to the module.
    unsafe fn launch_passed<'a>(
        &'a self,
        kernel: &Kernel,
        launch: Launch,
        passed: &[Passed<'a>],
        pointers: &mut [*mut c_void],
        accesses: &mut [Access<'a>],
    ) -> Result<()> {
        let shared_limit = self.gpu().device().shared_memory_per_block();
        let refusal = |reason: String| {
            Error::new(ErrorKind::Launch, reason).during(format_args!("launch {kernel}"))
        };
        self.check_arguments(kernel, passed).map_err(refusal)?;
        launch
            .check(&kernel.signature, shared_limit)
            .map_err(refusal)?;
        let (grid, block) = launch.grid_and_block(&kernel.signature);
        if grid.contains(&0) {
            return Ok(());
        }

        let mut used = 1;
        for (argument, pointer) in passed.iter().zip(&mut *pointers) {
            *pointer = match argument.given {
                Given::Value(_) => argument.address,
                _ => ptr::from_ref(&argument.address).cast_mut().cast(),
            };
            if let (Some(region), Given::Memory { is_mut, .. }) = (argument.region, argument.given)
            {
                accesses[used] = self.access(region.resource, is_mut);
                used += 1;
            }
        }
        self.submit(&mut accesses[..used], |stream| {
            // SAFETY: there is a pointer for each parameter, to as many bytes as that has, and HIP
            // copies them before it returns. The caller vouches for the kernel.
            #[rustfmt::skip]
            let status = unsafe {
                sys::hipModuleLaunchKernel(
                    kernel.as_raw(), grid[0], grid[1], grid[2], block[0], block[1], block[2],
                    launch.shared_bytes as u32, stream, pointers.as_mut_ptr(), ptr::null_mut(),
                )
            };
            check(status, format_args!("launch {kernel}"))
        })
    }

    fn check_arguments(&self, kernel: &Kernel, passed: &[Passed]) -> Result<(), String> {
        let (own, parameters) = (self.device(), &kernel.signature.parameters);
        if kernel.module.device != own {
            return Err(format!(
                "it is loaded on {}, but the stream is on {own}; compile it for that GPU too",
                kernel.module.device
            ));
        }
        if passed.len() != parameters.len() {
            let (wanted, given) = (parameters.len(), passed.len());
            return Err(format!(
                "it takes {wanted} arguments, and was given {given}; pass one for each parameter"
            ));
        }
        for (index, (parameter, argument)) in parameters.iter().zip(passed).enumerate() {
            let objection = match argument.region {
                _ if !parameter.accepts(argument.given) => parameter.objection(argument.given),
                Some(region) if region.resource.device != own => format!(
                    "its buffer is on {}, but the stream is on {own}; `copy` it to a buffer there",
                    region.resource.device
                ),
                _ => continue,
            };
            return Err(format!(
                "argument {} is `{parameter}`, and {objection}",
                index + 1
            ));
        }
        Ok(())
    }
}
