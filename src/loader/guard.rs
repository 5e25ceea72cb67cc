//! What a sibling crate knows about a library's calls beyond their ABI.

use std::ffi::c_int;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use crate::Error;

/// None of its methods may panic.
pub trait Guard: Debug + Sync + RefUnwindSafe {
    /// Whether each call to `function` must be admitted. It is asked as the function is bound.
    fn watches(&self, function: &'static str) -> bool;

    /// Whether this call to a watched function may go through.
    fn admit(&self, function: &'static str) -> Result<(), Error>;

    /// Why the library itself has just returned `status`, if that can be told.
    fn cause_of(&self, status: c_int) -> Option<String>;
}
