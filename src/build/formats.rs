//! The formats of device code that the installed runtime can load.

use std::process::Command;

use super::clang::Clang;
use super::context::Context;
use super::settings::Build;
use super::target_hip::Hip;
use crate::arch::Arch;
use crate::discover::Version;
use crate::gfx::releases::{self, Release};

/// The oldest HIP that [`Build::load_at_run_time`] promises, and the guess if none is installed.
const PORTABLE: Version = Version::new(6, 0);

const BUNDLE_VERSION: &str = "COMPRESSED_BUNDLE_FORMAT_VERSION";

#[derive(Clone, Copy)]
pub struct Formats {
    /// The oldest runtime that has to load the code.
    oldest: Version,
    warnings_are_errors: bool,
}

impl Formats {
    pub fn of(build: &Build, hip: &Hip, context: &Context) -> Self {
        let promised = build.load_at_run_time.then_some(PORTABLE);
        let versions = hip.versions().chain(context.pinned_hip()).chain(promised);
        let oldest = versions.min_by_key(|version| (version.major(), version.minor()));
        let oldest = oldest.unwrap_or(PORTABLE);
        Self {
            oldest,
            warnings_are_errors: build.flags.iter().any(|flag| flag == "-Werror"),
        }
    }

    fn loads(self, format_since: Release) -> bool {
        releases::of(self.oldest) >= format_since
    }

    /// Whether generic targets may be chosen for a user who did not ask for them.
    pub fn allows_generic_targets(self, clang: Option<&Clang>) -> bool {
        let warns = clang.is_some_and(|clang| clang.major < Some(20));
        self.loads(releases::GENERIC_TARGETS) && !(warns && self.warnings_are_errors)
    }

    /// The code object version, where the compiler's default may be wrong.
    pub fn code_object_version(self, archs: &[Arch]) -> Option<&'static str> {
        if archs.iter().any(Arch::is_generic) {
            Some("6")
        } else if self.oldest.major() < 6 {
            Some("4")
        } else if self.loads(releases::CODE_OBJECT_VERSION_6) {
            None
        } else {
            Some("5")
        }
    }

    /// Whether to compress, which HIP 5 would answer with a crash.
    pub fn compresses(self, build: &Build, hip: &Hip, context: &mut Context) -> bool {
        let can_load = self.loads(releases::COMPRESSED_BUNDLE);
        if build.compress && !can_load {
            context.notes.push(format!(
                "the device code is not compressed, because HIP {} could not load it",
                self.oldest
            ));
        }
        let is_6_4 = hip
            .versions()
            .any(|version| releases::of(version) == (6, 4));
        let has_cache = context.environment.text("AMD_COMGR_CACHE").as_deref() != Some("0");
        if build.compress && is_6_4 && has_cache {
            context.notes.push(
                "Debian's HIP 6.4 takes all compressed device code for the first that it has \
                 cached, and runs that instead. Turn Build::compress off, or set \
                 AMD_COMGR_CACHE=0 wherever the program is built and run."
                    .to_owned(),
            );
        }
        build.compress && can_load
    }

    /// Newer compilers write version 3 of the compressed bundle. HIP 6 reads only version 2, and
    /// HIP 7 reads both, so there the user's own choice stands.
    pub fn set_bundle_version(self, command: &mut Command, context: &Context) {
        let chosen = context.environment.text(BUNDLE_VERSION);
        let version = match chosen {
            Some(chosen) if self.loads(releases::COMPRESSED_BUNDLE_VERSION_3) => chosen,
            None if self.oldest.major() >= 8 => return,
            _ => "2".to_owned(),
        };
        command.env(BUNDLE_VERSION, version);
    }
}

/// The flag that turns compression on or off. Nix's clang compresses unless it is told not to.
pub fn compression_flag(compresses: bool, clang: &Clang) -> Option<&'static str> {
    if compresses {
        Some("--offload-compress")
    } else {
        (clang.major >= Some(18)).then_some("--no-offload-compress")
    }
}
