//! Which set of bindings a build compiles.

use std::env;

use crate::discover::shipped::{self, Set, PIN, SETS};
use crate::discover::{Environment, Installation, Version};
use crate::text::shown;

/// The oldest set that the features `hip-6-4` and so on allow.
#[derive(Clone, Copy)]
pub struct Minimum(Option<Set>);

impl Minimum {
    pub fn of_features() -> Self {
        let is_on = |(major, minor): &Set| {
            env::var_os(format!("CARGO_FEATURE_HIP_{major}_{minor}")).is_some()
        };
        Self(SETS.iter().copied().rfind(is_on))
    }

    /// The set for `installation`, or else the newest, unless the features ask for a newer.
    pub fn select(self, installation: Option<&Installation>) -> Set {
        let set = installation.map_or(shipped::NEWEST, |found| shipped::select(found.version()));
        set.max(self.0.unwrap_or(set))
    }

    /// Features `link` and `bindgen` take their functions from the installation, which must have them.
    pub fn require_of(self, installation: &Installation, feature: &str) -> Result<(), String> {
        let (version, prefix) = (installation.version(), shown(installation.prefix()));
        self.require(version, || {
            format!(
                "feature `{feature}` uses the installation, which is HIP {version} in {prefix}. \
                 Set ROCM_PATH to a newer ROCm, or build without `{feature}`: a function that the \
                 runtime lacks is then refused when it is called."
            )
        })
    }

    /// Fails if `version` is too old. `conflict` says where it came from, and what to do.
    fn require(self, version: Version, conflict: impl FnOnce() -> String) -> Result<(), String> {
        // A major alone stands for its oldest set, as it does in the selection.
        let its_minor = version.minor().unwrap_or(shipped::select(version).1);
        match self.0 {
            Some((major, minor)) if (version.major(), its_minor) < (major, minor) => Err(format!(
                "feature `hip-{major}-{minor}` of rocm-hip-sys needs HIP {major}.{minor} or later, \
                 but {}\n`cargo tree -e features -i rocm-hip-sys` shows which package turns the \
                 feature on.",
                conflict()
            )),
            _ => Ok(()),
        }
    }
}

/// The shipped set that the user or docs.rs asks for, in place of a search.
pub fn pinned_set(environment: &Environment, minimum: Minimum) -> Result<Option<Set>, String> {
    let version = pinned_version(environment)?;
    let on_docs_rs = environment.is_on("DOCS_RS").then(|| minimum.select(None));
    let pinned = version.map(shipped::select).or(on_docs_rs);

    #[cfg(feature = "__compat")]
    let pinned = {
        let requested = super::cubecl::pinned_set(environment, pinned)?;
        if let Some((major, minor)) = requested.filter(|_| requested != pinned) {
            minimum.require(Version::new(major, minor), || {
                format!(
                    "CUBECL_HIP_SYS_HIP_VERSION_OVERRIDE or CUBECL_HIP_SYS_HIP_VERSION_DEFAULT \
                     selects HIP {major}.{minor}. Raise the variable, or unset it."
                )
            })?;
            return Ok(requested);
        }
        requested
    };

    if let Some(version) = version {
        minimum.require(version, || {
            format!("{PIN} asks for HIP {version}. Raise the variable, or unset it.")
        })?;
    }
    Ok(pinned)
}

fn pinned_version(environment: &Environment) -> Result<Option<Version>, String> {
    let Some(text) = environment.text(PIN) else {
        return Ok(None);
    };
    match Version::parse_setting(&text) {
        Some(version) if shipped::has_major(version.major()) => Ok(Some(version)),
        _ => Err(format!(
            "{PIN} is {text:?}, which is not a HIP version that rocm-hip-sys has bindings for. \
             Set it to one of {}, or unset it to follow the installation.",
            listed(SETS)
        )),
    }
}

/// `6.4, 7.1`
pub fn listed(sets: &[Set]) -> String {
    let names = sets.iter().map(|(major, minor)| format!("{major}.{minor}"));
    names.collect::<Vec<_>>().join(", ")
}
