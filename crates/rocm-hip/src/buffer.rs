//! Memory on a GPU, and slices of it.

use std::any::type_name;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
use rocm_hip_sys as sys;

use crate::device::{DeviceId, Handle};
use crate::error::{check, Error, ErrorKind, Result};
use crate::order::Resource;

/// Elements in the memory of one GPU, from [`Stream::upload`](crate::Stream::upload) or
/// [`Stream::zeros`](crate::Stream::zeros).
///
/// Dropping it waits for the work that uses it, and HIP then waits for the whole GPU. So keep the
/// buffers of a hot loop. If a graph uses the buffer, the memory stays until the graph is dropped.
pub struct Buffer<T> {
    resource: Arc<Resource>,
    address: Handle<c_void>,
    len: usize,
    element: PhantomData<fn() -> T>,
}

/// A part of a [`Buffer`], to read.
#[derive(Clone, Copy)]
pub struct Slice<'a, T>(Region<'a>, PhantomData<fn() -> T>);

/// A part of a [`Buffer`], to read and write.
pub struct SliceMut<'a, T>(Region<'a>, PhantomData<fn() -> T>);

/// Elements within one allocation. The crate does not export it, which seals [`Memory`].
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) resource: &'a Arc<Resource>,
    pub(crate) address: Handle<c_void>,
    pub(crate) len: usize,
}

/// A [`Buffer`], a [`Slice`], a [`SliceMut`] or a reference to one. No other type can implement it.
pub trait Memory<T>: sealed::Memory<T> {}

/// The [`Memory`] that can be written.
pub trait MemoryMut<T>: Memory<T> + sealed::MemoryMut<T> {}

impl<T, M: sealed::Memory<T>> Memory<T> for M {}
impl<T, M: sealed::MemoryMut<T>> MemoryMut<T> for M {}

pub(crate) mod sealed {
    pub trait Memory<T> {
        fn region(&self) -> super::Region<'_>;
    }

    pub trait MemoryMut<T>: Memory<T> {}
}

macro_rules! memory {
    ($(impl[$($generics:tt)*] $type:ty: |$this:ident| $region:expr;)*) => {$(
        impl<$($generics)*> sealed::Memory<T> for $type {
            #[inline]
            fn region(&self) -> Region<'_> {
                let $this = self;
                $region
            }
        }
    )*};
}

memory! {
    impl[T] Buffer<T>: |this| Region { resource: &this.resource, address: this.address, len: this.len };
    impl[T] Slice<'_, T>: |this| this.0;
    impl[T] SliceMut<'_, T>: |this| this.0;
    impl[T, M: sealed::Memory<T>] &M: |this| M::region(this);
    impl[T, M: sealed::Memory<T>] &mut M: |this| M::region(this);
    impl[T, M: sealed::Memory<T>] Arc<M>: |this| M::region(this);
}

impl<T> sealed::MemoryMut<T> for Buffer<T> {}
impl<T> sealed::MemoryMut<T> for SliceMut<'_, T> {}
impl<T, M: sealed::MemoryMut<T>> sealed::MemoryMut<T> for &mut M {}

impl<T: Pod> Buffer<T> {
    /// The caller must have it written before anyone else gets it.
    pub(crate) fn unwritten(device: DeviceId, len: usize) -> Result<Self> {
        let bytes = byte_count::<T>(len)?;
        let _bound = device.bind()?;
        let mut address = ptr::null_mut();
        if bytes > 0 {
            // SAFETY: it writes only the pointer.
            let status = unsafe { sys::hipMalloc(&mut address, bytes) };
            check(status, format_args!("allocate {bytes} bytes on {device}"))?;
        }
        let address = Handle::new(address);
        let resource = Resource::new(device, move || {
            if bytes > 0 {
                // SAFETY: it came from `hipMalloc`, and no work uses it.
                let _ = unsafe { sys::hipFree(address.get()) };
            }
        });
        Ok(Self::new(resource, address.get(), len))
    }

    pub(crate) fn new(resource: Arc<Resource>, address: *mut c_void, len: usize) -> Self {
        Self {
            resource,
            address: Handle::new(address),
            len,
            element: PhantomData,
        }
    }
}

