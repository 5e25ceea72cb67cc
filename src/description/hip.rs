//! The two libraries that this crate has bindings for. The generator reads this file too, so the
//! statuses are numbers; a test holds them to the bindings.

use super::{Description, Packaging};

pub const RUNTIME: Description = Description::new("hip")
    .file_stem("amdhip64")
    .prefixes(&["hip", "HIP", "__hip"])
    .status_type("hipError_t")
    .packaging(Packaging::Runtime)
    .when_shut_down(4)
    .when_unavailable(35)
    .when_function_is_missing(302)
    .when_abi_differs(801);

pub const HIPRTC: Description = Description::new("hiprtc")
    .prefixes(&["hiprtc", "HIPRTC"])
    .status_type("hiprtcResult")
    .packaging(Packaging::WithRuntime {
        inside_until_major: 6,
    })
    .recognised_by("hiprtcVersion")
    .when_unavailable(11)
    .when_function_is_missing(11)
    .when_abi_differs(11);

pub const ALL: [&Description; 2] = [&RUNTIME, &HIPRTC];
