//! Whether the program's kernels were built for all of this machine's GPUs, and what to do if not.

use std::cell::Cell;
use std::ffi::{c_char, CStr};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::launch;
use crate::interned::intern;
use crate::loader::{self, Address, Wrapped};
use crate::{devices, hipError_t, Device};

/// The architectures of each static library, separated by `;`.
static LIBRARIES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
static IS_JUDGED: AtomicBool = AtomicBool::new(false);
/// An interned text, or null while every GPU is known to have code.
static ADVICE: AtomicPtr<c_char> = AtomicPtr::new(std::ptr::null_mut());
static GET_ERROR_STRING: Wrapped = Wrapped::unset();

thread_local! {
    // For MinGW, clippy does not see the `const`.
    #[allow(clippy::missing_const_for_thread_local)]
    static IS_JUDGING: Cell<bool> = const { Cell::new(false) };
}

fn libraries() -> MutexGuard<'static, Vec<&'static str>> {
    LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn note_library(archs: &'static str) {
    let mut libraries = libraries();
    if !libraries.contains(&archs) {
        libraries.push(archs);
        IS_JUDGED.store(false, Ordering::SeqCst);
        loader::unbind_all();
    }
}

/// Compares the libraries with HIP's GPUs, unless that is done.
pub fn judge() {
    if !IS_JUDGED.load(Ordering::SeqCst) && !IS_JUDGING.with(|is| is.replace(true)) {
        let gpus = devices().unwrap_or_default();
        if let Some(advice) = advice(&libraries(), &gpus) {
            ADVICE.store(intern(&advice).cast_mut(), Ordering::SeqCst);
        }
        IS_JUDGED.store(true, Ordering::SeqCst);
        IS_JUDGING.with(|is| is.set(false));
    }
}

/// What a call to `function` should reach, given its `address` in HIP.
pub fn guard(function: &str, address: Address) -> Address {
    let is_hip_7 = loader::loaded().is_some_and(|hip| hip.installation().version().major() >= 7);
    match function {
        _ if ADVICE.load(Ordering::SeqCst).is_null() => address,
        "hipGetErrorString" => GET_ERROR_STRING.wrap(address, error_string_with_advice as _),
        _ if is_hip_7 => launch::guarded(function, address),
        _ => address,
    }
}

/// Names decide only where HIP is asked and what is advised. Which code fits, such as a generic
/// target's, remains for HIP to say.
fn advice(libraries: &[&str], gpus: &[Device]) -> Option<String> {
    let is_named = |archs: &str, gpu: &Device| {
        (archs.split(';')).any(|arch| arch == gpu.arch() || arch == gpu.target_id())
    };
    let (built_for, other) = gpus.iter().find_map(|gpu| {
        let archs = libraries.iter().find(|archs| !is_named(archs, gpu))?;
        Some((archs, gpu))
    })?;
    let mut all: Vec<&str> = Vec::new();
    for gpu in gpus {
        if !all.contains(&gpu.arch()) {
            all.push(gpu.arch());
        }
    }
    let (index, target, all) = (other.index(), other.target_id(), all.join(";"));
    let mut advice = format!(
        "This program's kernels were built for {built_for}, and GPU {index} is a {target}. \
         Build them with GPU_ARCHS=\"{all}\""
    );
    if gpus.len() > 1 {
        advice += ", or hide that GPU with HIP_VISIBLE_DEVICES. A GPU without code can also keep \
                   HIP from loading it for the others";
    }
    Some(advice)
}

extern "C" fn error_string_with_advice(status: hipError_t) -> *const c_char {
    type Describe = unsafe extern "C" fn(hipError_t) -> *const c_char;
    const FOR_MISSING_CODE: [hipError_t; 3] = [
        crate::hipErrorInvalidDeviceFunction,
        crate::hipErrorNoBinaryForGpu,
        crate::hipErrorInvalidKernelFile,
    ];
    // SAFETY: `guard` hands this out after it has wrapped HIP's function and seen the advice. Both
    // texts are C strings that are never freed.
    unsafe {
        let text = GET_ERROR_STRING.original::<Describe>()(status);
        if text.is_null() || !FOR_MISSING_CODE.contains(&status) {
            return text;
        }
        let [text, advice] = [text, ADVICE.load(Ordering::SeqCst)]
            .map(|text| CStr::from_ptr(text).to_string_lossy());
        intern(&format!("{text}. {advice}"))
    }
}
