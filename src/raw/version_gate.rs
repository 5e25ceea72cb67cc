//! `if_hip!`, which lets a dependent follow the compiled bindings without a build script.

/// Keeps code only if the compiled bindings are at least those of a HIP version.
///
/// The bindings follow the installation that the build finds, so a name may exist on one machine
/// and not on the next. This macro works wherever items, statements or an expression can stand. As
/// with `#[cfg]`, the other branch is not compiled.
///
/// ```
/// use rocm_hip_sys::*;
///
/// let flags = if_hip!(>= 6.4 { hipHostAllocPortable } else { hipHostMallocPortable });
/// assert_eq!(flags, 1);
///
/// if_hip! { >= 7.1 {
///     pub struct KernelLibrary(hipLibrary_t);
/// }}
/// ```
///
/// The version must be one that has [a set of bindings](crate#versions). To use a newer function on
/// every machine, turn on a feature such as `hip-7-1` instead.
#[macro_export]
macro_rules! if_hip {
    (>= $version:tt { $($then:tt)* } $(else { $($otherwise:tt)* })?) => {
        $crate::__if_hip! { $version { $($then)* } { $($($otherwise)*)? } }
    };
}

include!(concat!(env!("OUT_DIR"), "/version_gate.rs"));
