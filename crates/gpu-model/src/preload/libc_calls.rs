//! The libc functions that take a path, and `ioctl`.
//!
//! Stable Rust cannot define a variadic function. On x86-64 an optional integer argument arrives
//! in the same register as a fixed one, so `open` and `ioctl` declare theirs as fixed.

use super::paths::Target;
use crate::driver::{self, Errno};
use libc::{c_char, c_int, c_uint, c_ulong, c_void, mode_t};

/// The C convention: the value, or -1 with `errno` set.
fn c_result(result: Result<c_int, Errno>) -> c_int {
    result.unwrap_or_else(|Errno(code)| {
        // SAFETY: the location is this thread's `errno`, which lives as long as the thread.
        unsafe { *libc::__errno_location() = code };
        -1
    })
}

// Each of the next four gives a call's result, or `None` to pass the call on to libc.

fn open_device(target: &Target) -> Option<c_int> {
    let descriptor = match *target {
        Target::Kfd if target.is_denied() => Err(Errno(libc::EACCES)),
        Target::Kfd => driver::file::open(None),
        Target::RenderNode(device) => driver::file::open(Some(device)),
        Target::Copy(_) | Target::Unrelated => return None,
    };
    Some(c_result(descriptor))
}

fn deny_stream(target: &Target) -> Option<*mut c_void> {
    target.is_denied().then(|| {
        c_result(Err(Errno(libc::EACCES)));
        std::ptr::null_mut()
    })
}

fn deny_access(target: &Target, mode: c_int) -> Option<c_int> {
    (mode != libc::F_OK && target.is_denied()).then(|| c_result(Err(Errno(libc::EACCES))))
}

fn pass_on<T>(_: &Target) -> Option<T> {
    None
}

/// Defines functions that share a signature. The arguments before and after the path are in
/// brackets; after `=>` comes the function that may answer in libc's place.
macro_rules! interpose {
    ($($($name:ident)|+ : $before:tt path $after:tt -> $result:ty => $answer:ident $extra:tt;)*) => {
        $($(interpose!(@one $name $before $after $result, $answer $extra);)+)*
    };
    (@one $name:ident [$($before:ident: $before_type:ty),*] [$($after:ident: $after_type:ty),*]
        $result:ty, $answer:ident($($extra:ident),*)) => {
        #[doc = concat!("libc's `", stringify!($name), "`, with the model's files added.")]
        ///
        /// # Safety
        /// As for libc's function.
        #[cfg_attr(not(test), no_mangle)]
        pub unsafe extern "C" fn $name(
            $($before: $before_type,)* path: *const c_char $(, $after: $after_type)*
        ) -> $result {
            // SAFETY: libc's function has this signature and wants a C string as the path. It gets
            // the caller's arguments, with at most the path replaced by one that outlives the call.
            unsafe {
                let target = Target::of(path);
                $answer(&target $(, $extra)*).unwrap_or_else(|| {
                    let next = next!($name: unsafe extern "C" fn($($before_type,)* *const c_char $(, $after_type)*) -> $result);
                    next($($before,)* target.substitute(path) $(, $after)*)
                })
            }
        }
    };
}

interpose! {
    open | open64: [] path [flags: c_int, mode: mode_t] -> c_int => open_device();
    __open_2 | __open64_2: [] path [flags: c_int] -> c_int => open_device();
    openat | openat64: [folder: c_int] path [flags: c_int, mode: mode_t] -> c_int => open_device();
    __openat_2 | __openat64_2: [folder: c_int] path [flags: c_int] -> c_int => open_device();
    fopen | fopen64: [] path [mode: *const c_char] -> *mut c_void => deny_stream();
    access | eaccess | euidaccess: [] path [mode: c_int] -> c_int => deny_access(mode);
    faccessat: [folder: c_int] path [mode: c_int, flags: c_int] -> c_int => deny_access(mode);
    opendir: [] path [] -> *mut c_void => pass_on();
    realpath: [] path [resolved: *mut c_char] -> *mut c_char => pass_on();
    stat | stat64 | lstat | lstat64: [] path [status: *mut c_void] -> c_int => pass_on();
    fstatat | fstatat64: [folder: c_int] path [status: *mut c_void, flags: c_int] -> c_int => pass_on();
    statx: [folder: c_int] path [flags: c_int, mask: c_uint, status: *mut c_void] -> c_int => pass_on();
}

/// libc's `ioctl`, with requests to `/dev/kfd` answered by the model.
///
/// # Safety
/// As for libc's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn ioctl(
    descriptor: c_int,
    request: c_ulong,
    argument: *mut c_void,
) -> c_int {
    // The kernel, too, reads only the low half.
    let decoded = driver::Request(request as u32);
    if decoded.is_for_kfd() && driver::file::is_device_file(descriptor) {
        // SAFETY: the caller passes the argument that the request calls for.
        return c_result(unsafe { driver::ioctl(decoded, argument) }.map(|()| 0));
    }
    // SAFETY: this is the type of `ioctl`, and the arguments are the caller's.
    unsafe {
        next!(ioctl: unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int)(
            descriptor, request, argument,
        )
    }
}
