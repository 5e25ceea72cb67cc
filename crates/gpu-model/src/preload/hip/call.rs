//! A call of one of HIP's functions, on its way there.
//!
//! All their arguments are integers, pointers or small structs of integers, so a call is a row of words.

use crate::checks::host_thread::HostThread;
use crate::checks::operation::{Caller, Stream};
use crate::lock;
use crate::preload::loaded::{self, Symbol, HIP};
use crate::settings::SETTINGS;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::Mutex;

pub type Status = u32;
pub const SUCCESS: Status = 0;
const NOT_SUPPORTED: Status = 801;
const LEGACY_STREAM: usize = 1;
const PER_THREAD_STREAM: usize = 2;

/// The most that any of the functions has.
const WORDS: usize = 14;
const IN_REGISTERS: usize = 6;

const ROCM_LIBRARIES: &str = "rocblas hipblas hipblaslt rocsolver hipsolver rocsparse hipsparse \
    hipsparselt rocfft hipfft rocrand hiprand rocalution hiptensor MIOpen rccl";

thread_local!(static IS_IN_HIP: Cell<bool> = const { Cell::new(false) });

/// Calls one of HIP's own functions with arguments that are a word each.
macro_rules! hip {
    ($name:ident($($argument:expr),*)) => {{
        static SYMBOL: $crate::preload::loaded::Symbol =
            $crate::preload::loaded::Symbol::new($crate::preload::loaded::HIP, concat!(stringify!($name), "\0"));
        $crate::preload::hip::call::invoke(SYMBOL.address(), &[$($argument as usize),*])
    }};
}
pub(super) use hip;

/// # Safety
/// `function` is null, or a C function that takes these words. It ignores those that follow.
pub unsafe fn invoke(function: *mut c_void, words: &[usize]) -> usize {
    type W = usize;
    type Function = unsafe extern "C" fn(W, W, W, W, W, W, W, W, W, W, W, W, W, W) -> W;
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n]: [W; WORDS] =
        std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
    // SAFETY: the caller's promise.
    unsafe {
        let function = std::mem::transmute::<*mut c_void, Option<Function>>(function);
        function.map_or(NOT_SUPPORTED as W, |function| {
            function(a, b, c, d, e, f, g, h, i, j, k, l, m, n)
        })
    }
}

pub struct Export {
    own: Symbol,
    /// A tracer's function, if one is preloaded after this library, or else HIP's.
    next: AtomicPtr<c_void>,
    handler: fn(&mut Call) -> Status,
}

impl Export {
    /// `name` must end in a NUL.
    pub const fn new(name: &'static str, handler: fn(&mut Call) -> Status) -> Self {
        Self {
            own: Symbol::new(HIP, name),
            next: AtomicPtr::new(std::ptr::null_mut()),
            handler,
        }
    }

    fn next(&self) -> *mut c_void {
        let mut next = self.next.load(Relaxed);
        if next.is_null() {
            // SAFETY: the name is a C string.
            next = unsafe { libc::dlsym(libc::RTLD_NEXT, self.own.name.as_ptr()) };
            if next.is_null() {
                next = self.own.address();
            }
            self.next.store(next, Relaxed);
        }
        next
    }
}

/// What the entry code leaves on the stack, with the caller's own words above it.
#[repr(C)]
pub struct Frame {
    registers: [usize; IN_REGISTERS],
    return_address: u64,
    stack: [usize; WORDS - IN_REGISTERS],
}

/// # Safety
/// `frame` is that of a call of `export`'s function.
pub unsafe extern "C" fn dispatch(export: &'static Export, frame: *const Frame) -> Status {
    // SAFETY: the words past the arguments are the caller's stack, and only get copied.
    let frame = unsafe { frame.read_volatile() };
    let word = |index: usize| match index.checked_sub(IN_REGISTERS) {
        Some(index) => frame.stack[index],
        None => frame.registers[index],
    };
    let mut call = Call {
        words: std::array::from_fn(word),
        export,
        return_address: frame.return_address,
    };
    if IS_IN_HIP.replace(true) {
        // It comes from HIP itself, or from a tracer that wants HIP's own function.
        // SAFETY: the words are the caller's.
        return unsafe { invoke(export.own.address(), &call.words) } as Status;
    }
    let status = if SETTINGS.checks.any() {
        (export.handler)(&mut call)
    } else {
        call.forward()
    };
    IS_IN_HIP.set(false);
    status
}

/// Runs the program's own code, which HIP may call back from within one of its functions.
pub fn outside_hip(callback: impl FnOnce()) {
    let was_in_hip = IS_IN_HIP.replace(false);
    callback();
    IS_IN_HIP.set(was_in_hip);
}

pub struct Call {
    pub words: [usize; WORDS],
    export: &'static Export,
    return_address: u64,
}

impl Call {
    pub fn forward(&self) -> Status {
        // SAFETY: the words are the caller's, or a handler's of the same types.
        unsafe { invoke(self.export.next(), &self.words) as Status }
    }

    /// Forwards it, and then calls `after` if it has succeeded.
    pub fn then(&self, after: impl FnOnce()) -> Status {
        let status = self.forward();
        if status == SUCCESS {
            after();
        }
        status
    }

    pub fn caller(&self) -> Caller {
        Caller {
            function: self.export.own.name.to_str().unwrap_or_default(),
            thread: HostThread::current(),
            library: library_at(self.return_address),
        }
    }

    /// The stream that an argument names. With no argument it is the default one.
    pub fn stream(&self, argument: Option<usize>) -> Stream {
        self.stream_of(argument.map_or(0, |index| self.words[index]))
    }

    pub fn stream_of(&self, handle: usize) -> Stream {
        let defaults_to_own = self.export.own.name.to_bytes().ends_with(b"_spt");
        match (handle, defaults_to_own) {
            (0, false) | (LEGACY_STREAM, _) => Stream::Null { device: device() },
            (0 | PER_THREAD_STREAM, _) => Stream::PerThread {
                device: device(),
                thread: std::ptr::from_ref(HostThread::current()).addr(),
            },
            _ => Stream::Created { handle },
        }
    }

    /// The word that an argument points to.
    ///
    /// # Safety
    /// The call has succeeded, and the function puts a pointer or a size there.
    pub unsafe fn result(&self, argument: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { (self.words[argument] as *const usize).read_unaligned() }
    }
}

/// The thread's device. Before HIP 7 every call resets the last error, so never ask after a failure.
pub fn device() -> i32 {
    let mut device = 0i32;
    // SAFETY: the function writes an `int`.
    unsafe { hip!(hipGetDevice(&raw mut device)) };
    device
}

fn library_at(code: u64) -> Option<&'static str> {
    static KNOWN: Mutex<BTreeMap<u64, Option<&'static str>>> = Mutex::new(BTreeMap::new());
    let known = lock(&KNOWN).get(&code).copied();
    known.unwrap_or_else(|| {
        let path = loaded::path_at(code).unwrap_or_default();
        let is_it =
            |name: &&str| loaded::file_name(&path).starts_with(format!("lib{name}.so").as_bytes());
        let library = ROCM_LIBRARIES.split_whitespace().find(is_it);
        lock(&KNOWN).insert(code, library);
        library
    })
}
