//! A finding, and the list that the rules add to.

use crate::facts::Facts;
use crate::shell::Shell;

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
    pub(super) fn fix(&mut self, advice: impl Into<String>) -> &mut Self {
        self.advice = advice.into();
        self
    }

    pub(super) fn run(
        &mut self,
        commands: impl IntoIterator<Item = impl Into<String>>,
    ) -> &mut Self {
        self.commands.extend(commands.into_iter().map(Into::into));
        self
    }

    pub(super) fn note_if(&mut self, is_note: bool) -> &mut Self {
        self.is_note = is_note;
        self
    }
}

pub(super) struct Diagnosis<'a> {
    pub(super) facts: &'a Facts,
    pub(super) shell: Shell,
    pub(super) findings: Vec<Finding>,
}

impl Diagnosis<'_> {
    pub(super) fn found(&mut self, code: &'static str, message: impl Into<String>) -> &mut Finding {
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
