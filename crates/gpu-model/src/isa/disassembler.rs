//! The disassembler of comgr, AMD's compiler library, which HIP has loaded before any launch.

use crate::device::Architecture;
use crate::lock;
use libloading::os::unix::{Library, RTLD_LAZY};
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, CStr, CString};
use std::sync::{LazyLock, Mutex};

const SONAMES: [&str; 2] = ["libamd_comgr.so.3", "libamd_comgr.so.2"];
const SUCCESS: c_int = 0;

/// An `amd_comgr_disassembly_info_t`.
type Handle = u64;
type Create = unsafe extern "C" fn(
    isa: *const c_char,
    read: unsafe extern "C" fn(u64, *mut u8, u64, &mut Job) -> u64,
    print: unsafe extern "C" fn(*const c_char, &mut Job),
    annotate: extern "C" fn(u64, &mut Job),
    handle: &mut Handle,
) -> c_int;
type Disassemble = unsafe extern "C" fn(Handle, address: u64, *mut Job, bytes: &mut u64) -> c_int;

/// A handle is not safe to use from two threads at once.
static COMGR: LazyLock<Mutex<Comgr>> = LazyLock::new(|| {
    let comgr = SONAMES.into_iter().find_map(Comgr::find);
    Mutex::new(
        comgr.unwrap_or_else(|| stop!("cannot decode a kernel: none of {SONAMES:?} is loaded")),
    )
});

struct Comgr {
    create: Create,
    disassemble: Disassemble,
    handles: BTreeMap<Architecture, Handle>,
    _keeps_it_loaded: Library,
}

impl Comgr {
    fn find(soname: &str) -> Option<Self> {
        // SAFETY: a library that is already loaded runs no constructors, and the types are those
        // of `amd_comgr.h`.
        unsafe {
            let library = Library::open(Some(soname), RTLD_LAZY | libc::RTLD_NOLOAD).ok()?;
            Some(Self {
                create: *library.get(b"amd_comgr_create_disassembly_info").ok()?,
                disassemble: *library.get(b"amd_comgr_disassemble_instruction").ok()?,
                handles: BTreeMap::new(),
                _keeps_it_loaded: library,
            })
        }
    }

    fn handle(&mut self, architecture: Architecture) -> Handle {
        *self.handles.entry(architecture).or_insert_with(|| {
            let isa =
                CString::new(format!("amdgcn-amd-amdhsa--{architecture}")).unwrap_or_default();
            let mut handle = 0;
            // SAFETY: the name is a C string, and the callbacks live forever.
            if unsafe { (self.create)(isa.as_ptr(), read, print, annotate, &mut handle) } != SUCCESS
            {
                stop!("comgr has no disassembler for {architecture}");
            }
            handle
        })
    }
}

/// What the callbacks work on: an instruction that lies at address 0.
struct Job {
    code: [u8; 8],
    text: String,
}

unsafe extern "C" fn read(address: u64, into: *mut u8, wanted: u64, job: &mut Job) -> u64 {
    let code = job.code.get(address as usize..).unwrap_or_default();
    let bytes = code.len().min(wanted as usize);
    // SAFETY: comgr's buffer has room for `wanted` bytes.
    unsafe { into.copy_from_nonoverlapping(code.as_ptr(), bytes) };
    bytes as u64
}

unsafe extern "C" fn print(text: *const c_char, job: &mut Job) {
    // SAFETY: comgr passes a C string.
    job.text = unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .trim()
        .to_owned();
}

/// comgr insists on this callback, which gets a branch's target. The text has the offset.
extern "C" fn annotate(_target: u64, _job: &mut Job) {}

/// The text and the length of the instruction in the low bytes of `encoding`.
pub fn disassemble(architecture: Architecture, encoding: u64) -> (String, u64) {
    let mut comgr = lock(&COMGR);
    let handle = comgr.handle(architecture);
    let mut job = Job {
        code: encoding.to_le_bytes(),
        text: String::new(),
    };
    let mut bytes = 0;
    // SAFETY: the handle is comgr's own, and its callbacks expect a `Job`.
    if unsafe { (comgr.disassemble)(handle, 0, &mut job, &mut bytes) } != SUCCESS {
        stop!("{encoding:#018x} is not an instruction of {architecture}");
    }
    (job.text, bytes)
}
