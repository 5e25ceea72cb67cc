//! The owning wrapper that a program on raw bindings writes first.

use std::mem::size_of;
use std::ptr::null_mut;

use rocm_hip_sys::*;

/// An array of numbers in the memory of the device that was current when it was made.
pub struct Buffer<T> {
    pointer: *mut T,
    length: usize,
}

impl<T: Copy + Default> Buffer<T> {
    pub fn new(values: &[T]) -> Result<Self, Error> {
        let (mut pointer, length) = (null_mut(), values.len());
        let bytes = length * size_of::<T>();
        // SAFETY: `hipMalloc` writes only the pointer.
        check(unsafe { hipMalloc(&mut pointer, bytes) })?;
        let buffer = Self {
            pointer: pointer.cast(),
            length,
        };
        let source = values.as_ptr().cast();
        // SAFETY: both sides hold `bytes` bytes.
        check(unsafe { hipMemcpy(pointer, source, bytes, hipMemcpyHostToDevice) })?;
        Ok(buffer)
    }

    pub fn as_ptr(&self) -> *mut T {
        self.pointer
    }

    /// Waits for the default stream. Synchronize any other stream that writes the buffer first.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let mut values = vec![T::default(); self.length];
        let (target, bytes) = (values.as_mut_ptr().cast(), self.length * size_of::<T>());
        // SAFETY: both sides hold `bytes` bytes, and any bytes make a number.
        check(unsafe { hipMemcpy(target, self.pointer.cast(), bytes, hipMemcpyDeviceToHost) })?;
        Ok(values)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `hipMalloc`, and `hipFree` waits for the work that uses it.
        let _ = unsafe { hipFree(self.pointer.cast()) };
    }
}
