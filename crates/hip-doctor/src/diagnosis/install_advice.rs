//! How to install a missing part on this system.

use std::path::Path;

use rocm_hip_sys::gfx::releases::NEW_PACKAGES;

use super::finding::{Diagnosis, Finding};
use crate::driver::System;
use crate::facts::LibraryTrial;
use crate::library_trial::Job;
use crate::search_result::Installation;
use crate::wording::{distinct, listed};

const LINUX_GUIDE: &str = "https://rocm.docs.amd.com/projects/install-on-linux/";
pub const WINDOWS_GUIDE: &str = "https://rocm.docs.amd.com/projects/install-on-windows/";

/// How each distribution installs its own runtime, hiprtc and headers.
const PACKAGES: [(&str, &str); 4] = [
    ("debian", "sudo apt install libamdhip64-dev"),
    ("fedora", "sudo dnf install rocm-hip-devel"),
    ("arch", "sudo pacman -S hip-runtime-amd"),
    ("nixos", "nix-shell -p rocmPackages.clr"),
];

#[derive(Clone, Copy)]
pub enum Part {
    Rocm,
    Headers,
    Hiprtc,
}

impl Diagnosis<'_> {
    /// A finding whose fix is to install `part`.
    pub(super) fn missing(
        &mut self,
        code: &'static str,
        message: String,
        part: Part,
    ) -> &mut Finding {
        let facts = self.facts;
        if self.wheel().is_some() {
            let advice = match part {
                Part::Headers => "Install AMD's wheel `rocm[devel]` in the same Python environment, and run `rocm-sdk init`.",
                _ => "Reinstall AMD's wheel `rocm-sdk-core` in the same Python environment.",
            };
            return self.found(code, message).fix(advice);
        }
        let what = match (part, facts.is_at_least(NEW_PACKAGES)) {
            (Part::Rocm, _) => "ROCm",
            (Part::Headers, false) => "HIP's headers (AMD's package hip-dev)",
            (Part::Headers, true) => "HIP's headers (AMD's package amdrocm-runtime-devel)",
            (Part::Hiprtc, false) => "the package that holds libhiprtc",
            (Part::Hiprtc, true) => "hiprtc (AMD's package amdrocm-runtime)",
        };
        // The distribution's package would not complete an installation from elsewhere.
        let is_systems = |hip: &Installation| hip.prefix == "/usr";
        let may_help = facts.listing.search.installation.iter().all(is_systems)
            && facts.driver.system == System::Linux;
        let is_ours =
            |name: &str| may_help && facts.driver.distributions.iter().any(|id| id == name);
        let finding = self.found(code, message);
        match PACKAGES.into_iter().find(|(name, _)| is_ours(name)) {
            _ if facts.is_windows() => {
                finding.fix(format!("Install AMD's HIP SDK: {WINDOWS_GUIDE}"))
            }
            Some((_, command)) => finding
                .fix(format!(
                    "Install {what} from AMD ({LINUX_GUIDE}), or from your distribution, whose \
                     version may be older:"
                ))
                .run([command]),
            None => finding.fix(format!("Install {what}: {LINUX_GUIDE}")),
        }
    }

    /// A sentence on where the libraries of `jobs` get their kernels for `arch`.
    pub(super) fn how_to_get_kernels(&self, jobs: &[Job], arch: &str) -> String {
        let facts = self.facts;
        let is_devel = self
            .wheel()
            .is_some_and(|wheel| wheel.ends_with("_rocm_sdk_devel"));
        let then = if is_devel {
            ", and run `rocm-sdk init` again"
        } else {
            ""
        };
        match (self.wheel().is_some(), facts.is_at_least(NEW_PACKAGES)) {
            (true, true) => format!("The kernels for {arch} are in AMD's wheel `rocm[device-{arch}]`; install it in the same Python environment{then}."),
            (true, false) => format!("The kernels for {arch} are in `rocm[libraries]` from AMD's index for its family; install that in the same Python environment{then}."),
            (false, true) if !facts.is_windows() => {
                let bundles = jobs.iter().filter_map(|&job| facts.library(job)?.bundle.as_ref());
                let packages = distinct(bundles.map(|bundle| format!("amdrocm-{bundle}")));
                format!("Install AMD's {} for {arch}; ROCm's version and the GPU follow in a package's name.", listed(&packages))
            }
            (false, _) => format!("Install a build for {arch}, if AMD or your distribution has one."),
        }
    }

    /// A sentence for a library that has the GPU, or hides whether it has, and fails.
    pub(super) fn how_to_reinstall(&self, trial: &LibraryTrial) -> String {
        let (facts, title) = (self.facts, trial.job.title());
        let gpu = facts
            .listing
            .gpus
            .iter()
            .find(|gpu| gpu.index == trial.device);
        let arch = gpu.map_or("this GPU", |gpu| &gpu.arch);
        if self.wheel().is_some() || facts.is_at_least(NEW_PACKAGES) {
            format!(
                "Reinstall {title} with its kernels. {}",
                self.how_to_get_kernels(&[trial.job], arch)
            )
        } else {
            format!("Reinstall {title} with its data, from the release of this HIP and in a build for {arch}.")
        }
    }

    fn wheel(&self) -> Option<&Path> {
        let hip = self.facts.listing.search.installation.as_ref()?;
        hip.is_wheel().then(|| Path::new(&hip.prefix))
    }
}
