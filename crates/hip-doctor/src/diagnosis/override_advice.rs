//! When `HSA_OVERRIDE_GFX_VERSION` does harm, and when it would help.

use rocm_hip_sys::gfx;

use super::finding::Diagnosis;
use crate::driver::DriverGpu;
use crate::gpu;
use crate::variables::{override_for_node, OVERRIDE};

/// What to say about an override that could make a GPU work, and the commands that set it.
pub struct Suggestion {
    pub advice: String,
    pub commands: Vec<String>,
}

impl Diagnosis<'_> {
    /// Returns whether an override explains why a GPU is missing or fails.
    pub(super) fn wrong_overrides(&mut self) -> bool {
        let facts = self.facts;
        let all_work = facts.is_ready() && facts.trials.iter().all(Option::is_none);
        let mut is_any_harmful = false;
        for name in facts.variables.overrides().filter(|_| !facts.is_windows()) {
            if let Some(reason) = facts.why_override_is_idle(name) {
                let command = self.shell.unset(name);
                self.found("override_wrong", format!("{name} {reason}."))
                    .fix("Remove it:")
                    .run([command])
                    .note_if(all_work);
            } else {
                is_any_harmful |= self.harmful_override(name, all_work);
            }
        }
        is_any_harmful && !all_work
    }

    fn harmful_override(&mut self, name: &str, all_work: bool) -> bool {
        let (facts, shell) = (self.facts, self.shell);
        let value = facts.variables.get(name).unwrap_or_default();
        let Some(processor) = gfx::name_of_override(value) else {
            if !facts.is_ready() {
                let message = format!(
                    "{name} is {value:?}, but must be the three numbers of a GPU, such as 10.3.0."
                );
                self.found("override_wrong", message)
                    .fix("Remove it:")
                    .run([shell.unset(name)]);
            }
            return !facts.is_ready();
        };

        let (mut fitting, misfits): (Vec<_>, Vec<_>) = (facts.overridden_by(name).into_iter())
            .partition(|gpu| gpu::can_run_as(&gpu.arch, &processor));
        let others = facts.driver.gpus.len() - misfits.len();
        let are_misfits_hidden =
            facts.hidden_count() > 0 && (1..=others).contains(&facts.listing.gpus.len());
        let Some(misfit) = misfits.first().filter(|_| !are_misfits_hidden) else {
            return false;
        };
        let message = format!(
            "{name}={value} makes HIP treat a {} as a {processor}, whose code it may not run.",
            misfit.arch
        );
        fitting.retain(|gpu| gpu.arch != processor && facts.can_override_one_gpu());
        let advice = if fitting.is_empty() {
            "Remove it:"
        } else {
            "Set it only for the GPU that needs it:"
        };
        self.found("override_wrong", message)
            .fix(advice)
            .run([shell.unset(name)])
            .run(
                fitting
                    .iter()
                    .map(|gpu| shell.set(&override_for_node(gpu.node), value)),
            )
            .note_if(all_work);
        true
    }

    /// The override that is sound for the GPUs of `arch`, unless they have one already.
    pub(super) fn suggested_override(&self, arch: &str) -> Option<Suggestion> {
        let facts = self.facts;
        let (value, processor) = gfx::override_for(arch)?;
        let (own, others): (Vec<&DriverGpu>, Vec<_>) =
            facts.driver.gpus.iter().partition(|gpu| gpu.arch == arch);
        let is_overridden = facts.variables.get(OVERRIDE).is_some()
            || own.iter().any(|gpu| facts.override_of(gpu).is_some());
        if facts.is_windows() || is_overridden {
            return None;
        }
        let mut advice = format!(
            "Or make HIP treat it as a {processor}, which has the same instruction set. AMD does not support that."
        );
        let mut names = vec![OVERRIDE.to_owned()];
        if !others.is_empty() && !own.is_empty() && facts.can_override_one_gpu() {
            names = own.iter().map(|gpu| override_for_node(gpu.node)).collect();
        } else if others
            .iter()
            .any(|gpu| !gpu::can_run_as(&gpu.arch, &processor))
        {
            advice += " Before HIP 6.3 the variable applies to every GPU, so hide the others with ROCR_VISIBLE_DEVICES.";
        }
        let commands = names
            .iter()
            .map(|name| self.shell.set(name, value))
            .collect();
        Some(Suggestion { advice, commands })
    }
}
