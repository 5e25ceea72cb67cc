//! Why a library fails on a GPU. Libraries and GPUs that share a cause share its finding.

use std::path::Path;

use super::finding::Diagnosis;
use crate::facts::LibraryTrial;
use crate::library_trial::{Job, Obstacle, Status};
use crate::probe::{Ending, Step};
use crate::shell::Shell;
use crate::variables::{MIOPEN_CACHE, MIOPEN_TUNING};
use crate::wording::{distinct, listed, named_gpus};

impl Diagnosis<'_> {
    pub(super) fn library_trials(&mut self) {
        let facts = self.facts;
        self.gpus_that_libraries_lack();
        for obstacle in distinct(facts.obstacles().map(|(_, obstacle)| obstacle)) {
            let trials = facts.library_trials.iter();
            let trials: Vec<_> = trials
                .filter(|trial| trial.obstacles.contains(obstacle))
                .collect();
            match obstacle {
                Obstacle::NotBuilt { .. } => {}
                Obstacle::Misdirected(variable) => self.misdirected(variable, &trials),
                Obstacle::Incomplete { index, missing } => {
                    self.incomplete(Path::new(index), missing, &trials)
                }
                Obstacle::NoCache(fault) => self.no_cache(fault, &trials),
                Obstacle::SmallSharedMemory(fault) => self.small_shared_memory(fault, &trials),
            }
        }
        self.guilty_variables();
        self.unexplained_failures();
        self.unknown_versions();
    }

    fn misdirected(&mut self, variable: &str, trials: &[&LibraryTrial]) {
        let message = format!(
            "{variable} names {:?}, which holds no matrix kernels for {}. That breaks {}.",
            self.facts.variables.get(variable).unwrap_or_default(),
            gpus_of(trials),
            titles_of(trials),
        );
        let command = self.shell.unset(variable);
        self.found("library_variable_wrong", message)
            .fix("Correct it, or let the library find its own:")
            .run([command]);
    }

    fn incomplete(&mut self, index: &Path, missing: &[String], trials: &[&LibraryTrial]) {
        let message = format!(
            "Files are missing or empty for {} of the kinds of matrix product that {} lists, such as {}. \
             A product of such a kind ends the process. That breaks {} on {}.",
            missing.len(),
            index.display(),
            missing[0],
            titles_of(trials),
            gpus_of(trials),
        );
        let leads_there = |(name, value): &(&String, &String)| {
            name.ends_with("_TENSILE_LIBPATH") && index.starts_with(value)
        };
        let (advice, command) = match self.facts.variables.0.iter().find(leads_there) {
            Some((name, _)) => (
                "Copy the whole folder again, or let the library find its own:".to_owned(),
                Some(self.shell.unset(name)),
            ),
            None => (self.how_to_reinstall(trials[0]), None),
        };
        self.found("library_incomplete", message)
            .fix(advice)
            .run(command);
    }

    fn no_cache(&mut self, fault: &str, trials: &[&LibraryTrial]) {
        let (cache, tuning) = (MIOPEN_CACHE, MIOPEN_TUNING);
        let commands = match self.shell {
            Shell::Sh => [
                format!("export {cache}=\"$(mktemp -d)\""),
                format!("export {tuning}=\"${cache}\""),
            ],
            Shell::PowerShell => {
                [cache, tuning].map(|name| format!("$env:{name} = \"$env:TEMP\\miopen\""))
            }
        };
        let message =
            format!("{fault}. It keeps the kernels that it compiles there, and how it tuned them.");
        self.found("library_no_cache", message)
            .fix("Name a folder that it can write to. One that lasts saves compiling again; for a temporary one:")
            .run(commands)
            .note_if(trials.iter().all(|trial| trial.has_passed));
    }

    /// GPUs that reach each other's memory need little of it, so only the job can tell.
    fn small_shared_memory(&mut self, fault: &str, trials: &[&LibraryTrial]) {
        if trials
            .iter()
            .all(|trial| trial.has_passed || trial.is_blocked())
        {
            return;
        }
        let failure = trials.iter().find_map(|trial| trial.error());
        let outcome = match failure {
            Some(_) => "Its all-reduce failed.",
            None => "--full shows whether it does.",
        };
        let command = self.shell.set("NCCL_SHM_DISABLE", "1");
        self.found("small_shared_memory", format!("{fault}. {outcome}"))
            .fix("Start the container with --shm-size=1g or --ipc=host. Or do without, which is slower:")
            .run([command])
            .note_if(failure.is_none());
    }

    fn guilty_variables(&mut self) {
        let (all, shell) = (&self.facts.library_trials, self.shell);
        let sets = all.iter().map(|trial| &trial.guilty_variables);
        for names in distinct(sets.filter(|names| !names.is_empty())) {
            let trials: Vec<_> = all
                .iter()
                .filter(|trial| trial.guilty_variables == *names)
                .collect();
            let pronoun = if names.len() == 1 { "it" } else { "them" };
            let message = format!(
                "Setting {} breaks {} on {}. Without {pronoun}, the same job succeeds.",
                listed(names),
                titles_of(&trials),
                gpus_of(&trials),
            );
            self.found("library_variable_wrong", message)
                .fix(format!("Correct {pronoun}, or unset {pronoun}:"))
                .run(names.iter().map(|name| shell.unset(name)));
        }
    }

    fn unexplained_failures(&mut self) {
        let is_unexplained = |trial: &&LibraryTrial| {
            trial.status() == Status::Failed
                && trial.obstacles.is_empty()
                && trial.guilty_variables.is_empty()
        };
        let failed: Vec<_> = self
            .facts
            .library_trials
            .iter()
            .filter(is_unexplained)
            .collect();
        let culprit = |trial: &LibraryTrial| {
            let is_beneath =
                |other: &&LibraryTrial| other.job == Job::Rocblas && other.device == trial.device;
            let has_passed_it_on = trial.job.calls_rocblas() && failed.iter().any(is_beneath);
            if has_passed_it_on {
                Job::Rocblas
            } else {
                trial.job
            }
        };
        for job in distinct(failed.iter().map(|trial| culprit(trial))) {
            let trials = failed.iter().copied().filter(|trial| culprit(trial) == job);
            let (own, callers): (Vec<_>, Vec<_>) = trials.partition(|trial| trial.job == job);
            self.failed(&own, &callers);
        }
    }

    fn failed(&mut self, trials: &[&LibraryTrial], callers: &[&LibraryTrial]) {
        let (job, Some(failure)) = (trials[0].job, &trials[0].failure) else {
            return;
        };
        let what = match failure.step {
            Step::Load => format!("Loading {}", job.title()),
            _ => format!("The job of {} ({})", job.title(), job.task()),
        };
        let mut message = format!("{what} on {} {}", gpus_of(trials), failure.predicate());
        if !callers.is_empty() {
            message += &format!("\nThat also breaks {}.", titles_of(callers));
        }
        let hint = match failure.ending {
            Ending::Hang => "If the machine is merely busy, raise --timeout. ",
            _ => "",
        };
        let advice = format!("{hint}{}", self.how_to_reinstall(trials[0]));
        self.found("library_failed", message).fix(advice);
    }

    fn unknown_versions(&mut self) {
        let all = self.facts.library_trials.iter();
        let trials: Vec<_> = all
            .filter(|trial| trial.status() == Status::Untried)
            .collect();
        if let Some(failure) = trials.first().and_then(|trial| trial.failure.as_ref()) {
            let message = format!(
                "hip-doctor and rocm-libs-sys cannot call this version of {}. Other programs may.",
                titles_of(&trials)
            );
            self.found("library_untried", message)
                .fix(format!("{}.", failure.detail.trim_end_matches('.')))
                .note_if(true);
        }
    }
}

fn titles_of(trials: &[&LibraryTrial]) -> String {
    listed(&distinct(trials.iter().map(|trial| trial.job.title())))
}

fn gpus_of(trials: &[&LibraryTrial]) -> String {
    named_gpus(&distinct(trials.iter().map(|trial| trial.device)))
}
