//! Why a GPU is missing, fails, or is not the one that programs take.

use std::path::Path;

use super::finding::Diagnosis;
use crate::driver::{Access, DriverGpu};
use crate::facts::Listing;
use crate::gpu::{self, Gpu};
use crate::probe::{Ending, Failure, Step};
use crate::variables::PATHS;

const GPU_LIST: &str =
    "https://rocm.docs.amd.com/en/latest/compatibility/compatibility-matrix.html";

impl Diagnosis<'_> {
    pub(super) fn gpus(&mut self) {
        let (facts, before) = (self.facts, self.findings.len());
        if facts.unfiltered.is_empty() && facts.driver.access != Access::Open {
            return self.device_file(facts.driver.device_file(), &facts.driver.access);
        }
        self.hidden();
        if !self.wrong_overrides() && facts.cause.is_none() {
            match &facts.better_runtime {
                Some(other) => self.better_runtime(other),
                None => self.unlisted(),
            }
            self.failed_trials();
        }
        self.integrated_first();
        let is_unexplained = facts.cause.is_none() && self.findings.len() == before;
        if is_unexplained && facts.listing.gpus.is_empty() && facts.listing.failure.is_none() {
            self.no_gpu();
        }
    }

    fn hidden(&mut self) {
        let (facts, shell) = (self.facts, self.shell);
        if facts.hidden_count() == 0 {
            return;
        }
        let filters = facts.variables.filters();
        let which = match facts.unfiltered.len() {
            1 => "the only GPU".to_owned(),
            total => format!("{} of {total} GPUs", facts.hidden_count()),
        };
        self.found(
            "gpu_hidden",
            format!("{} hides {which}.", filters.join(" or ")),
        )
        .fix("To show every GPU:")
        .run(filters.iter().map(|name| shell.unset(name)))
        .note_if(facts.is_ready());
    }

    /// The search takes the newest runtime, though a newer release may have dropped the GPU.
    fn better_runtime(&mut self, other: &Listing) {
        let (facts, shell) = (self.facts, self.shell);
        let search = &facts.listing.search;
        let (Some(hip), Some(better)) = (&search.installation, &other.search.installation) else {
            return;
        };
        let archs = |gpus: &[Gpu]| {
            let names: Vec<_> = gpus.iter().map(|gpu| gpu.arch.as_str()).collect();
            names.join(", ")
        };
        let seen = match &facts.unfiltered[..] {
            [] => "no GPU".to_owned(),
            gpus => format!("only {}", archs(gpus)),
        };
        let message = format!(
            "HIP {}, which programs load, sees {seen}. HIP {} ({}) is installed too, and sees {}.",
            hip.version,
            better.version,
            Path::new(&better.runtime).display(),
            archs(&other.gpus),
        );
        // A folder that holds both runtimes would lead to the newer one again.
        let place = if better.is_from_driver || better.prefix == hip.prefix {
            &better.runtime
        } else {
            &better.prefix
        };
        let usual = if facts.is_windows() {
            "HIP_PATH"
        } else {
            "ROCM_PATH"
        };
        let names = PATHS[..3]
            .iter()
            .filter(|&&name| name == usual || search.named_by(name).is_some());
        self.found("other_runtime_sees_gpu", message)
            .fix(format!("Use HIP {}:", better.version))
            .run(names.map(|name| shell.set(name, place)))
            .note_if(facts.is_ready());
    }

    fn unlisted(&mut self) {
        let facts = self.facts;
        let mut missing: Vec<&DriverGpu> = facts.driver.gpus.iter().collect();
        match &facts.listing.failure {
            Some(failure) if matches!(failure.ending, Ending::NoRuntime | Ending::NotStarted) => {
                return
            }
            Some(_) => missing.retain(|gpu| gpu::is_too_old(&gpu.arch)),
            // An override changes the names, so the count decides.
            None if facts.unfiltered.len() >= missing.len() => return,
            None => {}
        }
        for listed in &facts.unfiltered {
            let is_open = |gpu: &&DriverGpu| gpu.access == Access::Open;
            let same = (missing.iter()).position(|gpu| is_open(gpu) && gpu.arch == listed.arch);
            if let Some(index) = same.or_else(|| missing.iter().position(is_open)) {
                missing.remove(index);
            }
        }
        missing.dedup_by_key(|gpu| (&gpu.arch, &gpu.access));
        for gpu in missing {
            if gpu.access == Access::Open {
                self.not_listed(&gpu.arch);
            } else if !facts.is_ready() {
                self.device_file(&gpu.render_node, &gpu.access);
            }
        }
    }

    fn not_listed(&mut self, arch: &str) {
        let facts = self.facts;
        let message = format!("The driver lists a {arch}, but this HIP runtime does not.");
        if facts.listing.gpus.is_empty() && !facts.has_compiled() && !gpu::is_too_old(arch) {
            self.found("gpu_not_listed", message).fix(
                "Repair the installation first, as described above: the runtime needs its compiler \
                 library to start a GPU.",
            );
        } else {
            let hint = "It is probably newer than this ROCm. ";
            self.unsupported("gpu_not_listed", message, arch, hint);
        }
    }

    fn failed_trials(&mut self) {
        let facts = self.facts;
        for (gpu, failure) in facts.tried() {
            let Some(failure) = failure.as_ref().filter(|failure| facts.blames_gpu(failure)) else {
                continue;
            };
            let (code, what) = match failure.step {
                Step::Compile => ("gpu_compile_failed", "Compiling a kernel for"),
                Step::Launch => ("launch_failed", "Running a kernel on"),
                _ => ("wrong_values", "Checking the result of"),
            };
            let (index, arch) = (gpu.index, &gpu.arch);
            let message = format!("{what} GPU {index} ({arch}) {}", failure.predicate());
            let hint = match failure.ending {
                Ending::Hang => "If the GPU is merely busy, raise --timeout. ",
                _ => "The GPU may be too old or too new for this ROCm. ",
            };
            self.unsupported(code, message, arch, hint);
        }
    }

    fn unsupported(&mut self, code: &'static str, message: String, arch: &str, hint: &str) {
        let release = format!("{hint}Install a ROCm release that supports {arch}: {GPU_LIST}");
        let suggestion = self.suggested_override(arch);
        let finding = self.found(code, message);
        match suggestion {
            _ if gpu::is_too_old(arch) => finding.fix(
                "It is older than any GPU that AMD supports in ROCm 5 or later. Some \
                 distributions' own packages still run on it.",
            ),
            None => finding.fix(release),
            Some(suggestion) => finding
                .fix(format!("{release}\n{}", suggestion.advice))
                .run(suggestion.commands),
        };
    }

    fn integrated_first(&mut self) {
        let facts = self.facts;
        let is_better = |(gpu, failure): &(&Gpu, &Option<Failure>)| {
            !gpu.integrated && !failure.iter().any(|failure| facts.blames_gpu(failure))
        };
        let first = facts.listing.gpus.first().filter(|gpu| gpu.integrated);
        let Some((first, (discrete, _))) = first.zip(facts.tried().find(is_better)) else {
            return;
        };
        let message = format!(
            "GPU 0, which most programs take, is the integrated {}; the discrete {} is GPU {}. \
             Code built for one does not run on the other.",
            first.arch, discrete.arch, discrete.index
        );
        let commands = self.show_only(|gpu| !gpu.integrated);
        self.found("integrated_first", message)
            .fix("Hide the integrated GPU:")
            .run(commands);
    }

    /// The commands that hide every other GPU.
    pub(super) fn show_only(&self, is_wanted: impl Fn(&Gpu) -> bool) -> Vec<String> {
        let (facts, shell) = (self.facts, self.shell);
        let name = if facts.is_windows() {
            "HIP_VISIBLE_DEVICES"
        } else {
            "ROCR_VISIBLE_DEVICES"
        };
        // The new value counts among all GPUs, so it replaces the present filters.
        let wanted = facts.unfiltered.iter().filter(|gpu| is_wanted(gpu));
        let indices: Vec<_> = wanted.map(|gpu| gpu.index.to_string()).collect();
        let filters = facts.variables.filters().into_iter();
        let replaced = filters.filter(|&filter| filter != name);
        let unset = replaced.map(|filter| shell.unset(filter));
        unset.chain([shell.set(name, indices.join(","))]).collect()
    }
}
