//! Runs a closure in a copy of this process, to see whether it returns.

use std::ffi::{c_char, c_int, c_uint, c_ulong, CStr, CString};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::io::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::ptr;
use std::time::Duration;

/// Far more than a small kernel takes. The copy hangs if it needs a lock that another thread held.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// The copy's last words. Its exit status would not do, because the program may reap children itself.
const RETURNED: &[u8] = b"\0returned\0";

const SIGILL: c_int = 4;
const SIGABRT: c_int = 6;
const SIGKILL: c_int = 9;
const SIGSEGV: c_int = 11;
const SIG_DFL: usize = 0;
const PR_SET_DUMPABLE: c_int = 4;

extern "C" {
    fn _exit(status: c_int) -> !;
    fn alarm(seconds: c_uint) -> c_uint;
    fn atexit(handler: extern "C" fn()) -> c_int;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn fork() -> c_int;
    fn kill(process: c_int, signal: c_int) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn setenv(name: *const c_char, value: *const c_char, overwrite: c_int) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
}

/// What `work` printed, if it ended its process. `None` if it returned, or if that cannot be told.
/// Its temporary files go to `temporary_dir`.
///
/// If `work` may call `exit`, which runs the calling thread's destructors, use a thread of this crate's own.
pub fn output_if_fatal(temporary_dir: &Path, work: impl FnOnce()) -> Option<String> {
    let temporary_dir = CString::new(temporary_dir.as_os_str().as_bytes()).ok()?;
    let (mut ours, theirs) = UnixStream::pair().ok()?;
    ours.set_read_timeout(Some(TIME_LIMIT)).ok()?;
    // SAFETY: the copy never returns to the program's code. It uses the allocator, which the C
    // library keeps usable across a fork, and libraries that have not touched a GPU.
    let child = match unsafe { fork() } {
        -1 => return None,
        0 => be_the_copy(theirs, &temporary_dir, work),
        child => child,
    };
    drop(theirs);

    let mut output = Vec::new();
    let has_ended = ours.read_to_end(&mut output).is_ok();
    // SAFETY: both take numbers only, and a null status is allowed. The copy has not been waited
    // for, so the number is still its own.
    unsafe {
        if !has_ended {
            kill(child, SIGKILL);
        }
        while waitpid(child, ptr::null_mut(), 0) == -1
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
    (has_ended && !output.ends_with(RETURNED))
        .then(|| String::from_utf8_lossy(&output).into_owned())
}

fn be_the_copy(mut parent: UnixStream, temporary_dir: &CStr, work: impl FnOnce()) -> ! {
    extern "C" fn leave() {
        // SAFETY: it takes a number, and ends only this copy.
        unsafe { _exit(0) }
    }

    // SAFETY: all take numbers, C strings or a function of the right type, and change only this
    // copy, which has one thread.
    unsafe {
        // `env::set_var` would wait for a lock that another thread may have held at the fork.
        setenv(b"TMPDIR\0".as_ptr().cast(), temporary_dir.as_ptr(), 1);
        dup2(parent.as_raw_fd(), 1);
        dup2(parent.as_raw_fd(), 2);
        // The last handler runs first, so none of the program's runs and no buffer is written twice.
        atexit(leave);
        // A crash is expected here: it must leave no core file, and reach no crash reporter.
        prctl(PR_SET_DUMPABLE, 0 as c_ulong);
        for crash in [SIGILL, SIGABRT, SIGSEGV] {
            signal(crash, SIG_DFL);
        }
        // In case it hangs and the parent is killed meanwhile.
        alarm(3 * TIME_LIMIT.as_secs() as c_uint);
    }
    work();
    let _ = parent.write_all(RETURNED);
    // SAFETY: as in `leave`.
    unsafe { _exit(0) }
}
