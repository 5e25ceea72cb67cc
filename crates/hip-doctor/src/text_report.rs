//! The report for people.

use std::ffi::OsStr;
use std::path::Path;

use clap::builder::styling::{AnsiColor, Style};
use rocm_hip_sys::gfx::{self, releases::NEW_PACKAGES};

use crate::diagnosis::Finding;
use crate::driver::{System, WslSupport};
use crate::facts::{Cause, Facts};
use crate::gpu::Gpu;
use crate::library_fit::{Library, State};
use crate::library_report;
use crate::probe::{Failure, Step, REFERENCE_ARCH};
use crate::screen::Screen;
use crate::search_result::{Candidate, Installation, Verdict};
use crate::variables::{
    self, DEVICE_LIBRARIES, DXG_DETECTION, FILTERS, MIOPEN_CACHE, MIOPEN_TUNING, OVERRIDE, PATHS,
};
use crate::wording::distinct;

pub fn of(facts: &Facts, findings: &[Finding], verbose: bool) -> String {
    let mut screen = Screen::default();
    let search = &facts.listing.search;
    let place = |place: &Candidate| {
        let path = Path::new(&place.path).display();
        format!("{path} ({}) {}", place.source, place.reason)
    };
    if verbose {
        screen.rows("Search", search.candidates.iter().map(place));
        screen.0.push('\n');
    }
    match &search.installation {
        Some(hip) => {
            installation(&mut screen, hip);
            screen.rows("Libraries", libraries(facts, hip, verbose));
        }
        None => screen.row("HIP", "no usable runtime"),
    }
    let others = search.distinct(Verdict::Shadowed);
    screen.rows("Others", others.into_iter().map(place));
    let tools = facts.tools.iter().map(|tool| match &tool.shadowed {
        Some(own) => format!("{} shadows {}", tool.path.display(), own.display()),
        None => tool.path.display().to_string(),
    });
    screen.rows("Tools", tools);
    screen.rows("Variables", variables(facts));
    screen.row("Driver", &driver(facts));
    gpus(&mut screen, facts);
    library_report::table(&mut screen, facts);
    conclusion(&mut screen, facts, findings);
    screen.0
}

fn conclusion(screen: &mut Screen, facts: &Facts, findings: &[Finding]) {
    let bold = |colour: AnsiColor| colour.on_default().bold();
    screen.0.push('\n');
    if facts.is_ready() {
        let working = facts.tried().filter(|(_, failure)| failure.is_none());
        let names: Vec<_> = working
            .map(|(gpu, _)| format!("GPU {}", gpu.index))
            .collect();
        let text = format!("A kernel gave the right values on {}.", names.join(", "));
        let failures = library_report::failures(facts).join(" ");
        if failures.is_empty() {
            screen.styled_row(bold(AnsiColor::Green), "Ready", &text);
        } else {
            let text = format!("For kernels, but NOT for every library. {text} {failures}");
            screen.styled_row(bold(AnsiColor::Yellow), "Ready", &text);
        }
    } else {
        let text = "No kernel gave the right values on a GPU.";
        screen.styled_row(bold(AnsiColor::Red), "Not ready", text);
    }
    for (is_note, label, colour) in [
        (true, "Note", AnsiColor::Yellow),
        (false, "Problem", AnsiColor::Red),
    ] {
        for finding in findings.iter().filter(|finding| finding.is_note == is_note) {
            screen.0.push('\n');
            let text = format!("[{}] {}", finding.code, finding.message);
            screen.styled_row(bold(colour), label, &text);
            screen.row("  Fix", &finding.advice);
            for command in &finding.commands {
                screen.command(command);
            }
        }
    }
}

fn installation(screen: &mut Screen, hip: &Installation) {
    let prefix = Path::new(&hip.prefix).display();
    screen.row("HIP", &format!("{} in {prefix}", hip.version));
    screen.styled_row(Style::new(), "  source", &hip.source);
    for (label, path) in [
        ("  runtime", Some(&hip.runtime)),
        ("  hiprtc", hip.hiprtc.as_ref()),
        ("  headers", hip.headers.as_ref()),
        ("  compiler", hip.compiler.as_ref()),
    ] {
        let text = path.map_or("none".into(), |path| within(hip, path));
        screen.styled_row(Style::new(), label, &text);
    }
}

/// `path` without the installation's prefix, if it has that.
fn within(hip: &Installation, path: &OsStr) -> String {
    let path = Path::new(path);
    let short = path.strip_prefix(&hip.prefix).unwrap_or(path);
    short.display().to_string()
}

