//! The way to and from code that has only HIP's handles.

use std::sync::Arc;

use bytemuck::Pod;
use rocm_hip_sys::{self as sys, hipStream_t};

use crate::buffer::sealed::Memory as _;
use crate::buffer::{Buffer, Region, Slice, SliceMut};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::order::Resource;
use crate::stream::{Stream, IS_IN_RAW_CALL};

impl Stream {
    /// Lets other code, such as a library of rocm-libs-sys or a `<<<>>>` launch, work on buffers.
    ///
    /// `memories` is a tuple of `&buffer` for what the work reads and `&mut buffer` for what it writes.
    /// `enqueue` gets the stream's handle and their addresses, with the GPU selected. The work that it
    /// puts on that stream is ordered, captured and kept alive like a launch. It must not give a
    /// stream work through this crate.
    ///
    /// ```no_run
    /// use rocm_hip::rocm_hip_sys::{check, hipMemsetD32Async};
    ///
    /// # let stream = rocm_hip::Gpu::open_default()?.stream()?;
    /// let mut sevens = stream.zeros::<i32>(100)?;
    /// stream.with_raw((&mut sevens,), |stream, (sevens,)| {
    ///     // SAFETY: the buffer has 100 elements of 32 bits.
    ///     Ok(check(unsafe { hipMemsetD32Async(sevens.cast(), 7, 100, stream) })?)
    /// })?;
    /// # Ok::<(), rocm_hip::Error>(())
    /// ```
    pub fn with_raw<M: RawMemories, T>(
        &self,
        memories: M,
        enqueue: impl FnOnce(hipStream_t, M::Pointers) -> Result<T>,
    ) -> Result<T> {
        self.with_raw_and(None, memories, enqueue)
    }

    /// The work also changes `handle`.
    pub(crate) fn with_raw_and<M: RawMemories, T>(
        &self,
        handle: Option<&Arc<Resource>>,
        memories: M,
        enqueue: impl FnOnce(hipStream_t, M::Pointers) -> Result<T>,
    ) -> Result<T> {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                IS_IN_RAW_CALL.set(false);
            }
        }

        let mut accesses = Vec::from_iter(handle.map(|handle| self.access(handle, true)));
        for (region, writes) in memories.regions() {
            self.check_gpu_of(region.resource, "a buffer")?;
            accesses.push(self.access(region.resource, writes));
        }
        self.submit(&mut accesses, |stream| {
            IS_IN_RAW_CALL.set(true);
            let _leave = Leave;
            enqueue(stream, memories.pointers())
        })
    }

    /// Wraps a stream of other code, such as PyTorch's current one or the null stream. Dropping the
    /// wrapper waits for the stream, and does not destroy it.
    ///
    /// # Safety
    ///
    /// `raw` is a stream of `gpu`. It outlives the wrapper, its clones, and the events, transfers and
    /// library handles that are made from it. Its owner does not capture it meanwhile.
    pub unsafe fn from_raw(gpu: &Gpu, raw: hipStream_t) -> Result<Self> {
        if raw == sys::hipStreamPerThread {
            return Err(Error::invalid(
                "hipStreamPerThread is another stream on each thread; wrap a stream that was created, or the null stream",
            ));
        }
        Ok(Self::new(gpu, raw, false))
    }
}

impl<T: Pod> Buffer<T> {
    /// Wraps memory of other code, such as a tensor of PyTorch. `owner`, which may be `()`, is
    /// dropped when no buffer, graph or work uses the memory any more.
    ///
    /// Its uses wait for the work that `stream` has now. To have later work of other code ordered
    /// too, start that in [`Stream::with_raw`].
    ///
    /// # Safety
    ///
    /// `address` leads to `len` aligned elements in the memory of the stream's GPU, which stay until
    /// `owner` is dropped. They are written once the stream's present work ends. Nothing uses them
    /// at the same time as work on this buffer does, unless both only read.
    pub unsafe fn from_raw(
        stream: &Stream,
        address: *mut T,
        len: usize,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let resource: Arc<Resource> = Resource::new(stream.device(), move || drop(owner));
        stream.submit_now(&mut [stream.access(&resource, true)], |_| Ok(()))?;
        Ok(Self::new(resource, address.cast(), len))
    }
}

/// `&` or `&mut` to a buffer or slice, which [`Stream::with_raw`] turns into `*const T` or `*mut T`.
pub trait RawMemory: sealed::RawMemory {}

/// A tuple of up to twelve [`RawMemory`] values.
pub trait RawMemories: sealed::RawMemories {}

impl<M: sealed::RawMemory> RawMemory for M {}
impl<M: sealed::RawMemories> RawMemories for M {}

mod sealed {
    use super::Region;

    pub trait RawMemory {
        type Pointer;
        /// The region, and whether it is written.
        fn usage(&self) -> (Region<'_>, bool);
        fn pointer(&self) -> Self::Pointer;
    }

    pub trait RawMemories {
        type Pointers;
        fn regions(&self) -> Vec<(Region<'_>, bool)>;
        fn pointers(&self) -> Self::Pointers;
    }
}

macro_rules! raw_memory {
    ($pointer:ty, $writes:literal: $($type:ty),*) => {$(
        impl<T: Pod> sealed::RawMemory for $type {
            type Pointer = $pointer;

            fn usage(&self) -> (Region<'_>, bool) {
                (self.region(), $writes)
            }

            fn pointer(&self) -> $pointer {
                self.as_raw()
            }
        }
    )*};
}

raw_memory!(*const T, false: &Buffer<T>, &Slice<'_, T>, &SliceMut<'_, T>);
raw_memory!(*mut T, true: &mut Buffer<T>, &mut SliceMut<'_, T>);

macro_rules! tuples {
    ($($name:ident)*) => {
        #[allow(non_snake_case, clippy::unused_unit)]
        impl<$($name: RawMemory),*> sealed::RawMemories for ($($name,)*) {
            type Pointers = ($($name::Pointer,)*);

            fn regions(&self) -> Vec<(Region<'_>, bool)> {
                let ($($name,)*) = self;
                vec![$($name.usage()),*]
            }

            fn pointers(&self) -> Self::Pointers {
                let ($($name,)*) = self;
                ($($name.pointer(),)*)
            }
        }
        tuples!(@shorter $($name)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L);