pub(crate) fn byte_count<T>(len: usize) -> Result<usize> {
    let bytes = len.checked_mul(size_of::<T>());
    bytes
        .filter(|&bytes| isize::try_from(bytes).is_ok())
        .ok_or_else(|| {
            let name = type_name::<T>();
            let message = format!("{len} elements of {name} fit in no memory; check the length");
            Error::new(ErrorKind::OutOfMemory, message)
        })
}

impl Region<'_> {
    #[track_caller]
    fn part<T>(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => Some(start),
            Bound::Excluded(&before) => before.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.checked_add(1),
            Bound::Excluded(&end) => Some(end),
            Bound::Unbounded => Some(self.len),
        };
        let (Some(start), Some(end)) = (start, end) else {
            panic!("the range goes past the largest index");
        };
        let len = self.len;
        assert!(
            start <= end && end <= len,
            "range {start}..{end} out of range for a buffer of length {len}"
        );
        Self {
            address: Handle::new(self.address.get().wrapping_byte_add(start * size_of::<T>())),
            len: end - start,
            ..self
        }
    }

    fn cast<From, To>(self) -> Result<Self> {
        let (bytes, name) = (self.len * size_of::<From>(), type_name::<To>());
        if bytes.checked_rem(size_of::<To>()) != Some(0)
            || !self.address.get().cast::<To>().is_aligned()
        {
            return Err(Error::invalid(format!(
                "{bytes} bytes at {:?} are not whole, aligned elements of {name}; take another range",
                self.address
            )));
        }
        let len = bytes / size_of::<To>();
        Ok(Self { len, ..self })
    }
}

macro_rules! reading {
    ($($type:ty => $lifetime:lifetime, |$this:ident| $region:expr;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a, T: Pod> $type {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.region().len
            }

            /// Whether it has no element.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// A part of it, to read. Panics if `range` is out of bounds.
            #[track_caller]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<$lifetime, T> {
                let $this = self;
                Slice($region.part::<T>(range), PhantomData)
            }

            /// The same bytes as elements of another type, such as `[f32; 4]` for a `float4`.
            pub fn cast<U: Pod>(&self) -> Result<Slice<$lifetime, U>> {
                let $this = self;
                Ok(Slice($region.cast::<T, U>()?, PhantomData))
            }

            /// Its address on the GPU. Work that is given only this is not ordered, and does not keep
            /// the buffer alive; see [`Stream::with_raw`](crate::Stream::with_raw).
            pub fn as_raw(&self) -> *mut T {
                self.region().address.get().cast()
            }
        }

        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a, T: Pod> fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let Region { resource, address, len } = self.region();
                write!(f, "[{}; {len}] at {address:?} on {}", type_name::<T>(), resource.device)
            }
        }
    )*};
}

use sealed::Memory as _;

reading! {
    Buffer<T> => '_, |this| this.region();
    Slice<'a, T> => 'a, |this| this.0;
    SliceMut<'a, T> => '_, |this| this.0;
}

macro_rules! writing {
    ($($type:ty),*) => {$(
        impl<T: Pod> $type {
            /// A part of it, to read and write. Panics if `range` is out of bounds.
            #[track_caller]
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
                SliceMut((*self).region().part::<T>(range), PhantomData)
            }

            /// The elements before `middle`, and the rest. Panics if `middle` is past the end.
            #[track_caller]
            pub fn split_at_mut(&mut self, middle: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
                let whole = (*self).region();
                let (front, back) = (whole.part::<T>(..middle), whole.part::<T>(middle..));
                (SliceMut(front, PhantomData), SliceMut(back, PhantomData))
            }

            /// Like [`cast`](Self::cast), to read and write.
            pub fn cast_mut<U: Pod>(&mut self) -> Result<SliceMut<'_, U>> {
                Ok(SliceMut((*self).region().cast::<T, U>()?, PhantomData))
            }
        }
    )*};
}

writing!(Buffer<T>, SliceMut<'_, T>);
