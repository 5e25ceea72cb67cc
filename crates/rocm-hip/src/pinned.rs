//! Pinned host memory, and the copies that run while the host goes on.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, mem, ptr, slice};

use bytemuck::Pod;
use rocm_hip_sys as sys;

use crate::buffer::{byte_count, Memory, MemoryMut};
use crate::device::{DeviceId, Handle};
use crate::error::{check, Result};
use crate::gpu::Gpu;
use crate::order::Marker;
use crate::stream::Stream;

/// Host memory that every GPU can copy to and from directly. It is used as a slice.
pub struct Pinned<T> {
    device: DeviceId,
    allocation: Handle<c_void>,
    start: Handle<T>,
    len: usize,
    element: PhantomData<T>,
}

impl Gpu {
    /// Allocates `len` elements of pinned host memory, whose bytes are zero.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let bytes = byte_count::<T>(len)?;
        let _bound = self.id().bind()?;
        let mut allocation = ptr::null_mut();
        // The extra room allows any alignment, and gives an empty slice an address.
        let room = bytes + align_of::<T>();
        // SAFETY: it writes only the pointer.
        let status =
            unsafe { sys::hipHostMalloc(&mut allocation, room, sys::hipHostMallocPortable) };
        check(
            status,
            format_args!("allocate {bytes} bytes of pinned memory"),
        )?;
        let padding = (allocation as usize).wrapping_neg() % align_of::<T>();
        let start = allocation.wrapping_byte_add(padding).cast::<T>();
        // SAFETY: the allocation has room for `len` elements from `start` on.
        unsafe { start.write_bytes(0, len) };
        Ok(Pinned {
            device: self.id(),
            allocation: Handle::new(allocation),
            start: Handle::new(start),
            len,
            element: PhantomData,
        })
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are aligned and written. While a GPU uses them, a `Transfer` has `self`.
        unsafe { slice::from_raw_parts(self.start.get(), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start.get(), self.len) }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if let Ok(_bound) = self.device.bind() {
            // SAFETY: it came from `hipHostMalloc`, and no work uses it.
            let _ = unsafe { sys::hipHostFree(self.allocation.get()) };
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// A copy that is under way. It owns the host memory until the copy ends, and dropping it waits.
#[must_use = "`wait` gives the host memory back"]
pub struct Transfer<T> {
    /// Only `wait` and `drop` take it.
    memory: Option<Pinned<T>>,
    /// Without one, the end of the copy is that of the stream's work.
    end: Option<Marker>,
    stream: Stream,
}

impl Stream {
    /// Starts to copy `from` into `to`, and returns at once.
    ///
    /// ```no_run
    /// # let gpu = rocm_hip::Gpu::open_default()?;
    /// # let stream = gpu.stream()?;
    /// let buffer = stream.upload(&[1, 2, 3])?;
    /// let transfer = stream.read_async(&buffer, gpu.pinned(3)?)?;
    /// // The host is free to do other work here.
    /// assert_eq!(*transfer.wait()?, [1, 2, 3]);
    /// # Ok::<(), rocm_hip::Error>(())
    /// ```
    pub fn read_async<T: Pod>(&self, from: &impl Memory<T>, to: Pinned<T>) -> Result<Transfer<T>> {
        // SAFETY: the transfer keeps the memory until the copy ends.
        self.transfer(to, |to| unsafe { self.start_read(from.region(), to) })
    }

    /// Starts to copy `from` into `to`, and returns at once.
    pub fn write_async<T: Pod>(
        &self,
        from: Pinned<T>,
        to: &mut impl MemoryMut<T>,
    ) -> Result<Transfer<T>> {
        // SAFETY: the transfer keeps the memory until the copy ends.
        self.transfer(from, |from| unsafe { self.start_write(from, to.region()) })
    }

    fn transfer<T>(
        &self,
        memory: Pinned<T>,
        start: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<Transfer<T>> {
        let mut transfer = Transfer {
            memory: None,
            end: None,
            stream: self.clone(),
        };
        start(&mut transfer.memory.insert(memory)[..])?;
        transfer.end = self.timeline().mark(sys::hipEventDisableTiming)?;
        Ok(transfer)
    }
}

impl<T> Transfer<T> {
    /// Blocks until the copy has ended, and gives the host memory back.
    pub fn wait(mut self) -> Result<Pinned<T>> {
        self.synchronize()?;
        Ok(self
            .memory
            .take()
            .expect("a transfer has its memory until it ends"))
    }

    /// Whether the copy has ended, so that [`wait`](Self::wait) would not block.
    pub fn is_done(&self) -> Result<bool> {
        self.end.as_ref().map_or(Ok(false), Marker::is_done)
    }

    fn synchronize(&self) -> Result<()> {
        match &self.end {
            Some(end) => end.synchronize(),
            None => self.stream.timeline().synchronize(),
        }
    }
}

impl<T> Drop for Transfer<T> {
    fn drop(&mut self) {
        if self.memory.is_some() && self.synchronize().is_err() {
            // The GPU may still use it.
            mem::forget(self.memory.take());
        }
    }
}

impl<T> fmt::Debug for Transfer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Transfer on {:?}", self.stream)
    }
}
