//! What the loader asks of the kernels that a build script compiled into this program.

use std::sync::OnceLock;

use super::slot::Address;

/// A program without such kernels never installs these, and pays nothing for them.
pub struct Kernels {
    /// Runs before the loaded runtime is handed to any caller, and must be quick when nothing waits.
    pub register: fn(),
    /// Runs before a function of the runtime is bound or refused. It may call HIP, and after the
    /// program's first call that would replace the last error.
    pub judge: fn(),
    /// What a call to the named function of the runtime should reach, given HIP's address for it.
    pub guard: fn(&str, Address) -> Address,
    /// Runs at exit, just before the runtime's teardown.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub release: fn(),
}

static INSTALLED: OnceLock<&'static Kernels> = OnceLock::new();

impl Kernels {
    pub fn install(&'static self) {
        INSTALLED.get_or_init(|| self);
    }

    pub(super) fn installed() -> Option<&'static Self> {
        INSTALLED.get().copied()
    }
}
