//! AMD's wheels, which split an installation over several packages of one Python environment.

use std::path::{Path, PathBuf};

use crate::discover::layout::AMD_WHEEL;
use crate::discover::Environment;
use crate::files;

/// It holds hard links to the other wheels' libraries, but not always to their data.
const DEVEL: &str = "_rocm_sdk_devel";
/// Alone, or followed by a family of GPUs such as `_gfx110X_all`.
const LIBRARIES: &str = "_rocm_sdk_libraries";

pub fn is_wheel(prefix: &Path) -> bool {
    prefix.ends_with(AMD_WHEEL) || prefix.ends_with(DEVEL)
}

/// The library wheels beside `prefix`, best first. `gpus` lists the architectures that matter, the
/// most important first, and is called only if there is a choice.
pub fn of_libraries(
    prefix: &Path,
    gpus: &dyn Fn() -> Vec<String>,
    environment: &Environment,
) -> Vec<PathBuf> {
    let Some(packages) = prefix.parent().filter(|_| is_wheel(prefix)) else {
        return Vec::new();
    };
    let all = files::entries_starting_with(packages, LIBRARIES);
    if all.len() < 2 {
        return all;
    }
    // The order is that of AMD's Python package, so that both load the same libraries.
    let mut families = Vec::from_iter(environment.text("ROCM_SDK_TARGET_FAMILY"));
    for gpu in gpus() {
        let mut any_stepping = gpu.clone();
        any_stepping.pop();
        families.push(any_stepping + "x");
        families.push(gpu);
    }
    // The wheel for all families.
    families.push(String::new());
    let mut ordered = Vec::new();
    for family in &families {
        let family = family.to_ascii_lowercase().replace('-', "_");
        for wheel in &all {
            let name = files::name(wheel).to_ascii_lowercase();
            let own = name[LIBRARIES.len()..].trim_start_matches('_');
            if own == family || own.split('_').next() == Some(&family) {
                ordered.push(wheel.clone());
            }
        }
    }
    ordered.extend(all);
    files::without_repeats(ordered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wheel_of_the_gpus_family_comes_first() {
        let packages = tempfile::tempdir().unwrap();
        for family in [
            "",
            "_gfx110X_all",
            "_gfx1151",
            "_gfx120X_all",
            "_gfx94X_dcgpu",
        ] {
            std::fs::create_dir(packages.path().join(format!("{LIBRARIES}{family}"))).unwrap();
        }
        for (prefix, gpus, chosen, expected) in [
            (AMD_WHEEL, "gfx1102", "", "_gfx110X_all"),
            (DEVEL, "gfx1151", "", "_gfx1151"),
            (AMD_WHEEL, "gfx942 gfx1151", "", "_gfx94X_dcgpu"),
            (AMD_WHEEL, "gfx906 gfx1151", "", "_gfx1151"),
            (AMD_WHEEL, "gfx1150", "", ""),
            (AMD_WHEEL, "gfx942", "gfx110X-all", "_gfx110X_all"),
        ] {
            let environment =
                Environment::current().with_variable("ROCM_SDK_TARGET_FAMILY", chosen);
            let list = || gpus.split(' ').map(str::to_owned).collect();
            let wheels = of_libraries(&packages.path().join(prefix), &list, &environment);
            assert_eq!(
                files::name(&wheels[0]),
                format!("{LIBRARIES}{expected}"),
                "{gpus}"
            );
            assert_eq!(wheels.len(), 5);
        }
    }
}
