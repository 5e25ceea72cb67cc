//! The two variables with which users of cubecl-hip-sys select their bindings.
//!
//! Cargo runs this build script before those of the replacements in `compat/`, so the variables are read
//! here, under the feature `__compat` that the replacements turn on.

use crate::discover::shipped::{self, Set};
use crate::discover::{Environment, Version};

const OVERRIDE: &str = "CUBECL_HIP_SYS_HIP_VERSION_OVERRIDE";
const DEFAULT: &str = "CUBECL_HIP_SYS_HIP_VERSION_DEFAULT";

/// CubeCL calls `hipGetDevicePropertiesR0600`, which came with HIP 6.
const OLDEST_MAJOR: u32 = 6;

/// Patch numbers have no order and do not tell their release, so only a list can translate them.
const RELEASES: [&str; 20] = [
    "5.2.21153",
    "5.7.31921",
    "6.0.32831",
    "6.1.40091",
    "6.2.41134",
    "6.3.42131",
    "6.3.42133",
    "6.3.42134",
    "6.4.43482",
    "6.4.43483",
    "6.4.43484",
    "7.0.51831",
    "7.1.25424",
    "7.1.52801",
    "7.1.52802",
    "7.2.26015",
    "7.2.53211",
    "7.13.99004",
    "7.14.60850",
    "7.15.26333",
];

/// The set to compile in place of a search, given the one that this crate's own variable pins.
pub fn pinned_set(environment: &Environment, pinned: Option<Set>) -> Result<Option<Set>, String> {
    let read = |variable| Some((variable, environment.text(variable)?));
    let default = read(DEFAULT).filter(|_| pinned.is_none());
    let Some((variable, value)) = read(OVERRIDE).or(default) else {
        return Ok(pinned);
    };
    let trace = pinned.is_none().then(|| environment.search());
    let installed = trace.and_then(|trace| Some(trace.installation().ok()?.version()));
    if variable == DEFAULT && installed.is_some() {
        return Ok(None);
    }
    let set = requested_set(&value, installed).map_err(|problem| {
        let usable = releases().filter(|release| release.major() >= OLDEST_MAJOR);
        let patches: Vec<_> = usable.filter_map(patch_of).collect();
        format!(
            "{variable} is {value:?}, which is {problem}. Set it to a HIP version such as 6.4 or \
             to one of {}, or unset it.",
            patches.join(", ")
        )
    })?;
    // A request for the installation's own set changes nothing: the program remembers where it is.
    Ok(Some(set).filter(|&set| installed.map(shipped::select) != Some(set)))
}

/// The set for `value`, which is a patch number or a version. The error says what else it is.
fn requested_set(value: &str, installed: Option<Version>) -> Result<Set, String> {
    let mut known = installed.into_iter().chain(releases());
    let version = known
        .find(|&release| patch_of(release).as_deref() == Some(value))
        .or_else(|| Version::parse_setting(value));
    let numbers = version.and_then(|version| Some((version.major(), version.minor()?)));
    let (major, minor) = numbers.ok_or("not a known patch number of HIP")?;
    if major < OLDEST_MAJOR {
        Err(format!(
            "HIP {major}.{minor}, and CubeCL needs HIP {OLDEST_MAJOR} or later"
        ))
    } else if shipped::has_major(major) {
        Ok(shipped::select(Version::new(major, minor)))
    } else {
        Err(format!(
            "HIP {major}.{minor}, for which rocm-hip-sys has no bindings"
        ))
    }
}

fn releases() -> impl Iterator<Item = Version> {
    RELEASES.into_iter().filter_map(Version::parse)
}

fn patch_of(version: Version) -> Option<String> {
    Some(version.patch()?.to_string())
}
