//! `functions!`, which turns each line of `bindings/functions.rs` into a Rust function.

/// Up to HIP 6.0 on Linux, the only symbol of `hipExtModuleLaunchKernel` is this C++ one.
macro_rules! cpp_launch_symbol {
    () => {
        "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j"
    };
}

#[cfg(feature = "link")]
macro_rules! functions {
    ([$library:ident, $returns:ident] $(
        $(#[$attribute:meta])* fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {
        extern "C" {$(
            $(#[$attribute])*
            #[cfg_attr(all(unix, not(hip_7_1)), link_name = symbol_before_hip_7!($name))]
            pub fn $name($($parameter: $type),*) $(-> $result)?;
        )*}
    };
}

#[cfg(all(feature = "link", unix, not(hip_7_1)))]
macro_rules! symbol_before_hip_7 {
    (hipExtModuleLaunchKernel) => {
        cpp_launch_symbol!()
    };
    ($name:ident) => {
        stringify!($name)
    };
}

#[cfg(not(feature = "link"))]
macro_rules! functions {
    ([$library:ident, $returns:ident] $(
        $(#[$attribute:meta])* fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {$(
        $crate::__lazy_function! {
            libraries::$library, |_status, _function| refused!($returns, $name($($parameter),*), _function, _status),
            [$(#[$attribute])* pub] $name($($parameter: $type),*) $(-> $result)?
        }
    )*};
}

/// What a function that cannot be called returns.
#[cfg(not(feature = "link"))]
macro_rules! refused {
    (status, hipDrvGetErrorName $($rest:tt)*) => { refused!(with_text, $($rest)*) };
    (status, hipDrvGetErrorString $($rest:tt)*) => { refused!(with_text, $($rest)*) };
    (with_text, ($code:ident, $text:ident), $slot:ident, $status:ident) => {{
        if !$text.is_null() {
            *$text = $slot.refusal_text();
        }
        $status as _
    }};
    (status, $name:ident $parameters:tt, $slot:ident, $status:ident) => { $status as _ };
    (value, hipGetErrorName $parameters:tt, $slot:ident, $status:ident) => { $slot.refusal_summary() };
    (value, hipGetErrorString $parameters:tt, $slot:ident, $status:ident) => { $slot.refusal_text() };
    (value, hiprtcGetErrorString $parameters:tt, $slot:ident, $status:ident) => { $slot.refusal_text() };
    // The next two answer as HIP itself does when it has no answer.
    (value, hipApiName $($rest:tt)*) => { b"unknown\0".as_ptr().cast() };
    (value, hipGetStreamDeviceId $($rest:tt)*) => { -1 };
    (value, $($rest:tt)*) => { core::mem::zeroed() };
}

pub(crate) use {cpp_launch_symbol, functions};

#[cfg(all(feature = "link", unix, not(hip_7_1)))]
pub(crate) use symbol_before_hip_7;

#[cfg(not(feature = "link"))]
pub(crate) use {super::lazy::hip as libraries, refused};
