//! Which variables a build must watch. Each one that changes rebuilds every dependent of the crate,
//! and `PATH` often differs between an editor and a terminal.

use super::{Environment, Source, Trace, Verdict};

/// How the variables begin that exist to steer ROCm or this crate.
const OWN_VARIABLES: [&str; 4] = ["ROCM_", "HIP_", "CUBECL_HIP_", "DOCS_RS"];

fn is_own(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    OWN_VARIABLES.iter().any(|start| name.starts_with(start))
}

impl Environment {
    /// Of the variables read so far: ROCm's own, and any other without which the search of `trace`
    /// would not have reached its installation.
    #[cfg_attr(not(feature = "build"), allow(dead_code))]
    pub(crate) fn variables_that_mattered(&self, trace: Option<&Trace>) -> Vec<String> {
        let (mut own, general): (Vec<_>, Vec<_>) = self
            .variables_read()
            .into_iter()
            .partition(|name| is_own(name));
        if let Some(trace) = trace {
            own.extend(self.variables_that_led(trace, general));
        }
        own
    }

    fn variables_that_led(&self, trace: &Trace, mut general: Vec<String>) -> Vec<String> {
        let mut candidates = trace.candidates().iter();
        let Some(chosen) =
            candidates.find(|candidate| matches!(candidate.verdict(), Verdict::Chosen))
        else {
            return Vec::new();
        };
        general.retain(|name| match chosen.source() {
            Source::ActiveEnvironment(source) => name == source,
            Source::Hipconfig => name == "PATH",
            // Such as HOME, for a profile or a `~`.
            _ => self
                .text(name)
                .is_some_and(|value| chosen.path().to_string_lossy().contains(&value)),
        });
        if general.is_empty() {
            return general;
        }
        // On Arch, PATH leads to /opt/rocm, which is found without it too.
        let without = general.iter().fold(self.clone(), |environment, name| {
            environment.with_variable(name, "")
        });
        let found_without = without.search().chosen;
        if found_without.is_some_and(|found| Some(found.runtime_library()) == chosen.library()) {
            general.clear();
        }
        general
    }
}
