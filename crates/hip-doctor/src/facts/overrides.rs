//! Which `HSA_OVERRIDE_GFX_VERSION` applies to which GPU.

use super::record::Facts;
use crate::driver::{DriverGpu, System};
use crate::variables::{override_for_node, OVERRIDE};

impl Facts {
    /// Whether the runtime reads `HSA_OVERRIDE_GFX_VERSION_<node>`.
    pub fn can_override_one_gpu(&self) -> bool {
        self.driver.system == System::Linux && self.is_at_least((6, 3))
    }

    /// The name of the variable that overrides `gpu`, if one does.
    pub fn override_of(&self, gpu: &DriverGpu) -> Option<String> {
        let own = self
            .can_override_one_gpu()
            .then(|| override_for_node(gpu.node));
        let mut names = own.into_iter().chain([OVERRIDE.to_owned()]);
        names.find(|name| self.variables.get(name).is_some())
    }

    /// The GPUs that the variable `name` overrides.
    pub fn overridden_by(&self, name: &str) -> Vec<&DriverGpu> {
        let applies = |gpu: &&DriverGpu| self.override_of(gpu).as_deref() == Some(name);
        self.driver.gpus.iter().filter(applies).collect()
    }

    /// Why the override `name` does nothing, as the rest of a sentence that begins with it.
    pub fn why_override_is_idle(&self, name: &str) -> Option<String> {
        if self.is_windows() {
            return Some("has no effect on Windows".into());
        }
        if name == OVERRIDE || self.driver.gpus.is_empty() {
            return None;
        }
        if !self.can_override_one_gpu() {
            return Some("has no effect before HIP 6.3".into());
        }
        self.overridden_by(name).is_empty().then(|| {
            let node = |gpu: &DriverGpu| format!("{} ({})", gpu.node, gpu.arch);
            let nodes: Vec<_> = self.driver.gpus.iter().map(node).collect();
            format!(
                "names no GPU: its number is a node of the driver, and the GPUs' nodes are {}",
                nodes.join(", ")
            )
        })
    }
}
