//! Why HIP cannot reach the GPU through its driver.

use super::finding::Diagnosis;
use super::install_advice::WINDOWS_GUIDE;
use super::wsl::WSL_GUIDE;
use crate::driver::{Access, System};

const DOCKER: &str = "docker run --device /dev/kfd --device /dev/dri";
const DRIVER_LOG: &str = "sudo dmesg | grep -iE 'amdgpu|kfd'";
const ASK_SCHEDULER: &str =
    "On a cluster, ask the scheduler for a GPU. Elsewhere, read the driver's log:";

impl Diagnosis<'_> {
    pub(super) fn device_file(&mut self, file: &str, access: &Access) {
        let driver = &self.facts.driver;
        let code = match access {
            Access::Missing => "no_driver",
            _ => "no_permission",
        };
        let message = format!(
            "{file} {}, so HIP cannot reach the GPU.",
            access.predicate()
        );
        let (finding, is_wsl) = (self.found(code, message), driver.system == System::Wsl);
        match access {
            Access::Denied(group) if driver.in_container => finding
                .fix("Start the container with the file's group:")
                .run([format!("{DOCKER} --group-add {group} IMAGE")]),
            _ if driver.in_container && is_wsl => finding.fix(format!(
                "Start the container with --device /dev/dxg and the libraries that {WSL_GUIDE} lists."
            )),
            _ if driver.in_container => finding
                .fix("Start the container with the GPU's devices:")
                .run([format!("{DOCKER} IMAGE")]),
            _ if is_wsl => finding
                .fix("Use WSL 2, install AMD's graphics driver in Windows, and update WSL:")
                .run(["wsl.exe --update"]),
            Access::Denied(_) => finding
                .fix("Join the GPU's groups, then log out and in again:")
                .run([r#"sudo usermod -a -G render,video "$LOGNAME""#]),
            Access::Missing if !driver.has_amd_card => finding.fix(
                "This machine shows no AMD GPU. On a cluster, run this on a GPU node; in a virtual \
                 machine, pass the GPU through.",
            ),
            Access::Missing => finding
                .fix("Load the kernel driver, and read its log:")
                .run(["sudo modprobe amdgpu", DRIVER_LOG]),
            _ => finding.fix(ASK_SCHEDULER).run([DRIVER_LOG]),
        };
    }

    pub(super) fn no_gpu(&mut self) {
        let facts = self.facts;
        if facts.driver.system == System::Wsl {
            return self.no_gpu_on_wsl();
        }
        let finding = self.found("no_gpu", "HIP finds no GPU.");
        match facts.driver.system {
            System::Windows => finding.fix(format!(
                "Install AMD's newest graphics driver, and check that the HIP SDK supports your \
                 GPU: {WINDOWS_GUIDE}"
            )),
            _ if facts.driver.in_container => finding
                .fix("Start the container with both devices:")
                .run([format!("{DOCKER} IMAGE")]),
            _ => finding.fix(ASK_SCHEDULER).run([DRIVER_LOG]),
        };
    }
}
