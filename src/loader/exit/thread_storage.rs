//! Keeps HIP 6.3 and 6.4 from crashing when a thread other than the one that loaded them exits.
//!
//! They take the thread that loads them for the main thread. Any other thread's state is freed by a
//! thread-local destructor, which leaves the pointer to it behind, and the runtime's teardown then
//! frees it again.

use std::{ptr, slice};

use crate::discover::layout::is_runtime_name;
use crate::discover::Version;
use crate::files;
use crate::process::objects::{for_each_object, Object};

/// The crash was seen on both. AMD's source of 6.2 lacks the fault, and 7.2 does not show it.
pub fn dangles_in(version: Version) -> bool {
    let has_these_segments = cfg!(target_pointer_width = "64");
    has_these_segments && matches!((version.major(), version.minor()), (6, Some(3 | 4)))
}

/// Makes this thread, whose thread-local destructors have run, look to the runtime like one that
/// never called it.
pub fn forget_exiting_thread() {
    for_each_object(&mut |object| {
        if !object.thread_storage.is_null() && is_runtime_name(&files::name(&object.path())) {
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
    if let Some(template) = segments
        .iter()
        .find(|segment| segment.kind == THREAD_STORAGE)
    {
        let initial_values = (object.base + template.address) as *const u8;
        // SAFETY: this is how the loader itself prepares the storage, which has `memory_size` bytes
        // and belongs to this thread alone. The objects in it have been destroyed already.
        unsafe {
            ptr::write_bytes(object.thread_storage, 0, template.memory_size);
            ptr::copy_nonoverlapping(initial_values, object.thread_storage, template.file_size);
        }
    }
}
