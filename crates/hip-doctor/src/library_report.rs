//! The libraries' parts of the report for people.

use crate::facts::Facts;
use crate::library_trial::{Job, Status};
use crate::screen::Screen;
use crate::wording::{distinct, listed, named_gpus};

/// More would not fit in a line.
const GPUS_PER_TABLE: usize = 4;

/// A row for each library that was tried, and a column for each GPU.
pub fn table(screen: &mut Screen, facts: &Facts) {
    let trials = &facts.library_trials;
    let jobs = distinct(trials.iter().map(|trial| trial.job));
    let line = |first: &str, cells: Vec<String>| {
        let cells = String::from_iter(cells.iter().map(|cell| format!("{cell:10}")));
        format!("{first:23}{}", cells.trim_end())
    };
    for gpus in facts
        .listing
        .gpus
        .chunks(GPUS_PER_TABLE)
        .filter(|_| !jobs.is_empty())
    {
        let heads = gpus.iter().map(|gpu| format!("GPU {}", gpu.index));
        screen.row("Jobs", &line("library    job", heads.collect()));
        for &job in &jobs {
            let cells = gpus.iter().map(|gpu| {
                let trial = trials
                    .iter()
                    .find(|trial| trial.job == job && trial.device == gpu.index);
                word(trial.map_or(Status::Untried, |trial| trial.status())).to_owned()
            });
            screen.row(
                "",
                &line(&format!("{:11}{}", job.name(), job.task()), cells.collect()),
            );
        }
    }
    if trials.iter().any(|trial| trial.status() == Status::Checked) {
        let legend = if facts.is_full {
            "checked: not run, since RCCL's file of settings names an address"
        } else {
            "checked: it loads and shows no fault; --full also runs its job"
        };
        screen.row("", legend);
    }
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Ok => "ok",
        Status::Checked => "checked",
        Status::Untried => "untried",
        Status::NoCode => "NO CODE",
        Status::NoFiles => "NO FILES",
        Status::NoCache => "NO CACHE",
        Status::Failed => "FAILED",
    }
}

/// The GPUs on which the library `name` fails, in words.
pub fn failing_gpus(facts: &Facts, name: &str) -> Option<String> {
    let failed = facts
        .library_failures()
        .filter(|trial| trial.job.name() == name);
    let devices: Vec<_> = failed.map(|trial| trial.device).collect();
    (!devices.is_empty()).then(|| named_gpus(&devices))
}

/// What fails where, as sentences.
pub fn failures(facts: &Facts) -> Vec<String> {
    let failing = |job: Job| Some((job.title(), failing_gpus(facts, &job.name())?));
    let all: Vec<_> = Job::ALL.into_iter().filter_map(failing).collect();
    let sentence = |gpus: &String| {
        let titles = all
            .iter()
            .filter(|(_, own)| own == gpus)
            .map(|(title, _)| title);
        let titles: Vec<_> = titles.collect();
        let verb = if titles.len() == 1 { "fails" } else { "fail" };
        format!("{} {verb} on {gpus}.", listed(&titles))
    };
    distinct(all.iter().map(|(_, gpus)| gpus))
        .into_iter()
        .map(sentence)
        .collect()
}
