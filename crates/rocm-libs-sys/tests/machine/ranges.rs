//! Nested ranges through roctx, which counts their depth even when no profiler listens.

use std::ffi::CString;

use rocm_libs_sys::roctx::*;

use crate::Outcome;

pub fn nested_ranges() -> Outcome {
    let name = CString::new("a range")?;
    // SAFETY: the name is a C string, which roctx only reads.
    let (push, pop) = unsafe { (|| roctxRangePushA(name.as_ptr()), || roctxRangePop()) };
    let depths = [push(), push(), pop(), push(), push(), pop(), pop(), pop()];
    assert_eq!(depths, [0, 1, 1, 1, 2, 2, 1, 0]);
    assert!(pop() < 0, "no range is left to end");
    Ok(())
}
