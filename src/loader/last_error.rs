//! Makes `hipGetLastError` and its relatives report a refused call.
//!
//! The refusal is followed by a harmless call that HIP fails. HIP then keeps or clears that error by
//! its own rules, which differ between releases. If its status is not the refusal's, the functions
//! that read it put the refusal's in its place.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};

use super::runtime::Runtime;
use super::slot::{self, Address, Wrapped};

type Read = unsafe extern "C" fn() -> c_int;

#[derive(Clone, Copy)]
struct Substitution {
    in_hip: c_int,
    refused: c_int,
}

thread_local! {
    // For MinGW, clippy does not see the `const`.
    #[allow(clippy::missing_const_for_thread_local)]
    static PENDING: Cell<Option<Substitution>> = const { Cell::new(None) };
}

/// Until a thread needs a substitution, the functions are HIP's own.
static IS_SUBSTITUTING: AtomicBool = AtomicBool::new(false);

/// Makes `refused` this thread's last error.
pub fn set(runtime: &Runtime, refused: c_int) {
    let Ok(address) = runtime.address("hipCtxGetFlags") else {
        return;
    };
    // SAFETY: the function has had this signature in every HIP. None implements it: each returns
    // `hipErrorNotSupported` and ignores the pointer.
    let in_hip = unsafe {
        transmute::<Address, unsafe extern "C" fn(*mut u32) -> c_int>(address)(std::ptr::null_mut())
    };
    let substitution = (in_hip != refused).then_some(Substitution { in_hip, refused });
    PENDING.with(|pending| pending.set(substitution));
    if substitution.is_some() && !IS_SUBSTITUTING.swap(true, Ordering::SeqCst) {
        slot::unbind_all();
    }
}

/// What a call to `function` should reach, given its `address` in HIP.
pub fn reporting_refusals(function: &str, address: Address) -> Address {
    macro_rules! reader {
        (clears: $clears:literal) => {{
            static ORIGINAL: Wrapped = Wrapped::unset();
            extern "C" fn read() -> c_int {
                // SAFETY: `wrap` below is the only way here, and all three functions have this type.
                substituted(unsafe { ORIGINAL.original::<Read>()() }, $clears)
            }
            ORIGINAL.wrap(address, read as _)
        }};
    }
    match function {
        _ if !IS_SUBSTITUTING.load(Ordering::SeqCst) => address,
        "hipGetLastError" => reader!(clears: true),
        // The second reads another variable of HIP's, and leaves the last error where it is.
        "hipPeekAtLastError" => reader!(clears: false),
        "hipExtGetLastError" => reader!(clears: false),
        _ => address,
    }
}

fn substituted(status: c_int, clears: bool) -> c_int {
    let pending = PENDING.with(if clears { Cell::take } else { Cell::get });
    let fitting = pending.filter(|pending| status != 0 && status == pending.in_hip);
    fitting.map_or(status, |pending| pending.refused)
}
