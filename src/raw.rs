//! The one place that includes the bindings.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]
// Lints of style, which bindgen's output does not keep. Its only unsafe code reads bit fields.
#![allow(unknown_lints, unsafe_op_in_unsafe_fn, missing_docs, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks)]

mod version_gate;

/// The C idiom `T value = {0}`.
macro_rules! zeroed_default {
    ($name:ident) => {
        impl Default for $name {
            #[inline]
            fn default() -> Self {
                // SAFETY: a C record holds numbers, raw pointers and optional functions, for all of
                // which zero is a value.
                unsafe { core::mem::zeroed() }
            }
        }
    };
}

#[cfg(not(generated_bindings))]
macro_rules! include_bindings {
    ($($file:literal),*) => { $(include!(concat!("../bindings/", $file));)* };
}

#[cfg(generated_bindings)]
macro_rules! include_bindings {
    ($($file:literal),*) => { $(include!(concat!(env!("OUT_DIR"), "/", $file));)* };
}

mod items {
    use core::ffi::*;

    use crate::loader::declare::*;

    include_bindings!("constants.rs", "types.rs", "functions.rs");
}
pub use items::*;

// The same items again, with CUDA's names for rustdoc's search.
#[cfg(all(doc, not(generated_bindings)))]
include!("../bindings/aliases.rs");

/// One in each dimension, as in C++, so that a size with only `x` given can be launched.
///
/// ```
/// let block = rocm_hip_sys::dim3 { x: 256, ..Default::default() };
/// assert_eq!((block.x, block.y, block.z), (256, 1, 1));
/// ```
impl Default for dim3 {
    #[inline]
    fn default() -> Self {
        Self { x: 1, y: 1, z: 1 }
    }
}
