//! Finds HIP, selects the bindings, and tells Cargo.

// These two are also public API, most of which a build script does not call.
#[allow(dead_code)]
#[path = "src/description/mod.rs"]
mod description;
#[allow(dead_code, unused_imports)]
#[path = "src/discover/mod.rs"]
mod discover;

#[path = "src/directives/mod.rs"]
mod directives;
#[path = "src/files.rs"]
mod files;
#[path = "src/os_bytes.rs"]
mod os_bytes;
#[path = "src/text.rs"]
mod text;

mod build_script;

use std::process::ExitCode;

use build_script::selection::{pinned_set, Minimum};
use build_script::{metadata, watched};
use directives::Directives;
use discover::{Environment, ExtraMajors, Trace};

const LINK: bool = cfg!(feature = "link");
const BINDGEN: bool = cfg!(feature = "bindgen");

fn main() -> ExitCode {
    match configure().and_then(Directives::print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn configure() -> Result<Directives, String> {
    let mut environment = Environment::of_build_script();
    if BINDGEN {
        environment.extra_majors = ExtraMajors::WithHeaders;
    }
    let mut cargo = Directives::for_build_script()?;
    cargo.add(
        "rustc-env",
        &format!("ROCM_HIP_SYS_TARGET={}", environment.target.triple),
    );

    let minimum = Minimum::of_features();
    let trace = if let Some(set) = pinned_set(&environment, minimum)? {
        metadata::select(&mut cargo, set, None)?;
        if LINK {
            directives::link::by_name(&mut cargo, set.0, &environment);
        }
        None
    } else {
        let trace = environment.search();
        follow_installation(&mut cargo, &trace, minimum, &environment)?;
        Some(trace)
    };
    // A program that loads HIP searches again when it runs, so fewer variables matter to its build.
    if LINK || BINDGEN {
        cargo.rerun_if_variables_change(&environment);
    } else {
        for name in watched::variables_that_mattered(&environment, trace.as_ref()) {
            cargo.add("rerun-if-env-changed", &name);
        }
    }
    Ok(cargo)
}

fn follow_installation(
    cargo: &mut Directives,
    trace: &Trace,
    minimum: Minimum,
    environment: &Environment,
) -> Result<(), String> {
    cargo.report(trace, environment);
    let installation = trace.installation();
    if LINK || BINDGEN {
        let feature = if LINK { "link" } else { "bindgen" };
        let installation = installation
            .as_ref()
            .map_err(|error| format!("feature `{feature}` needs HIP at build time, but {error}"))?;
        minimum.require_of(installation, feature)?;
    }
    let installation = installation.ok();
    let remembered = installation.filter(|_| !environment.is_cross_build);
    metadata::select(cargo, minimum.select(installation), remembered)?;
    if let Some(installation) = installation {
        metadata::describe(cargo, installation, environment);
        #[cfg(feature = "bindgen")]
        build_script::from_headers::generate(cargo, installation, environment)?;
        if LINK {
            directives::link::to(cargo, installation, environment)?;
        }
    }
    Ok(())
}
