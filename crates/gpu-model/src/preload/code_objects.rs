//! Hears from the HSA runtime which code objects are loaded, and where.

use super::loaded::hsa;
use crate::checks::allocations::{allocations, Origin};
use crate::checks::code;
use crate::lock;
use crate::settings::SETTINGS;
use std::ffi::{c_char, c_void};
use std::ops::Range;
use std::sync::Mutex;

const SUCCESS: u32 = 0;
const LOADER_EXTENSION: u16 = 0x201;
// What the loader tells of a code object.
const IMAGE_START: u32 = 5;
const IMAGE_BYTES: u32 = 6;
const SHIFT: u32 = 8;
const START: u32 = 9;
const BYTES: u32 = 10;

type Load = unsafe extern "C" fn(u64, u64, u64, *const c_char, *mut u64) -> u32;
type GetTable = unsafe extern "C" fn(u16, u16, usize, *mut LoaderTable) -> u32;

#[derive(Default)]
#[repr(C)]
struct LoaderTable {
    others: [usize; 4],
    get_info: Option<unsafe extern "C" fn(u64, u32, *mut c_void) -> u32>,
}

/// The executables, and the addresses of their code objects.
static LOADED: Mutex<Vec<(u64, Range<u64>)>> = Mutex::new(Vec::new());

/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_executable_load_agent_code_object(
    executable: u64,
    agent: u64,
    reader: u64,
    options: *const c_char,
    result: *mut u64,
) -> u32 {
    let mut loaded = 0;
    // SAFETY: that is the function's type, and the arguments are the caller's.
    unsafe {
        let original = hsa!(hsa_executable_load_agent_code_object: Load);
        let status = original(executable, agent, reader, options, &mut loaded);
        if status == SUCCESS {
            result
                .as_mut()
                .into_iter()
                .for_each(|result| *result = loaded);
            note(executable, loaded);
        }
        status
    }
}

/// # Safety
/// `loaded` is a code object that has just been loaded, so its image is still there.
unsafe fn note(executable: u64, loaded: u64) -> Option<()> {
    let mut table = LoaderTable::default();
    // SAFETY: that is the function's type, and it fills in no more than that size.
    unsafe {
        let get_table = hsa!(hsa_system_get_major_extension_table: GetTable);
        get_table(LOADER_EXTENSION, 1, size_of::<LoaderTable>(), &mut table);
    }
    let get_info = table.get_info?;
    let info = |attribute| {
        let mut value = 0u64;
        // SAFETY: each of the attributes has 64 bits.
        (unsafe { get_info(loaded, attribute, (&raw mut value).cast()) } == SUCCESS)
            .then_some(value)
    };
    let image = info(IMAGE_START).filter(|&start| start != 0)? as *const u8;
    // SAFETY: the caller's promise.
    let image = unsafe { std::slice::from_raw_parts(image, info(IMAGE_BYTES)? as usize) };
    lock(&LOADED).push((executable, info(START)?..info(START)? + info(BYTES)?));
    let variables = code::load(image, info(SHIFT)?);
    for (name, addresses) in variables.into_iter().filter(|_| SETTINGS.checks.any()) {
        allocations().add(addresses, Origin::Variable(name), 0, true);
    }
    Some(())
}

/// # Safety
/// As for the runtime's function.
#[cfg_attr(not(test), no_mangle)]
pub unsafe extern "C" fn hsa_executable_destroy(executable: u64) -> u32 {
    for (_, addresses) in lock(&LOADED).extract_if(.., |(own, _)| *own == executable) {
        code::unload(addresses.clone());
        allocations().forget(addresses);
    }
    // SAFETY: that is the function's type, and the argument is the caller's.
    unsafe { hsa!(hsa_executable_destroy: unsafe extern "C" fn(u64) -> u32)(executable) }
}
