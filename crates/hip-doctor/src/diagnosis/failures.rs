//! A runtime that was found but does not start, and a hiprtc that does not compile.

use rocm_hip_sys::gfx;

use super::finding::Diagnosis;
use super::install_advice::Part;
use crate::driver::WslSupport;
use crate::probe::{Ending, Failure, Step};
use crate::search_result::{Installation, Verdict};

impl Diagnosis<'_> {
    pub(super) fn failures(&mut self, hip: &Installation) {
        let facts = self.facts;
        if let Some(failure) = facts.failures().find(|failure| failure.step == Step::Load) {
            self.start_failed(hip, failure);
        }
        let is_hiprtc =
            |failure: &&Failure| failure.step == Step::Compile && !facts.blames_gpu(failure);
        if let Some(failure) = facts.failures().find(is_hiprtc) {
            self.hiprtc_failed(hip, failure);
        }
    }

    fn start_failed(&mut self, hip: &Installation, failure: &Failure) {
        if failure.ending == Ending::NotStarted {
            self.found(
                "probe_failed",
                format!(
                    "hip-doctor cannot start itself to try HIP: {}.",
                    failure.detail
                ),
            )
            .fix(
                "Run it again by its full path. Its file must still exist, and no sandbox or \
                 process limit may forbid starting programs.",
            );
            return;
        }
        let gpus = &self.facts.driver.gpus;
        let message = format!("Starting HIP {} {}", hip.version, failure.predicate());
        if let Some(WslSupport::Bridge { .. }) = self.facts.listing.wsl_support {
            let hint = format!(
                "On WSL 2, an old librocdxg or Windows driver can cause this. {}\n",
                self.bridge_advice()
            );
            return self.another_release("runtime_failed", message, failure, &hint);
        }
        let hint = if gpus.len() > 1 && gpus.iter().any(|gpu| gfx::is_integrated(&gpu.arch)) {
            "An integrated GPU can cause this; AMD advises turning it off in the firmware. "
        } else {
            ""
        };
        self.another_release("runtime_failed", message, failure, hint);
    }

    fn hiprtc_failed(&mut self, hip: &Installation, failure: &Failure) {
        if failure.ending == Ending::NoHiprtc && hip.hiprtc.is_none() {
            let message = format!(
                "HIP {} has no hiprtc here. Programs can load code objects, but not compile \
                 kernels.",
                hip.version
            );
            self.missing("no_hiprtc", message, Part::Hiprtc);
            return;
        }
        let message = format!("The hiprtc of HIP {} {}", hip.version, failure.predicate());
        let hint = "hiprtc needs the comgr and device libraries of its own release. ";
        self.another_release("hiprtc_failed", message, failure, hint);
    }

    fn another_release(
        &mut self,
        code: &'static str,
        message: String,
        failure: &Failure,
        hint: &str,
    ) {
        let hint = match failure.ending {
            Ending::Hang => "If this machine is merely slow, raise --timeout. ",
            _ => hint,
        };
        let others = self.facts.listing.search.distinct(Verdict::Shadowed);
        let command = others
            .first()
            .map(|other| self.shell.set("ROCM_PATH", &other.path));
        let end = if command.is_some() {
            "the other one on this machine:"
        } else {
            "another."
        };
        self.found(code, message)
            .fix(format!("{hint}Reinstall this release, or use {end}"))
            .run(command);
    }
}
