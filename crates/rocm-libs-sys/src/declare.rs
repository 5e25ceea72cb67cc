//! The macros that turn the lines of `bindings/` into Rust items.

use core::ffi::{c_char, c_int, c_uint};
use core::fmt;

use rocm_hip_sys::library::Function;

macro_rules! include_library {
    ($name:literal) => {
        use core::ffi::*;

        #[allow(unused_imports)]
        use crate::{
            declare::*,
            versions::{Change::*, Loaded, Release},
        };
        use rocm_hip_sys::library::{Description, LazyLibrary};
        use rocm_hip_sys::{Error, Library};

        include!(concat!("../bindings/", $name, "/library.rs"));
        include!(concat!("../bindings/", $name, "/api.rs"));
    };
}

/// The loader's state for one library, and the functions that every module has.
macro_rules! library {
    (title: $title:literal, description: $description:expr, $(status: $status:ident,)?) => {
        static LIBRARY: LazyLibrary = LazyLibrary::new($description)
            $(.status_names($status::NAMES))?
            .accepting(|library| Loaded::new($title, RELEASES, library)?.counts_as().map(drop))
            .resolving(|library, function| {
                Loaded::new($title, RELEASES, library)?.symbol(function, library.symbol(function).is_ok())
            });

        #[doc = concat!("Loads HIP and ", $title, ", or says what is wrong and what to install.")]
        ///
        /// Any function of this module does so at its first call, so this is needed only for its result.
        pub fn load() -> Result<Library, Error> {
            LIBRARY.load()
        }

        #[doc = concat!("Whether ", $title, " loads. After a failure it stays `false` until [`load`] succeeds.")]
        pub fn is_available() -> bool {
            LIBRARY.is_available()
        }

        /// Whether a call to the function `name` would reach the library, and if not, why.
        pub fn check_function(name: &'static str) -> Result<(), Error> {
            LIBRARY.check_function(name)
        }

        $(
            #[doc = concat!("Turns a status of ", $title, " into a `Result`.")]
            ///
            /// The error gives the status's name. If this crate refused the call, it also says why.
            #[inline]
            #[track_caller]
            pub fn check(status: $status) -> Result<(), Error> {
                LIBRARY.check(status.0 as c_int)
            }

            fn refused_status(status: c_int, _: &rocm_hip_sys::library::Function) -> $status {
                $status(status as c_uint)
            }
        )?
    };
}

/// A block of functions. `$refused` makes the result of a call that is refused.
macro_rules! functions {
    ($refused:ident; $($functions:tt)*) => {
        rocm_hip_sys::lazy_functions! { library: LIBRARY, refused: $refused; $($functions)* }
    };
}

pub fn refused_reason(_: c_int, function: &'static Function) -> *const c_char {
    function.refusal_text()
}

pub fn refused_minus_one(_: c_int, _: &Function) -> c_int {
    -1
}

pub fn refused_zero<T: Default>(_: c_int, _: &Function) -> T {
    T::default()
}

/// A C enum as a newtype, so that a value of a later release is safe to receive.
macro_rules! c_enum {
    ($(#[$attribute:meta])* enum $name:ident {
        $($(#[$value_attribute:meta])* $enumerator:ident = $value:literal,)*
    }) => {
        /// A C enum.
        $(#[$attribute])*
        ///
        /// | Constant | Value |
        /// |---|---|
        $(#[cfg_attr(doc, doc = concat!("| [`", stringify!($enumerator), "`] | ", $value, " |"))])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub c_uint);

        $(
            #[cfg_attr(doc, doc = concat!("A value of [`", stringify!($name), "`]."))]
            $(#[$value_attribute])*
            pub const $enumerator: $name = $name($value);
        )*

        impl $name {
            pub(crate) const NAMES: &'static [(c_int, &'static str)] = &[$(($enumerator.0 as c_int, stringify!($enumerator))),*];
        }

        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
                crate::declare::write_enum(f, stringify!($name), Self::NAMES, self.0)
            }
        }
    };
}

pub fn write_enum(
    f: &mut fmt::Formatter,
    name: &str,
    enumerators: &[(c_int, &str)],
    value: c_uint,
) -> fmt::Result {
    match enumerators
        .iter()
        .find(|(known, _)| *known as c_uint == value)
    {
        Some((_, enumerator)) => f.write_str(enumerator),
        None => write!(f, "{name}({value})"),
    }
}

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
