//! Tries each installed library on each GPU, in a child of its own, so that a crash costs one result.

use std::thread;
use std::time::Duration;

use super::experiments;
use super::record::{Facts, LibraryTrial};
use crate::gpu::Gpu;
use crate::library_fit::State;
use crate::library_trial::Job;
use crate::probe::{self, Answer, Probe, Step};
use crate::progress::Progress;

/// How many times the usual limit a slow job gets.
const PATIENCE: u32 = 10;

/// The work of one child.
struct Task {
    job: Job,
    devices: Vec<i32>,
    runs: bool,
}

/// Unless the report is full, the slow libraries are only loaded and checked.
pub fn try_all(facts: &Facts, limit: Duration, progress: &Progress) -> Vec<LibraryTrial> {
    let (queues, shared) = plan(facts);
    progress.count_to(queues.iter().chain([&shared]).map(Vec::len).sum());
    let work = |queue: &[Task]| {
        let perform = |task: &Task| {
            let _step = progress.step(format!("Trying {}", task.job.title()));
            perform(task, facts, limit)
        };
        Vec::from_iter(queue.iter().flat_map(perform))
    };
    let mut trials: Vec<_> = thread::scope(|scope| {
        let threads = Vec::from_iter(queues.iter().map(|queue| scope.spawn(|| work(queue))));
        let trials = threads.into_iter().map(|thread| thread.join());
        trials
            .flat_map(|trials| trials.expect("asking does not panic"))
            .collect()
    });
    trials.extend(work(&shared));
    trials.sort_by_key(|trial| (trial.job as u8, trial.device));
    trials
}

/// A queue for each GPU, whose memory may not hold several jobs at once, and the tasks that span GPUs.
fn plan(facts: &Facts) -> (Vec<Vec<Task>>, Vec<Task>) {
    // The libraries need no hiprtc. Any other failure would only be repeated.
    let usable = facts
        .tried()
        .filter(|(_, failure)| failure.iter().all(|failure| failure.step == Step::Compile));
    let gpus: Vec<&Gpu> = usable.map(|(gpu, _)| gpu).collect();
    let mut queues = Vec::from_iter(gpus.iter().map(|_| Vec::new()));
    let mut shared = Vec::new();
    for job in Job::ALL {
        let fits = facts
            .library(job)
            .is_some_and(|library| library.state == State::Fits);
        if !fits || gpus.is_empty() {
            continue;
        }
        let runs =
            (facts.is_full || !job.is_slow()) && (job != Job::Rccl || probe::can_confine_rccl());
        let task = |devices| Task { job, devices, runs };
        if !runs {
            shared.push(task(gpus.iter().map(|gpu| gpu.index).collect()));
        } else if job == Job::Rccl {
            // Unlike GPUs are not meant to share a communicator.
            let mut gpus = gpus.clone();
            gpus.sort_by_key(|gpu| &gpu.arch);
            let alike = gpus.chunk_by(|one, other| one.arch == other.arch);
            shared.extend(alike.map(|gpus| task(gpus.iter().map(|gpu| gpu.index).collect())));
        } else {
            for (queue, gpu) in queues.iter_mut().zip(&gpus) {
                queue.push(task(vec![gpu.index]));
            }
        }
    }
    (queues, shared)
}

fn perform(
    Task { job, devices, runs }: &Task,
    facts: &Facts,
    limit: Duration,
) -> Vec<LibraryTrial> {
    let probe = Probe::TryLibrary {
        job: *job,
        devices: devices.clone(),
        runs: *runs,
    };
    let limit = limit * if *runs && job.is_slow() { PATIENCE } else { 1 };
    let (answers, result) = probe::ask(&probe, &[], limit);
    let trial = |&device: &i32| {
        let own = answers.iter().filter_map(|answer| match answer {
            Answer::Obstacle(on, obstacle) if *on == device => Some(obstacle.clone()),
            _ => None,
        });
        let mut trial = LibraryTrial::new(*job, device, own.collect());
        if !trial.is_blocked() {
            (trial.has_passed, trial.failure) = (*runs && result.is_ok(), result.clone().err());
        }
        trial
    };
    let mut trials: Vec<_> = devices.iter().map(trial).collect();
    if trials
        .iter()
        .any(|trial| trial.error().is_some() && trial.obstacles.is_empty())
    {
        let guilty = experiments::guilty_among(facts.variables.of_libraries(), &probe, limit);
        for trial in trials.iter_mut().filter(|trial| trial.failure.is_some()) {
            trial.guilty_variables = guilty.clone().unwrap_or_default();
        }
    }
    trials
}
