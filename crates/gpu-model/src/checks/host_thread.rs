//! The program's thread behind a call. Under `cargo test` its name is the test's.

use std::backtrace::Backtrace;
use std::cell::OnceCell;
use std::ffi::CStr;

/// Linux cuts a thread's name off here.
const NAME_BYTES: usize = 15;

pub struct HostThread {
    name: String,
    /// If the name may be cut off: the stack of its first call, on which a test's function is.
    stack: Option<Backtrace>,
}

impl HostThread {
    /// It outlives the thread, as the work that the thread started may.
    pub fn current() -> &'static Self {
        thread_local!(static CURRENT: OnceCell<&'static HostThread> = const { OnceCell::new() });
        CURRENT.with(|current| *current.get_or_init(|| Box::leak(Box::new(Self::new()))))
    }

    fn new() -> Self {
        // SAFETY: it has no arguments.
        if unsafe { libc::gettid() } as u32 == std::process::id() {
            let (name, stack) = ("main".to_owned(), None);
            return Self { name, stack };
        }
        let mut buffer = [0u8; NAME_BYTES + 1];
        // SAFETY: the request writes at most that many bytes.
        unsafe { libc::prctl(libc::PR_GET_NAME, buffer.as_mut_ptr()) };
        let name = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
        Self {
            stack: (name.count_bytes() == NAME_BYTES).then(Backtrace::force_capture),
            name: name.to_string_lossy().into_owned(),
        }
    }

    pub fn name(&self) -> String {
        match &self.stack {
            Some(stack) => complete(&self.name, &stack.to_string()),
            None => self.name.clone(),
        }
    }
}

/// The path, within its crate, of the outermost function in `stack` that begins with `start`.
fn complete(start: &str, stack: &str) -> String {
    let path = |line: &str| {
        let (_, path) = line.split_once(": ")?.1.split_once("::")?;
        let path = path.split("::{").next()?;
        path.starts_with(start).then(|| path.to_owned())
    };
    let found = stack.lines().rev().find_map(path);
    found.unwrap_or_else(|| format!("{start}…"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_given_in_full() {
        let stack = "   0: app::tests::kernels::launch\n             at ./src/lib.rs:7:5\n   \
            1: app::tests::kernels::scale::{{closure}}\n   2: std::thread::start";
        assert_eq!(complete("tests::kernels:", stack), "tests::kernels::scale");
        assert_eq!(complete("worker number 1", ""), "worker number 1…");
    }
}
