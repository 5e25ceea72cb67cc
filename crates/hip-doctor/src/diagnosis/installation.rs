//! What is wrong with ROCm's files, and with the variables that lead to them.

use std::path::Path;

use super::finding::Diagnosis;
use super::install_advice::Part;
use crate::library_fit::State;
use crate::search_result::{Candidate, Installation, Verdict};
use crate::variables::PATHS;

impl Diagnosis<'_> {
    pub(super) fn installation(&mut self) {
        let listing = &self.facts.listing;
        let (search, hip) = (&listing.search, listing.search.installation.as_ref());
        let broken = search.distinct(Verdict::Broken);
        if hip.is_none() && broken.is_empty() {
            self.no_runtime();
        }
        for candidate in broken {
            self.broken_runtime(candidate);
        }
        self.variables(hip);
        let Some(hip) = hip else { return };

        match &self.facts.cause {
            Some(cause) => self.cause(cause),
            None => self.failures(hip),
        }
        self.shadowed_tool();
        if hip.headers.is_none() {
            let message = format!(
                "HIP {} has no headers here. You need them to compile ahead of time, for the feature \
                 `bindgen`, and for kernels that include more than hip_runtime.h and hip_fp16.h.",
                hip.version
            );
            self.missing("no_headers", message, Part::Headers)
                .note_if(true);
        }
        self.libraries(
            State::OtherRuntime,
            "library_mismatch",
            "built for another HIP runtime",
        );
        self.libraries(State::Broken, "library_broken", "damaged or incomplete");
    }

    fn shadowed_tool(&mut self) {
        let mut tools = self.facts.tools.iter();
        let Some((tool, own)) = tools.find_map(|tool| Some((tool, tool.shadowed.as_ref()?))) else {
            return;
        };
        let message = format!(
            "The {} on PATH is {}, not this installation's. Builds may mix two releases.",
            tool.name,
            tool.path.display()
        );
        let command = self.shell.put_first_on_path(own.parent().unwrap_or(own));
        self.found("tool_shadowed", message)
            .fix("Put the installation's tools first:")
            .run([command]);
    }

    /// One note for all the libraries in `state`, since they mostly share a cause.
    fn libraries(&mut self, state: State, code: &'static str, fault: &str) {
        let all = self.facts.libraries.iter();
        let libraries: Vec<_> = all.filter(|library| library.state == state).collect();
        let Some(reason) = libraries.first().and_then(|first| first.reason.as_ref()) else {
            return;
        };
        let names: Vec<_> = libraries
            .iter()
            .map(|library| library.name.as_str())
            .collect();
        let (verb, pronoun) = if names.len() == 1 {
            ("is", "it")
        } else {
            ("are", "them")
        };
        let message = format!(
            "{} {verb} {fault}. Only programs that use {pronoun} are affected.",
            names.join(", ")
        );
        self.found(code, message)
            .fix(format!("{reason}."))
            .note_if(true);
    }

    fn no_runtime(&mut self) {
        let name = if self.facts.is_windows() {
            "HIP_PATH"
        } else {
            "ROCM_PATH"
        };
        let message = format!(
            "No HIP runtime was found; --verbose shows the search. If one is installed, set {name} \
             to its folder."
        );
        let candidates = &self.facts.listing.search.candidates;
        match candidates.iter().find(|place| place.is_untrusted) {
            Some(package) => {
                let command = self.shell.set("ROCM_PATH", &package.path);
                self.found(
                    "no_runtime",
                    "The Nix store holds a HIP runtime, but no variable names it.",
                )
                .fix("If you trust it:")
                .run([command])
            }
            None => self.missing("no_runtime", message, Part::Rocm),
        };
    }

    fn broken_runtime(&mut self, candidate: &Candidate) {
        let search = &self.facts.listing.search;
        let message = format!(
            "{} {}.",
            Path::new(&candidate.path).display(),
            candidate.reason
        );
        let library = candidate
            .library
            .as_ref()
            .map(|path| self.shell.quote(path));
        let is_windows = self.facts.is_windows();
        let bridge = candidate
            .reason
            .contains("librocdxg")
            .then(|| self.bridge_advice());
        let mut before = search
            .candidates
            .iter()
            .take_while(|place| place.verdict != Verdict::Chosen);
        let finding = self.found("runtime_broken", message);
        finding.note_if(!before.any(|place| place.library == candidate.library));
        if let Some(advice) = bridge {
            finding.fix(advice);
            return;
        }
        match &candidate.fix {
            Some(fix) => finding.fix(capitalised(fix) + "."),
            None if is_windows => finding.fix("Reinstall AMD's graphics driver and HIP SDK."),
            None => finding
                .fix(
                    "Install the library that it lacks, or add that library's folder to \
                     LD_LIBRARY_PATH. This lists what it needs:",
                )
                .run(library.map(|library| format!("ldd {library}"))),
        };
    }

    fn variables(&mut self, hip: Option<&Installation>) {
        for name in PATHS {
            let Some(named) = self.facts.listing.search.named_by(name) else {
                continue;
            };
            let code = match named.verdict {
                Verdict::Rejected => "variable_unusable",
                // Otherwise the other installation may be the better one.
                Verdict::Shadowed if self.facts.is_ready() => "variable_conflict",
                _ => continue,
            };
            let (advice, command) = match (hip.and_then(|hip| hip.value_of(name)), &named.fix) {
                (Some(value), _) => (
                    "name the installation in use".into(),
                    self.shell.set(name, value),
                ),
                (None, Some(fix)) => (format!("{fix}, or unset it"), self.shell.unset(name)),
                (None, None) => ("unset it".into(), self.shell.unset(name)),
            };
            let message = format!("{name} names a place that {}.", named.reason);
            self.found(code, message)
                .fix(capitalised(&advice) + ":")
                .run([command]);
        }
    }
}

/// The library words its fixes as the end of a sentence.
fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().unwrap_or_default().to_ascii_uppercase();
    format!("{first}{}", letters.as_str())
}
