//! Keeps HIP 6.3 and 6.4 from crashing at exit when a thread other than the main one loaded them.
//!
//! They take the thread that loads them for the main thread. Any other thread's state is freed by a
//! thread-local destructor, which leaves the pointer to it behind; when the real main thread exits,
//! the runtime's teardown frees it again. Linked programs never meet this, so it is ours to prevent.

use std::ffi::c_int;
use std::{ptr, slice};

use super::objects::{for_each_object, Object};
use crate::discover::{Installation, Source};
use crate::files;

extern "C" {
    fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Call it on the thread that has just loaded `installation`.
pub fn install_if_needed(installation: &Installation) {
    // HIP 6.1 and 7.2 do not have the fault. 6.2, 7.0 and 7.1 could not be tried.
    let version = installation.version();
    let may_have_fault = version.is_at_least(6, 2) && !version.is_at_least(7, 2);
    if may_have_fault && *installation.source() != Source::InProcess && !is_main_thread() {
        // SAFETY: the handler takes nothing. It runs after the exiting thread's destructors, and,
        // being registered later, before the runtime's teardown.
        unsafe { atexit(forget_exiting_thread) };
    }
}

/// The link leads to `PROCESS/task/THREAD`, and the main thread has the process's number.
fn is_main_thread() -> bool {
    let thread = std::fs::read_link("/proc/thread-self").unwrap_or_default();
    files::name(&thread) == std::process::id().to_string()
}

/// Makes this thread look to the runtime like one that never called it.
extern "C" fn forget_exiting_thread() {
    for_each_object(&mut |object| {
        if !object.thread_storage.is_null()
            && files::name(&object.path()).starts_with("libamdhip64")
        {
            reset_thread_storage(object);
        }
    });
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    memory_size: usize,
    alignment: usize,
}

fn reset_thread_storage(object: &Object) {
    const THREAD_STORAGE: u32 = 7;
    let (start, count) = (
        object.program_headers.cast::<Segment>(),
        object.program_header_count.into(),
    );
    // SAFETY: the loader keeps that many program headers there.
    let segments = unsafe { slice::from_raw_parts(start, count) };
    if let Some(template) = segments.iter().find(|it| it.kind == THREAD_STORAGE) {
        let initial_values = (object.base + template.address) as *const u8;
        // SAFETY: this is how the loader itself prepares the storage, which has `memory_size` bytes
        // and belongs to this thread alone. The objects in it have been destroyed already.
        unsafe {
            ptr::write_bytes(object.thread_storage, 0, template.memory_size);
            ptr::copy_nonoverlapping(initial_values, object.thread_storage, template.file_size);
        }
    }
}
