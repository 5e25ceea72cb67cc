//! Moves a command and all of its child processes to another glibc.
//!
//! Debian's newest ROCm needs a newer glibc than most machines have, and a glibc works only under
//! its own dynamic loader, whose path is written into every executable. Named in `LD_AUDIT`, this
//! library starts each process again through `GLIBC_SWITCH_LOADER`, with `GLIBC_SWITCH_PATH` ahead
//! of `LD_LIBRARY_PATH`. It must be named in `LD_PRELOAD` too, so that in the restarted process
//! `/proc/self/exe` still names the program, and the children inherit `LD_AUDIT`.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::ffi::{c_char, c_int, c_uint, c_ulong, CStr, CString, NulError, OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::{env, fs, ptr};

// Declared here, so that rustc alone can build this file.
extern "C" {
    fn _exit(status: c_int) -> !;
    fn execve(
        path: *const c_char,
        arguments: *const *const c_char,
        variables: *const *const c_char,
    ) -> c_int;
    fn getauxval(kind: c_ulong) -> c_ulong;
    fn readlinkat(folder: c_int, path: *const c_char, buffer: *mut c_char, size: usize) -> isize;
    fn strnlen(text: *const c_char, limit: usize) -> usize;
}
const AT_BASE: c_ulong = 7;
const AT_EXECFN: c_ulong = 31;
const AT_FDCWD: c_int = -100;

const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// `LD_AUDIT` is hidden from the second loader under a name of the same length. With it set, glibc
/// reserves too little thread-local storage for programs such as rustc.
const AUDIT: &str = "LD_AUDIT=";
const HIDDEN_AUDIT: &str = "NO_AUDIT=";

/// The loader calls this before it opens the program's libraries, which may already need the other
/// glibc. The result 0 tells it that nothing is to be audited.
#[no_mangle]
extern "C" fn la_version(_version: c_uint) -> c_uint {
    let loader = env::var_os("GLIBC_SWITCH_LOADER");
    if let Some(loader) = loader.filter(|_| !was_started_through_a_loader()) {
        let Err(error) = restart_through(&loader);
        // There is nowhere to report a closed stderr.
        let _ = writeln!(io::stderr(), "cannot start {loader:?}: {error}");
        // SAFETY: `_exit` has no requirements.
        unsafe { _exit(127) };
    }
    0
}

fn restart_through(loader: &OsStr) -> io::Result<std::convert::Infallible> {
    // `--library-path` overrides `LD_LIBRARY_PATH`, which Cargo sets for tests and compilers.
    let mut path = env::var_os("GLIBC_SWITCH_PATH").unwrap_or_default();
    if let Some(inherited) = env::var_os("LD_LIBRARY_PATH").filter(|dirs| !dirs.is_empty()) {
        path.extend([":".into(), inherited]);
    }
    let mut arguments = env::args_os();
    let start = [
        loader.to_owned(),
        "--library-path".into(),
        path,
        "--argv0".into(),
        arguments.next().unwrap_or_default(),
        fs::read_link(OWN_EXECUTABLE)?.into(),
    ];
    let arguments = c_strings(start.into_iter().chain(arguments))?;
    let variables = c_strings(env::vars_os().map(|(mut entry, value)| {
        entry.push("=");
        if entry == AUDIT {
            entry = HIDDEN_AUDIT.into();
        }
        entry.push(value);
        entry
    }))?;
    let [arguments, variables] = [&arguments, &variables].map(|strings| {
        let pointers = strings.iter().map(|string| string.as_ptr());
        Vec::from_iter(pointers.chain([ptr::null()]))
    });
    // `Command::exec` would also reset the handling of SIGPIPE.
    // SAFETY: both lists hold C strings that outlive the call, and end in a null pointer.
    unsafe { execve(arguments[0], arguments.as_ptr(), variables.as_ptr()) };
    Err(io::Error::last_os_error())
}

fn c_strings(words: impl Iterator<Item = OsString>) -> Result<Vec<CString>, NulError> {
    words.map(|word| CString::new(word.into_vec())).collect()
}

#[used]
#[link_section = ".init_array"]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) = restore_audit;

/// Gives `LD_AUDIT` its name back for the child processes. It does so in place, because bash
/// replaces `setenv` with a function that cannot run before `main`.
unsafe extern "C" fn restore_audit(_: c_int, _: *mut *mut c_char, variables: *mut *mut c_char) {
    // SAFETY: glibc passes constructors the environment, a list of C strings that ends in a null
    // pointer. The hidden entry lies in the writable block from `execve`, and no thread runs yet.
    unsafe {
        let entries = (0..).map(|index| *variables.add(index));
        for entry in entries.take_while(|entry| !entry.is_null()) {
            if CStr::from_ptr(entry)
                .to_bytes()
                .starts_with(HIDDEN_AUDIT.as_bytes())
            {
                ptr::copy_nonoverlapping(AUDIT.as_ptr(), entry.cast(), AUDIT.len());
            }
        }
    }
}

/// The kernel maps no interpreter when the loader itself is the executable.
fn was_started_through_a_loader() -> bool {
    // SAFETY: `getauxval` has no requirements.
    unsafe { getauxval(AT_BASE) == 0 }
}

/// Names the program where the kernel would name the loader. Compilers find their files that way,
/// and test programs start themselves again.
#[no_mangle]
unsafe extern "C" fn readlink(path: *const c_char, buffer: *mut c_char, size: usize) -> isize {
    // SAFETY: the caller passes a C string and a buffer of `size` bytes. A loader that was started
    // directly points `AT_EXECFN` at the C string that names its program.
    unsafe {
        let is_own =
            !path.is_null() && CStr::from_ptr(path).to_bytes() == OWN_EXECUTABLE.as_bytes();
        if !is_own || !was_started_through_a_loader() {
            return readlinkat(AT_FDCWD, path, buffer, size);
        }
        let program = getauxval(AT_EXECFN) as *const c_char;
        let length = strnlen(program, size);
        ptr::copy_nonoverlapping(program, buffer, length);
        length as isize
    }
}
