//! The items that several libraries declare. The module of each of those re-exports them.

// It is public because rustdoc drops the search aliases of items in a private module.

use core::ffi::*;

include!("../bindings/shared.rs");
