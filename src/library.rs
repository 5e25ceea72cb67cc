//! Bindings of your own to another library of ROCm, loaded like HIP's.
//!
//! The crate rocm-libs-sys has hipBLAS, RCCL and eight more. For any other, describe the library
//! and declare its functions. The program then builds and starts without ROCm, and opens the
//! library at its first call, from the installation of the loaded HIP runtime.
//!
//! ```no_run
//! use rocm_hip_sys::library::{Description, LazyLibrary};
//! use std::ffi::c_int;
//!
//! static ROCRAND: LazyLibrary = LazyLibrary::new(Description::new("rocrand").when_unavailable(108))
//!     .status_names(&[(108, "ROCRAND_STATUS_INTERNAL_ERROR")]);
//!
//! rocm_hip_sys::lazy_functions! {
//!     library: ROCRAND, refused: |status, _function| status;
//!     pub fn rocrand_get_version(version: *mut c_int) -> c_int;
//! }
//!
//! fn main() -> Result<(), rocm_hip_sys::Error> {
//!     let mut version = 0;
//!     // SAFETY: it writes only the number.
//!     ROCRAND.check(unsafe { rocrand_get_version(&mut version) })?;
//!     println!("rocRAND {version} in {}", ROCRAND.load()?.path().display());
//!     Ok(())
//! }
//! ```
//!
//! A call that cannot be made returns the status that the [`Description`] gives, and
//! [`LazyLibrary::check`] adds the reason. If the library's ABI differs between versions, use
//! [`LazyLibrary::accepting`] and [`LazyLibrary::resolving`].

pub use crate::description::Description;
#[doc(hidden)]
pub use crate::loader::{declare_library, declare_only, Guard};
pub use crate::loader::{Function, LazyLibrary};

/// The libraries that rocm-libs-sys has bindings for, and whose packages this crate can name.
#[doc(hidden)]
pub fn known() -> &'static [Description] {
    &crate::loader::KNOWN
}

/// Declares functions of a [`LazyLibrary`], which are bound at their first call.
///
/// Each declaration becomes an `unsafe extern "C" fn`. The module [`library`](crate::library) has an example.
///
/// - `library` names the `static`.
/// - `refused` is a closure that gives the return value when a call cannot be made. It receives the
///   status, a `c_int`, and the [`Function`]. All functions of one block must return that type.
#[macro_export]
macro_rules! lazy_functions {
    (library: $library:path, refused: $refused:expr; $(
        $(#[$attribute:meta])* $visibility:vis fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
    )*) => {
        // Some machines need the library to be opened before HIP starts, as a linked one is.
        const _: () = {
            extern "C" fn declare() {
                $crate::library::declare_library($library.description());
            }
            #[used]
            #[cfg_attr(target_os = "linux", link_section = ".init_array.00100")]
            #[cfg_attr(windows, link_section = ".CRT$XCT")]
            static AT_START: extern "C" fn() = declare;
        };
        $($crate::__lazy_function! {
            $library, |status, function| {
                let refused: fn(::core::ffi::c_int, &'static $crate::library::Function) $(-> $result)? = $refused;
                refused(status, function)
            },
            [$(#[$attribute])* #[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)] $visibility]
            $name($($parameter: $type),*) $(-> $result)?
        })*
    };
}

#[cfg(test)]
mod tests {
    use crate::description::hip::{ALL, HIPRTC, RUNTIME};
    use crate::description::owner;
    use crate::*;

    #[test]
    fn the_rows_hold_the_statuses_of_the_bindings() {
        let statuses = |row: super::Description| {
            [row.unavailable, row.missing_function, row.other_abi].map(|n| n as u32)
        };
        assert_eq!(
            statuses(RUNTIME),
            [
                hipErrorInsufficientDriver,
                hipErrorSharedObjectSymbolNotFound,
                hipErrorNotSupported
            ]
        );
        assert_eq!(RUNTIME.shut_down, Some(hipErrorDeinitialized as i32));
        assert_eq!(statuses(HIPRTC), [HIPRTC_ERROR_INTERNAL_ERROR; 3]);
    }

    #[test]
    fn the_longest_prefix_owns_a_name() {
        let owners =
            ["hipMalloc", "hiprtcVersion", "malloc"].map(|name| Some(owner(name, &ALL)?.name));
        assert_eq!(owners, [Some("hip"), Some("hiprtc"), None]);
    }
}
