//! Makes a GPU the thread's current device for the length of one call.

use std::ffi::c_int;
use std::fmt;

use rocm_hip_sys as sys;

use crate::error::{check, Result};

/// A GPU that HIP lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceId {
    pub index: c_int,
    /// The only GPU is current on every thread.
    pub is_only: bool,
}

/// Gives the thread its earlier device back, on which other code may count.
#[must_use]
pub(crate) struct Bound(Option<c_int>);

impl DeviceId {
    #[inline]
    pub fn bind(self) -> Result<Bound> {
        if self.is_only {
            return Ok(Bound(None));
        }
        let mut earlier = 0;
        // SAFETY: it writes only the number.
        let status = unsafe { sys::hipGetDevice(&mut earlier) };
        check(status, "find the current GPU")?;
        if earlier == self.index {
            return Ok(Bound(None));
        }
        // SAFETY: it takes any number.
        let status = unsafe { sys::hipSetDevice(self.index) };
        check(status, format_args!("select {self}"))?;
        Ok(Bound(Some(earlier)))
    }
}

impl Drop for Bound {
    #[inline]
    fn drop(&mut self) {
        if let Some(earlier) = self.0 {
            // SAFETY: it takes any number.
            let _ = unsafe { sys::hipSetDevice(earlier) };
        }
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "GPU {}", self.index)
    }
}

/// An address or a handle of HIP or of a library. It is never read through on the host.
pub(crate) struct Handle<T>(*mut T);

// SAFETY: HIP's objects belong to no thread, and its functions lock them. A library's handle, which
// does not lock, is only used while its `Resource` is.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    pub fn new(raw: *mut T) -> Self {
        Self(raw)
    }

    pub fn get(self) -> *mut T {
        self.0
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
