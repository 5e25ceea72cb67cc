//! A GPU that libraries were not built for: one finding for each such architecture.

use rocm_hip_sys::gfx;

use super::finding::Diagnosis;
use crate::facts::LibraryTrial;
use crate::gpu::Gpu;
use crate::library_trial::{Job, Obstacle};
use crate::wording::{distinct, listed, named_gpus};

/// A trial that fails because `product`, which has `archs`, was not built for `gpu`.
struct Lack<'a> {
    trial: &'a LibraryTrial,
    product: &'a str,
    gpu: &'a Gpu,
    archs: &'a [String],
}

impl Diagnosis<'_> {
    pub(super) fn gpus_that_libraries_lack(&mut self) {
        let mut lacks = Vec::new();
        for (trial, obstacle) in self.facts.obstacles() {
            if let Obstacle::NotBuilt {
                product,
                gpu,
                archs,
            } = obstacle
            {
                let gpu = self.facts.listing.gpus.iter().find(|own| own.index == *gpu);
                lacks.extend(gpu.map(|gpu| Lack {
                    trial,
                    product,
                    gpu,
                    archs,
                }));
            }
        }
        let is_served = |gpu: &&Gpu| {
            lacks
                .iter()
                .all(|lack| lack.gpu.arch != gpu.arch || self.is_dispensable(lack))
        };
        let served: Vec<_> = self.facts.listing.gpus.iter().filter(is_served).collect();
        for arch in distinct(lacks.iter().map(|lack| &lack.gpu.arch)) {
            let own: Vec<_> = lacks.iter().filter(|lack| lack.gpu.arch == *arch).collect();
            let (advice, commands) = self.ways_out(&own, &served);
            let is_note = own.iter().all(|lack| self.is_dispensable(lack));
            self.found("library_lacks_gpu", describe(&own))
                .fix(advice)
                .run(commands)
                .note_if(is_note);
        }
    }

    /// AMD builds hipBLASLt for few GPUs, and a lone GPU seldom has a use for RCCL.
    fn is_dispensable(&self, lack: &Lack) -> bool {
        lack.trial.job == Job::Hipblaslt
            || lack.trial.job == Job::Rccl && self.facts.listing.gpus.len() == 1
    }

    /// The commands are those of one way, which the advice names last.
    fn ways_out(&self, lacks: &[&Lack], served: &[&Gpu]) -> (String, Vec<String>) {
        let gpu = lacks[0].gpu;
        let jobs: Vec<Job> = distinct(lacks.iter().map(|lack| lack.trial.job));
        let install = self.how_to_get_kernels(&jobs, &gpu.arch);
        let needed: Vec<_> = lacks
            .iter()
            .filter(|lack| !self.is_dispensable(lack))
            .collect();
        if needed.is_empty() {
            let instead = |job: &Job| match job {
                Job::Rccl => "Only work that spans GPUs needs RCCL. ",
                _ => "In place of hipBLASLt, use hipBLAS, which serves more GPUs. ",
            };
            return (
                String::from_iter(jobs.iter().map(instead)) + &install,
                Vec::new(),
            );
        }
        let is_built = |arch: &String| needed.iter().any(|lack| lack.archs.contains(arch));
        if let Some(name) = self.override_that_hides(&gpu.arch, is_built) {
            let advice =
                format!("{name} gives the GPU that name, and they have its real one. Remove it:");
            return (advice, vec![self.shell.unset(&name)]);
        }
        let helps = gfx::override_for(&gpu.arch).is_some_and(|(_, relative)| is_built(&relative));
        let overriding = self.suggested_override(&gpu.arch).filter(|_| helps);
        let costs_others = lacks.iter().any(|lack| lack.trial.device != lack.gpu.index);
        let is_worth_hiding = served.iter().any(|other| costs_others || !other.integrated);
        match overriding {
            Some(way) if !(is_worth_hiding && gpu.integrated) => {
                (format!("{install}\n{}", way.advice), way.commands)
            }
            _ if is_worth_hiding => {
                let other_way = overriding
                    .map(|way| format!("{} It takes: {}\n", way.advice, way.commands.join("; ")));
                let advice = format!(
                    "{install}\n{}Or hide that GPU:",
                    other_way.unwrap_or_default()
                );
                (
                    advice,
                    self.show_only(|gpu| served.iter().any(|other| other.arch == gpu.arch)),
                )
            }
            _ => (install, Vec::new()),
        }
    }

    /// The override that makes a GPU of an architecture that `is_built` pass for `arch`.
    fn override_that_hides(
        &self,
        arch: &str,
        is_built: impl Fn(&String) -> bool,
    ) -> Option<String> {
        let facts = self.facts;
        let renamed = facts
            .driver
            .gpus
            .iter()
            .filter(|gpu| gpu.arch != arch && is_built(&gpu.arch));
        renamed
            .filter_map(|gpu| facts.override_of(gpu))
            .find(|name| {
                let processor = facts.variables.get(name).and_then(gfx::name_of_override);
                processor.as_deref() == Some(arch)
            })
    }
}

fn describe(lacks: &[&Lack]) -> String {
    let Lack {
        product,
        gpu,
        archs,
        ..
    } = lacks[0];
    let products = distinct(lacks.iter().map(|lack| lack.product));
    let gpus = distinct(lacks.iter().map(|lack| lack.gpu.index));
    let verb = if products.len() == 1 { "has" } else { "have" };
    let mut text = format!(
        "{} {verb} no kernels for {} ({}).",
        listed(&products),
        named_gpus(&gpus),
        gpu.arch
    );
    let mut archs = distinct(archs.iter());
    archs.sort_by_key(|arch| (arch.len(), *arch));
    if !archs.is_empty() {
        text += &format!(" {product} has them for {}.", listed(&archs));
    }
    let others = lacks.iter().map(|lack| lack.trial.device);
    let others = distinct(others.filter(|device| !gpus.contains(device)));
    if !others.is_empty() {
        text += &format!(
            " For that reason, HIP does not load that code for {} either.",
            named_gpus(&others)
        );
    }
    text
}
