//! The findings for faults that lie neither in the release nor in a GPU.

use super::finding::Diagnosis;
use crate::facts::Cause;

impl Diagnosis<'_> {
    pub(super) fn cause(&mut self, cause: &Cause) {
        let shell = self.shell;
        match cause {
            Cause::NoComgr(reason) => {
                let message = "HIP cannot load comgr, its compiler library. Without it, HIP \
                               compiles no kernel and may list no GPU.";
                self.found("no_comgr", message).fix(format!("{reason}."));
            }
            Cause::NoTempDir {
                dir,
                exists,
                variable,
                to_unset,
            } => {
                let fault = if *exists {
                    "cannot be written"
                } else {
                    "does not exist"
                };
                let message = format!(
                    "HIP needs a temporary folder to compile kernels, and {} {fault}.",
                    dir.display()
                );
                let advice = format!("Set {variable} to a folder that exists and is writable");
                let end = if to_unset.is_empty() {
                    "."
                } else {
                    ", or go back to the default:"
                };
                self.found("no_temp_dir", message)
                    .fix(advice + end)
                    .run(to_unset.iter().map(|name| shell.unset(name)));
            }
            Cause::NoWorkingDir => {
                let message =
                    "The working folder was deleted, and HIP's compiler cannot work without one.";
                self.found("no_working_dir", message)
                    .fix("Change to a folder that exists:")
                    .run(["cd /"]);
            }
            Cause::Variables(names) => {
                let (names_text, pronoun) = (
                    names.join(" and "),
                    if names.len() == 1 { "it" } else { "them" },
                );
                let message =
                    format!("HIP fails with {names_text} set, and works without {pronoun}.");
                self.found("variable_unusable", message)
                    .fix(format!("Correct {pronoun}, or unset {pronoun}:"))
                    .run(names.iter().map(|name| shell.unset(name)));
            }
        }
    }
}
