//! For `cargo xtask bench`: what rocm-libs-sys's wrapper adds to a call, in one process.

use std::ffi::{c_char, c_uint, c_void};
use std::hint::black_box;
use std::mem::transmute;
use std::ptr::NonNull;
use std::time::Instant;

use rocm_libs_sys::hipblas::{self, hipblasStatusToString, hipblasStatus_t};

type NameOfStatus = unsafe extern "C" fn(c_uint) -> *const c_char;

fn nanoseconds(call: impl Fn(c_uint) -> *const c_char) -> f64 {
    const CALLS: u32 = 200_000;
    let start = Instant::now();
    for _ in 0..CALLS {
        black_box(call(black_box(2)));
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
}

/// The median ratio to a call through `address`, as a linked program makes it. The two take turns,
/// so that a busy moment hits both alike.
fn ratio(address: NonNull<c_void>, wrapper: impl Fn(c_uint) -> *const c_char) -> f64 {
    // SAFETY: the function takes any status and returns a static string.
    let direct = |status| unsafe { transmute::<NonNull<c_void>, NameOfStatus>(address)(status) };
    assert_eq!(wrapper(2), direct(2));
    let mut ratios: Vec<_> = (0..201)
        .map(|_| nanoseconds(&wrapper) / nanoseconds(direct))
        .collect();
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

fn main() -> Result<(), rocm_hip_sys::Error> {
    let address = hipblas::load()?.symbol("hipblasStatusToString")?;
    // SAFETY: as above.
    let wrapper = |status| unsafe { hipblasStatusToString(hipblasStatus_t(status)) };
    println!("{}", ratio(address, wrapper));
    Ok(())
}
