//! The libraries of this process, as Linux's loader lists them.

use std::ffi::{c_char, c_int, c_void, CStr};
use std::path::PathBuf;

use crate::os_bytes;

/// `struct dl_phdr_info`.
#[repr(C)]
pub struct Object {
    pub base: usize,
    name: *const c_char,
    pub program_headers: *const c_void,
    pub program_header_count: u16,
    load_counts: [u64; 2],
    thread_storage_id: usize,
    /// The calling thread's copy of the object's thread-local variables, or null if it has none yet.
    pub thread_storage: *mut u8,
}

impl Object {
    pub fn path(&self) -> PathBuf {
        if self.name.is_null() {
            return PathBuf::new();
        }
        // SAFETY: the loader's name is a C string that lasts as long as the `Object`.
        os_bytes::to_path(unsafe { CStr::from_ptr(self.name) }.to_bytes())
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&Object);

pub fn for_each_object(mut visitor: Visitor) {
    #[allow(improper_ctypes)] // C only hands `visitor` back.
    extern "C" {
        fn dl_iterate_phdr(
            visit: extern "C" fn(&Object, usize, &mut Visitor) -> c_int,
            visitor: &mut Visitor,
        ) -> c_int;
    }
    extern "C" fn visit(object: &Object, _size: usize, visitor: &mut Visitor) -> c_int {
        visitor(object);
        0
    }
    // SAFETY: `visit` has the callback's signature, and gets `visitor` back only during the call.
    // glibc and musl both pass the complete struct.
    unsafe { dl_iterate_phdr(visit, &mut visitor) };
}
