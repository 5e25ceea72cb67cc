//! Which variables a build must watch. Each one that changes rebuilds every dependent of the crate,
//! and `PATH` often differs between an editor and a terminal.

use crate::discover::{Environment, Source, Trace, Verdict};

/// Variables that are set for other purposes, and that a search may read.
fn is_general(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    !(name.starts_with("ROCM_") || name.contains("HIP_") || name == "DOCS_RS")
}

/// Of the variables read so far: those that steer ROCm or this build, and any other without which
/// the search of `trace` would not have reached its installation.
pub fn variables_that_mattered(environment: &Environment, trace: Option<&Trace>) -> Vec<String> {
    let read = environment.variables_read().clone();
    let (general, mut own): (Vec<_>, Vec<_>) = read.into_iter().partition(|name| is_general(name));
    if let Some(trace) = trace {
        own.extend(variables_that_led(environment, trace, general));
    }
    own
}

fn variables_that_led(
    environment: &Environment,
    trace: &Trace,
    mut general: Vec<String>,
) -> Vec<String> {
    let mut candidates = trace.candidates().iter();
    let Some(chosen) = candidates.find(|candidate| matches!(candidate.verdict(), Verdict::Chosen))
    else {
        return Vec::new();
    };
    general.retain(|name| match chosen.source() {
        Source::ActiveEnvironment(source) => name == source,
        Source::Hipconfig => name == "PATH",
        // Such as HOME, for a profile or a `~`.
        _ => environment
            .text(name)
            .is_some_and(|value| chosen.path().to_string_lossy().contains(&value)),
    });
    if general.is_empty() {
        return general;
    }
    // On Arch, PATH leads to /opt/rocm, which is found without it too.
    let without = general
        .iter()
        .fold(environment.clone(), |environment, name| {
            environment.with_variable(name, "")
        });
    let found_without = without.search();
    if found_without
        .installation()
        .is_ok_and(|found| Some(found.runtime_library()) == chosen.library())
    {
        general.clear();
    }
    general
}
