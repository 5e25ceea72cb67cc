//! How to install a missing part on this system.

use super::finding::{Diagnosis, Finding};
use crate::driver::System;
use crate::search_result::Installation;

const LINUX_GUIDE: &str = "https://rocm.docs.amd.com/projects/install-on-linux/";
pub const WINDOWS_GUIDE: &str = "https://rocm.docs.amd.com/projects/install-on-windows/";

/// How each distribution installs its own runtime, hiprtc and headers.
const PACKAGES: [(&str, &str); 4] = [
    ("debian", "sudo apt install libamdhip64-dev"),
    ("fedora", "sudo dnf install rocm-hip-devel"),
    ("arch", "sudo pacman -S hip-runtime-amd"),
    ("nixos", "nix-shell -p rocmPackages.clr"),
];

impl Diagnosis<'_> {
    /// A finding whose fix is to install `what`.
    pub(super) fn missing(
        &mut self,
        code: &'static str,
        message: String,
        what: &str,
    ) -> &mut Finding {
        let facts = self.facts;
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
}
