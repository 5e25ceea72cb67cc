//! What bindgen reads for this crate.

use super::Subject;
use crate::description::hip::ALL;

/// HIP's names that lack its prefixes. The vector types (`float4`) stay out: their C form is not
/// aligned as in kernels.
const OTHER_NAMES: &str =
    "_*i?(hip|HIP).*|dim3|GL(uint|enum)|(surface|texture)Reference|USE_PEER_NON_UNIFIED";

/// Compiler switches and message texts, which are no part of the API.
const INTERNAL_NAMES: &str = "__HIP_.*|HIP_TARGET_API_VERSION|.*DEPRECATED_MSG";

pub const SUBJECT: Subject = Subject {
    libraries: &ALL,
    wrapper: include_str!("../../wrapper.h"),
    configure: |builder| {
        builder
            .clang_arg("-std=gnu11")
            .allowlist_item(OTHER_NAMES)
            .blocklist_item(INTERNAL_NAMES)
            // src/raw.rs gives it C++'s default, which is not zero.
            .no_default("dim3")
    },
};