fn libraries(facts: &Facts, hip: &Installation, verbose: bool) -> Vec<String> {
    let (mut lines, mut absent) = (Vec::new(), Vec::new());
    for library in &facts.libraries {
        let name = library.name.as_str();
        match (&library.path, library.state) {
            (Some(path), _) => {
                let verdict = library_report::failing_gpus(facts, name);
                let verdict =
                    verdict.map_or("fits this HIP".into(), |gpus| format!("FAILS on {gpus}"));
                lines.push(format!("{name} {verdict}: {}", within(hip, path)));
            }
            (None, State::Absent) if verbose => lines.extend(library.reason.clone()),
            (None, State::Absent) => absent.push(library),
            (None, State::OtherRuntime) => lines.push(format!("{name} was built for ANOTHER HIP")),
            (None, _) => lines.push(format!("{name} does NOT load")),
        }
    }
    if !absent.is_empty() {
        let names: Vec<_> = absent.iter().map(|library| library.name.as_str()).collect();
        lines.push(format!("not installed: {}", names.join(", ")));
        lines.extend(packages_of(&absent, facts, hip));
    }
    lines
}

/// Where the packages are not named after the libraries.
fn packages_of(libraries: &[&Library], facts: &Facts, hip: &Installation) -> Option<String> {
    match (hip.is_wheel(), hip.release >= NEW_PACKAGES) {
        (true, true) => {
            let mut archs = distinct(facts.listing.gpus.iter().map(|gpu| gpu.arch.as_str()));
            archs.extend(archs.is_empty().then_some("all"));
            Some(format!(
                "AMD's wheels for them: rocm[libraries,device-{}]",
                archs.join(",device-")
            ))
        }
        (true, false) => Some("AMD's wheel for them: rocm[libraries]".into()),
        (false, true) if !facts.is_windows() => {
            let bundles = distinct(
                libraries
                    .iter()
                    .filter_map(|library| library.bundle.as_deref()),
            );
            Some(format!(
                "AMD's packages for them: amdrocm-{}",
                bundles.join(", amdrocm-")
            ))
        }
        (false, _) => None,
    }
}

fn variables(facts: &Facts) -> Vec<String> {
    let (mut lines, mut unset) = (Vec::new(), Vec::new());
    for name in PATHS {
        match facts.listing.search.named_by(name) {
            Some(place) => {
                let path = Path::new(&place.path).display();
                lines.push(format!("{name}={path} {}", place.reason));
            }
            None => unset.push(name),
        }
    }
    for (name, value) in &facts.variables.0 {
        // Reports get pasted in public, so a variable that has no bearing keeps its value to itself.
        let Some(effect) = effect(facts, name, value) else {
            lines.push(format!("{name} is set"));
            continue;
        };
        let value = if value.is_empty() { "''" } else { value };
        lines.push(format!("{name}={value} {effect}"));
    }
    lines.extend((!unset.is_empty()).then(|| format!("not set: {}", unset.join(", "))));
    lines
}

/// The rest of a sentence that begins with the variable.
fn effect(facts: &Facts, name: &str, value: &str) -> Option<String> {
    let is_guilty = matches!(&facts.cause, Some(Cause::Variables(names)) if names.iter().any(|guilty| guilty == name));
    let hip = facts.listing.search.installation.as_ref();
    Some(match name {
        _ if is_guilty => "breaks HIP".into(),
        _ if variables::is_override(name) => effect_of_override(facts, name, value),
        _ if FILTERS.contains(&name) && facts.listing.failure.is_some() => "limits the GPUs".into(),
        _ if FILTERS.contains(&name) => {
            let (visible, all) = (facts.listing.gpus.len(), facts.unfiltered.len());
            format!("leaves {visible} of {all} GPUs")
        }
        DXG_DETECTION => match facts.listing.wsl_support {
            Some(WslSupport::BuiltIn | WslSupport::Lacking { .. }) => {
                "has no effect on this release".into()
            }
            _ => "is for WSL 2".into(),
        },
        DEVICE_LIBRARIES => match hip.map(|hip| hip.device_libraries.as_ref()) {
            Some(Some(dir)) if Path::new(dir).starts_with(value) => {
                "holds the device libraries".into()
            }
            Some(_) => "holds no device libraries".into(),
            None => "is for the compiler".into(),
        },
        _ => return effect_on_library(facts, name),
    })
}

