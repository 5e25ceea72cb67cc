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
            versions::{changed, Change::*, Loaded, Release},
        };
        use rocm_hip_sys::library::{Description, LazyLibrary};
        use rocm_hip_sys::{Error, Library};

        include!(concat!("../bindings/", $name, "/library.rs"));
        include!(concat!("../bindings/", $name, "/api.rs"));
    };
}

/// The loader's state for one library, and the functions that every module has.
macro_rules! library {
    (title: $title:literal, description: $description:expr, $(status: $status:ident, status_names: $names:expr,)?) => {
        static LIBRARY: LazyLibrary = LazyLibrary::new($description)
            $(.status_names($names))?
            .accepting(|library| loaded(library)?.counts_as().map(drop))
            .resolving(|library, function| {
                loaded(library)?.symbol(function, library.symbol(function).is_ok())
            })
            .guarded_by(&SUPPORT);

        static SUPPORT: crate::support::Support = crate::support::Support::of($title);

        fn loaded(library: Library) -> Result<Loaded<'static>, String> {
            Loaded::new($title, RELEASES, library)
        }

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
            #[doc = concat!("Whether ", $title, " loads and serves the GPU with this index, and if not, why and what to do.")]
            ///
            /// Ask it to fall back to the CPU or to another GPU. It fails only on evidence, and a call
            /// that needs less than the whole library may still work then.
            pub fn check_device(device: c_int) -> Result<(), Error> {
                load()?;
                SUPPORT.check_device(device)
            }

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

/// The state of a library whose releases differ in their enumerators.
macro_rules! translator {
    () => {
        static TRANSLATOR: crate::translator::Translator =
            crate::translator::Translator::new(&LIBRARY, loaded);
    };
}

/// A block of functions. `$refused` makes the result of a call that is refused. Brackets after it
/// hold what `translated_call!` does with the arguments.
macro_rules! functions {
    ($refused:ident; $($functions:tt)*) => {
        rocm_hip_sys::lazy_functions! { library: LIBRARY, refused: $refused; $($functions)* }
    };
    ($refused:ident, $how:tt; $(
        $(#[$attribute:meta])* pub fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;
    )*) => {$(
        $(#[$attribute])*
        #[inline]
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // Within this body, the name is that of the untranslated function.
            functions! { $refused; fn $name($($parameter: $type),*) -> $result; }
            static REFUSED: rocm_hip_sys::library::Function =
                rocm_hip_sys::library::Function::new(&LIBRARY, stringify!($name));

            let result = TRANSLATOR.table().and_then(|table| {
                // SAFETY: the caller vouches for the arguments, which keep their meaning.
                unsafe { translated_call!(table, $how, $name($($parameter),*)) }
            });
            result.unwrap_or_else(|reason| $refused(TRANSLATOR.refuse(stringify!($name), reason), &REFUSED))
        }
    )*};
}

/// Makes `$call` with the library's own number for each `$value`, or returns the reason to refuse it.
/// An adapter comes first: it sees the caller's numbers, and makes the call through a closure.
macro_rules! translated_call {
    ($table:ident, [translating($($value:ident: $enum:ident),*)], $call:expr) => {{
        $(let $value = $enum($table.to_library(stringify!($enum), $value.0)?);)*
        Ok($call)
    }};
    ($table:ident, [
        translating $values:tt through $adapter:ident($($read:ident),*) replacing($($replaced:ident),*)
    ], $call:expr) => {
        adapters::$adapter($table, $($read,)* |$($replaced),*| {
            translated_call!($table, [translating $values], $call)
        })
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
