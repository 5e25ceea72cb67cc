//! From facts to causes and fixes. Nothing here looks at the machine.

mod cause;
mod driver;
mod failures;
mod gpus;
mod installation;
mod overrides;
#[cfg(test)]
mod tests;

use crate::facts::Facts;
use crate::shell::Shell;

const LINUX_GUIDE: &str = "https://rocm.docs.amd.com/projects/install-on-linux/";
const WINDOWS_GUIDE: &str = "https://rocm.docs.amd.com/projects/install-on-windows/";

pub struct Finding {
    /// Kept for good: docs/hip-doctor.md lists them.
    pub code: &'static str,
    /// A note may well be what the user wants.
    pub is_note: bool,
    pub message: String,
    pub advice: String,
    pub commands: Vec<String>,
}

impl Finding {
    fn fix(&mut self, advice: impl Into<String>) -> &mut Self {
        self.advice = advice.into();
        self
    }

    fn run(&mut self, commands: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.commands.extend(commands.into_iter().map(Into::into));
        self
    }

    fn note_if(&mut self, is_note: bool) -> &mut Self {
        self.is_note = is_note;
        self
    }
}

struct Diagnosis<'a> {
    facts: &'a Facts,
    shell: Shell,
    findings: Vec<Finding>,
}

impl Diagnosis<'_> {
    fn found(&mut self, code: &'static str, message: impl Into<String>) -> &mut Finding {
        let index = self.findings.len();
        self.findings.push(Finding {
            code,
            is_note: false,
            message: message.into(),
            advice: String::new(),
            commands: Vec::new(),
        });
        &mut self.findings[index]
    }
}

pub fn diagnose(facts: &Facts) -> Vec<Finding> {
    let shell = Shell::of(facts.is_windows());
    let mut diagnosis = Diagnosis {
        facts,
        shell,
        findings: Vec::new(),
    };
    diagnosis.installation();
    diagnosis.gpus();
    diagnosis.findings
}
