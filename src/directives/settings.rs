//! What only a build script reads: Cargo's variables, and a version that the user has set.

use std::path::PathBuf;

use crate::discover::platform::Target;
use crate::discover::{Environment, Version};

impl Environment {
    /// The environment of a build script, which searches on behalf of Cargo's target.
    pub(crate) fn of_build_script() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let (target, host) = (variable("TARGET"), variable("HOST"));
        let mut this = Self::for_target(&target).with_process_variables();
        this.is_cross_build = !this.target.uses_libraries_of(&Target::from_triple(&host));
        // Cargo moves a build script into its package, but the shell's folder is still in PWD.
        this.working_dir = std::env::var_os("PWD").map(PathBuf::from);
        this
    }
}

impl Version {
    /// Reads a variable's value, which may also begin with `v`.
    pub(crate) fn parse_setting(text: &str) -> Option<Self> {
        Self::parse(text.trim_start_matches(['v', 'V']))
    }
}

impl Target {
    /// Whether the libraries of `host` serve this target. Windows' two toolchains share their DLLs.
    fn uses_libraries_of(&self, host: &Self) -> bool {
        self == host || self.is_windows() && host.is_windows() && self.machine == host.machine
    }
}
