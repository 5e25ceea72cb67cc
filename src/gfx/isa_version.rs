//! From the version of an instruction set to its processor's name: 9.0.10 is `gfx90a`.

/// Makes the runtime on Linux take every GPU for another processor. With `_<node>` appended, it
/// applies to one GPU.
pub const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// For the driver's `gfx_target_version`, which has two decimal digits each for the minor version
/// and the stepping: 90010 is 9.0.10.
pub fn name_of_driver_version(version: u32) -> Option<String> {
    name(version / 10_000, version / 100 % 100, version % 100)
}

/// For a value of [`OVERRIDE`]. The runtime takes space before the numbers, and nothing after them.
pub fn name_of_override(value: &str) -> Option<String> {
    let (major, rest) = value.trim_start().split_once('.')?;
    let (minor, stepping) = rest.split_once('.')?;
    name(
        major.parse().ok()?,
        minor.parse().ok()?,
        stepping.parse().ok()?,
    )
}

fn name(major: u32, minor: u32, stepping: u32) -> Option<String> {
    // A second digit would shift the others and name another processor.
    if minor > 9 || stepping > 15 {
        return None;
    }
    Some(format!("gfx{major}{minor}{stepping:x}"))
}
