//! The parts of the build script that the library does not share.

#[cfg(feature = "bindgen")]
pub mod from_headers;
#[cfg(feature = "bindgen")]
mod generate;
pub mod metadata;

use crate::discover::shipped::{self, Set};
use crate::discover::{Environment, Version};

/// The shipped set that the user or docs.rs asks for, in place of a search.
pub fn pinned_set(environment: &Environment) -> Result<Option<Set>, String> {
    const VARIABLE: &str = "ROCM_HIP_SYS_VERSION";
    let Some(text) = environment.text(VARIABLE) else {
        return Ok(environment.is_on("DOCS_RS").then_some(shipped::NEWEST));
    };
    match Version::parse(text.trim_start_matches(['v', 'V'])) {
        Some(version) if shipped::has_major(version.major()) => Ok(Some(shipped::select(version))),
        _ => {
            let sets: Vec<_> = shipped::SETS
                .iter()
                .map(|(major, minor)| format!("{major}.{minor}"))
                .collect();
            Err(format!(
                "{VARIABLE} is {text:?}, which is no HIP version that rocm-hip-sys has bindings for. \
                 Set it to one of {}, or unset it to follow the installation.",
                sets.join(", ")
            ))
        }
    }
}
