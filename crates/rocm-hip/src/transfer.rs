//! Making buffers, and copying to, from and between them.

use std::any::type_name;
use std::ffi::c_void;

use bytemuck::Pod;
use rocm_hip_sys::{self as sys, hipStream_t};

use crate::buffer::sealed::Memory as _;
use crate::buffer::{Buffer, Memory, MemoryMut, Region};
use crate::error::{check, Error, ErrorKind, Result};
use crate::stream::Stream;

impl Stream {
    /// A new buffer with a copy of `values`. It waits for the stream's work, as [`write`](Self::write) does.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        self.refuse_in_capture("upload")?;
        let mut buffer = Buffer::unwritten(self.device(), values.len())?;
        self.write(values, &mut buffer)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements whose bytes are zero. In a capture, each replay clears it again.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unwritten(self.device(), len)?;
        let region = buffer.region();
        // It can be read before the graph runs, if that ever does.
        self.submit_now(&mut [self.access(region.resource, true)], |stream| {
            enqueue_clear::<T>(region, stream)
        })?;
        if self.active_recording().is_some() {
            self.clear(&mut buffer)?;
        }
        Ok(buffer)
    }

    /// Sets every byte of `memory` to zero.
    pub fn clear<T: Pod>(&self, memory: &mut impl MemoryMut<T>) -> Result<()> {
        let region = memory.region();
        self.check_gpu_of(region.resource, "the buffer to clear")?;
        let accesses = &mut [self.access(region.resource, true)];
        self.submit(accesses, |stream| enqueue_clear::<T>(region, stream))
    }

    /// Copies `from` to the host, after all earlier writes to it. The values are complete on return.
    pub fn download<T: Pod>(&self, from: &impl Memory<T>) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); from.region().len];
        self.read(from, &mut values)?;
        Ok(values)
    }

    /// Like [`download`](Self::download), into memory that you have.
    pub fn read<T: Pod>(&self, from: &impl Memory<T>, to: &mut [T]) -> Result<()> {
        // SAFETY: `to` is borrowed until the stream has ended the copy.
        let started = unsafe { self.start_read(from.region(), to) };
        // Whatever its header says, HIP 7.2 returns before a large copy to pageable memory has arrived.
        self.finish(started)
    }

    /// Copies `from` into a buffer that you have. It waits for the stream's work, since HIP may
    /// read `from` until then; [`write_async`](Self::write_async) does not.
    pub fn write<T: Pod>(&self, from: &[T], to: &mut impl MemoryMut<T>) -> Result<()> {
        // SAFETY: `from` is borrowed until the stream has ended the copy.
        let started = unsafe { self.start_write(from, to.region()) };
        self.finish(started)
    }

    /// Copies between buffers of equal length, which may be on different GPUs. It does not wait.
    pub fn copy<T: Pod>(&self, from: &impl Memory<T>, to: &mut impl MemoryMut<T>) -> Result<()> {
        let (from, to) = (from.region(), to.region());
        let bytes = equal_lengths::<T>(from.len, to.len)?;
        let (source, target) = (from.resource.device, to.resource.device);
        if source != self.device() || target != self.device() {
            self.refuse_in_capture("copy to or from another GPU")?;
        }
        let accesses = &mut [
            self.access(from.resource, false),
            self.access(to.resource, true),
        ];
        let (from, to) = (from.address.get(), to.address.get());
        self.submit(accesses, |stream| {
            // SAFETY: both regions have that many bytes, and stay until the work ends.
            let status = unsafe {
                match bytes {
                    0 => sys::hipSuccess,
                    _ if source == target => {
                        sys::hipMemcpyAsync(to, from, bytes, sys::hipMemcpyDeviceToDevice, stream)
                    }
                    _ => {
                        sys::hipMemcpyPeerAsync(to, target.index, from, source.index, bytes, stream)
                    }
                }
            };
            check(
                status,
                format_args!("copy {bytes} bytes from {source} to {target}"),
            )
        })
    }

    /// # Safety
    ///
    /// Nothing else may use `to` until the stream has ended the copy, even if HIP gives an error.
    pub(crate) unsafe fn start_read<T: Pod>(&self, from: Region, to: &mut [T]) -> Result<()> {
        self.refuse_in_capture("download")?;
        let bytes = equal_lengths::<T>(from.len, to.len())?;
        let (source, target) = (from.address.get(), to.as_mut_ptr().cast());
        self.submit_now(&mut [self.access(from.resource, false)], |stream| {
            // SAFETY: both have that many bytes, any of which make a `T`. The caller keeps `to`.
            let status =
                unsafe { enqueue_copy(source, target, bytes, sys::hipMemcpyDeviceToHost, stream) };
            check(status, format_args!("download {bytes} bytes"))
        })
    }

    /// # Safety
    ///
    /// `from` must stay as it is until the stream has ended the copy, even if HIP gives an error.
    pub(crate) unsafe fn start_write<T: Pod>(&self, from: &[T], to: Region) -> Result<()> {
        self.refuse_in_capture("upload")?;
        let bytes = equal_lengths::<T>(from.len(), to.len)?;
        let (source, target) = (from.as_ptr().cast(), to.address.get());
        self.submit_now(&mut [self.access(to.resource, true)], |stream| {
            // SAFETY: both have that many bytes. The caller keeps `from`.
            let status =
                unsafe { enqueue_copy(source, target, bytes, sys::hipMemcpyHostToDevice, stream) };
            check(status, format_args!("upload {bytes} bytes"))
        })
    }

    /// Waits for a copy, unless it was refused before HIP saw it.
    fn finish(&self, started: Result<()>) -> Result<()> {
        match started.as_ref().map_err(Error::kind) {
            Err(ErrorKind::InvalidInput | ErrorKind::Capture) => started,
            _ => started.and(self.timeline().synchronize()),
        }
    }
}

fn enqueue_clear<T>(region: Region, stream: hipStream_t) -> Result<()> {
    let bytes = region.len * size_of::<T>();
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: the region has that many bytes, and stays until the work ends.
    let status = unsafe { sys::hipMemsetAsync(region.address.get(), 0, bytes, stream) };
    check(status, format_args!("clear {bytes} bytes"))
}

/// `hipMemcpyAsync`, which is spared the null or dangling pointer of an empty copy.
unsafe fn enqueue_copy(
    from: *const c_void,
    to: *mut c_void,
    bytes: usize,
    kind: sys::hipMemcpyKind,
    stream: hipStream_t,
) -> sys::hipError_t {
    match bytes {
        0 => sys::hipSuccess,
        // SAFETY: the caller vouches for the arguments.
        _ => unsafe { sys::hipMemcpyAsync(to, from, bytes, kind, stream) },
    }
}

/// The number of bytes to copy.
fn equal_lengths<T>(from: usize, to: usize) -> Result<usize> {
    if from != to {
        return Err(Error::invalid(format!(
            "cannot copy {from} elements of {} into {to}; take a slice of the longer side",
            type_name::<T>()
        )));
    }
    Ok(from * size_of::<T>())
}