fn effect_on_library(facts: &Facts, name: &str) -> Option<String> {
    let mut trials = facts.library_trials.iter();
    if let Some(trial) =
        trials.find(|trial| trial.guilty_variables.iter().any(|guilty| guilty == name))
    {
        return Some(format!("breaks {}", trial.job.title()));
    }
    let effect = match name {
        "ROCBLAS_TENSILE_LIBPATH" => "is where rocBLAS looks for its matrix kernels",
        "HIPBLASLT_TENSILE_LIBPATH" => "is where hipBLASLt looks for its matrix kernels",
        MIOPEN_CACHE => "is where MIOpen keeps its kernels",
        MIOPEN_TUNING => "is where MIOpen keeps its tuning",
        "NCCL_P2P_DISABLE" | "NCCL_SHM_DISABLE" | "NCCL_IB_DISABLE" => "is for RCCL's transports",
        "ROCM_SDK_TARGET_FAMILY" => "chooses among AMD's library wheels",
        _ if name.starts_with("ROCM_LIBS_SYS_") => "is for the checks of rocm-libs-sys",
        _ => return None,
    };
    Some(effect.into())
}

fn effect_of_override(facts: &Facts, name: &str, value: &str) -> String {
    if let Some(reason) = facts.why_override_is_idle(name) {
        return reason;
    }
    let Some(processor) = gfx::name_of_override(value) else {
        return "is not the three numbers of a GPU".into();
    };
    let gpus = match facts.overridden_by(name)[..] {
        [gpu] => format!("the {}", gpu.arch),
        _ if name != OVERRIDE => "one GPU".into(),
        _ if facts.variables.overrides().count() > 1 => "every other GPU".into(),
        _ => "every GPU".into(),
    };
    format!("makes HIP treat {gpus} as a {processor}")
}

fn driver(facts: &Facts) -> String {
    let driver = &facts.driver;
    let file = format!("{} {}", driver.device_file(), driver.access.predicate());
    let archs: Vec<_> = driver.gpus.iter().map(|gpu| gpu.arch.as_str()).collect();
    match driver.system {
        System::Windows => "Windows' graphics driver".into(),
        System::Wsl => format!("Windows' graphics driver, through WSL: {file}"),
        System::Linux if archs.is_empty() => file,
        System::Linux => format!("{file}; amdgpu lists {}", archs.join(", ")),
    }
}

fn gpus(screen: &mut Screen, facts: &Facts) {
    for (gpu, failure) in facts.tried() {
        let kind = if gpu.integrated { ", integrated" } else { "" };
        screen.row(
            &format!("GPU {}", gpu.index),
            &format!("{}, {}, {} MiB{kind}", gpu.name, gpu.arch, gpu.memory >> 20),
        );
        screen.row("", &steps(failure, Step::Check));
        screen.rows("", limits(gpu));
    }
    if facts.listing.gpus.is_empty() {
        screen.row("GPUs", "none that HIP lists");
        match facts.trials.first() {
            Some(failure) => screen.row(
                "",
                &format!("{} (for {REFERENCE_ARCH})", steps(failure, Step::Compile)),
            ),
            None => screen.row("", &steps(&facts.listing.failure, Step::Load)),
        }
    }
}

fn limits(gpu: &Gpu) -> [String; 2] {
    let address = gpu.pci_address.as_ref();
    let address = address.map_or(String::new(), |address| format!(", PCI {address}"));
    let (threads, shared) = (gpu.max_threads_per_block, gpu.shared_memory_per_block >> 10);
    [
        format!(
            "{} compute units, warp size {}{address}",
            gpu.compute_units, gpu.warp_size
        ),
        format!("up to {threads} threads and {shared} KiB of shared memory per block"),
    ]
}

fn steps(failure: &Option<Failure>, last: Step) -> String {
    let failed = failure.as_ref().map(|failure| failure.step);
    let steps = [
        (Step::Load, "load"),
        (Step::Compile, "compile"),
        (Step::Launch, "launch"),
        (Step::Check, "values"),
    ];
    let reached = steps
        .into_iter()
        .filter(|(step, _)| *step <= failed.unwrap_or(last));
    let verdict = |(step, name)| {
        format!(
            "{name} {}",
            if failed == Some(step) { "FAILED" } else { "ok" }
        )
    };
    reached.map(verdict).collect::<Vec<_>>().join(", ")
}
