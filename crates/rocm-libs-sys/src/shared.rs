//! The items that several libraries declare. Each of those re-exports them.

use core::ffi::*;

include!("../bindings/shared.rs");
