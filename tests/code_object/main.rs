//! The code object reader, on compiler output and on inputs built in code.
#![cfg(feature = "code-object")]

mod formats;
mod inputs;
mod properties;
mod refusals;
mod verify;

use rocm_hip_sys::code_object::{CodeObject, ErrorKind};

#[track_caller]
fn archs(bytes: &[u8]) -> String {
    let code = CodeObject::parse(bytes).unwrap();
    let names: Vec<_> = code.archs().iter().map(ToString::to_string).collect();
    names.join(" ")
}

#[track_caller]
fn assert_refused(bytes: &[u8], kind: ErrorKind, cause: &str) {
    let error = CodeObject::parse(bytes).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(cause), "{error}");
}
