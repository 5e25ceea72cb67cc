//! From facts to causes and fixes. Nothing here looks at the machine.

mod device_access;
mod failures;
mod finding;
mod gpus;
mod install_advice;
mod installation;
mod libraries;
mod library_gpus;
mod override_advice;
mod surroundings;
#[cfg(test)]
mod tests;
mod wsl;

use crate::facts::Facts;
use crate::shell::Shell;
use finding::Diagnosis;
pub use finding::Finding;

pub fn diagnose(facts: &Facts) -> Vec<Finding> {
    let shell = Shell::of(facts.is_windows());
    let mut diagnosis = Diagnosis {
        facts,
        shell,
        findings: Vec::new(),
    };
    diagnosis.installation();
    diagnosis.gpus();
    diagnosis.library_trials();
    diagnosis.findings
}
