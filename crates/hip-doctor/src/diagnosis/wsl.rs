//! Why HIP reaches no GPU on WSL 2, which depends on the HSA that lies beneath it.

use rocm_hip_sys::gfx::releases::NEW_PACKAGES;

use super::finding::Diagnosis;
use crate::driver::WslSupport;
use crate::variables::DXG_DETECTION;

pub const WSL_GUIDE: &str = "https://github.com/ROCm/librocdxg";
const DRIVER: &str = "Install AMD's newest graphics driver in Windows, check that it supports your GPU under WSL, and update WSL:";
const UPDATE: &str = "wsl.exe --update";

impl Diagnosis<'_> {
    pub(super) fn no_gpu_on_wsl(&mut self) {
        let (facts, shell) = (self.facts, self.shell);
        let (message, advice, command) = match &facts.listing.wsl_support {
            Some(WslSupport::Lacking { file }) => (
                format!("Its HSA, {file}, was built for Linux's own driver, and cannot reach a GPU through WSL 2."),
                format!(
                    "Use ROCm 7.2.1 or later with librocdxg: {WSL_GUIDE}\nOr replace that file with AMD's \
                     build for WSL, from the package hsa-runtime-rocr4wsl-amdgpu:"
                ),
                Some("amdgpu-install --usecase=wsl,rocm --no-dkms".into()),
            ),
            Some(WslSupport::Bridge { is_installed }) => {
                let value = facts.variables.get(DXG_DETECTION);
                let is_detecting = value.map_or(facts.is_at_least((7, 13)), |value| {
                    value == "1" || value != "0" && facts.is_at_least((7, 13))
                });
                let switch_on = (!is_detecting).then(|| shell.set(DXG_DETECTION, "1"));
                let way = "On WSL 2 it reaches one through librocdxg";
                match (is_installed, switch_on) {
                    (false, command) => {
                        let then = if command.is_some() { "\nOnly then, turn it on:" } else { "" };
                        let advice = self.bridge_advice() + then;
                        (format!("{way}, which is missing or does not load."), advice, command)
                    }
                    (true, None) => (format!("{way}, which is in use."), DRIVER.into(), Some(UPDATE.into())),
                    (true, command) => (format!("{way}, which is turned off."), "Turn it on:".into(), command),
                }
            }
            Some(WslSupport::BuiltIn) | None => (
                "WSL 2 has /dev/dxg in place of /dev/kfd, which is normal.".into(),
                DRIVER.into(),
                Some(UPDATE.into()),
            ),
        };
        self.found("no_gpu", format!("HIP finds no GPU. {message}"))
            .fix(advice)
            .run(command);
    }

    pub(super) fn bridge_advice(&self) -> String {
        let package = match &self.facts.listing.search.installation {
            Some(_) if self.facts.is_at_least(NEW_PACKAGES) => "amdrocm-wsl",
            Some(_) => "rocdxg-roct",
            None => "rocdxg-roct, or amdrocm-wsl from ROCm 7.13",
        };
        format!("Install a current librocdxg (AMD's package {package}): {WSL_GUIDE}")
    }
}
