//! `hip-doctor inspect`: whether this machine can load a code object, and why not.

mod file;
mod why_refused;

use std::path::Path;
use std::thread;
use std::time::Duration;

use rocm_hip_sys::arch::Arch;
use rocm_hip_sys::topology;

use crate::facts::Listing;
use crate::gpu::Gpu;
use crate::outcome::{Fallible, Outcome};
use crate::probe::{self, Ending, Failure, Probe, Step};
use crate::screen::Screen;
use file::File;
use why_refused::{joined, Refusal};

#[derive(Default)]
struct Verdicts {
    runs_somewhere: bool,
    /// Each with the architecture of the GPU that it is about.
    refusals: Vec<(Refusal, String)>,
}

pub fn run(path: &Path, limit: Duration) -> Outcome {
    let file = File::read(path)?;
    let mut screen = Screen::default();
    screen.row(
        "File",
        &format!("{} ({})", path.display(), file.code.format()),
    );
    screen.row(
        "Built for",
        &joined(file.code.archs().iter().map(Arch::to_string), ", "),
    );

    let listing = Listing::current(limit);
    let mut verdicts = match &listing.search.installation {
        Some(hip) if !listing.gpus.is_empty() => {
            screen.row(
                "HIP",
                &format!("{} in {}", hip.version, Path::new(&hip.prefix).display()),
            );
            let outcomes = load_on_each(path, &listing.gpus, limit);
            let mut verdicts = Verdicts::default();
            for (gpu, outcome) in listing.gpus.iter().zip(outcomes) {
                let verdict = verdicts.add(&file, gpu, outcome, hip.release, limit)?;
                let text = format!("{}, {}: {verdict}", gpu.name, gpu.target_id);
                screen.row(&format!("GPU {}", gpu.index), &text);
            }
            verdicts
        }
        _ => compare_with_driver(&file, &mut screen),
    };
    if let Some(damage) = &file.damage {
        verdicts
            .refusals
            .push((Refusal::Damaged(damage.clone()), String::new()));
    }
    why_refused::explain(&mut screen, &file.code, &verdicts.refusals);
    Ok((
        screen.0,
        verdicts.runs_somewhere || verdicts.refusals.is_empty(),
    ))
}

fn load_on_each(path: &Path, gpus: &[Gpu], limit: Duration) -> Vec<Result<(), Failure>> {
    let start = |gpu: &Gpu| {
        let probe = Probe::LoadModule {
            file: Some(path.into()),
            device: gpu.index,
        };
        thread::spawn(move || probe::ask(&probe, &[], limit).1)
    };
    let loads: Vec<_> = gpus.iter().map(start).collect();
    let finish = |load: thread::JoinHandle<_>| load.join().expect("asking does not panic");
    loads.into_iter().map(finish).collect()
}

/// Whether the GPU also refuses code that was compiled for it just now.
fn loads_nothing(gpu: &Gpu, limit: Duration) -> bool {
    let probe = Probe::LoadModule {
        file: None,
        device: gpu.index,
    };
    let outcome = probe::ask(&probe, &[], limit).1;
    outcome.is_err_and(|failure| failure.step == Step::Launch)
}

impl Verdicts {
    /// Records how loading went on `gpu`, and returns that in words.
    fn add(
        &mut self,
        file: &File,
        gpu: &Gpu,
        outcome: Result<(), Failure>,
        release: (u32, u32),
        limit: Duration,
    ) -> Fallible<String> {
        let device: Arch = gpu.target_id.parse()?;
        let Err(failure) = outcome else {
            self.runs_somewhere = true;
            return Ok(if file.code.runs_on(&device) {
                "runs here".into()
            } else {
                "runs here, because this build of HIP also accepts code for a related GPU".into()
            });
        };
        let certain = Refusal::certain(file, &device, release);
        let (verdict, refusals) = if !certain.is_empty() || file.damage.is_some() {
            ("does NOT run here", certain)
        } else if failure.step == Step::Load || failure.ending == Ending::Hang {
            ("could NOT be tried", vec![Refusal::NotTried])
        } else if loads_nothing(gpu, limit) {
            self.runs_somewhere = true;
            ("the architecture fits", vec![Refusal::LoadsNothing])
        } else {
            ("does NOT run here", Refusal::likely(file, &device))
        };
        self.refusals.extend(
            refusals
                .into_iter()
                .map(|refusal| (refusal, gpu.arch.clone())),
        );
        Ok(format!("{verdict}\nLoading it {}", failure.predicate()))
    }
}

/// With no runtime to ask. The driver does not tell a GPU's features, so only processors count.
fn compare_with_driver(file: &File, screen: &mut Screen) -> Verdicts {
    screen.row(
        "GPUs",
        "none that HIP lists, so the file was not loaded; hip-doctor says why",
    );
    let mut verdicts = Verdicts::default();
    let gpus = topology::gpus("/".as_ref()).unwrap_or_default();
    for gpu in gpus.iter().filter_map(|gpu| gpu.name.parse::<Arch>().ok()) {
        let fits = |built: &Arch| {
            let processor = built.processor().parse();
            processor.is_ok_and(|processor: Arch| processor.runs_on(&gpu))
        };
        let verdict = if file.code.archs().iter().any(fits) {
            verdicts.runs_somewhere |= file.damage.is_none();
            "the processor fits"
        } else {
            verdicts.refusals.push((Refusal::NoCode, gpu.to_string()));
            "does NOT run here"
        };
        screen.row("Driver", &format!("{gpu}: {verdict}"));
    }
    verdicts
}
