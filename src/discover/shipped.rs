//! The sets of bindings that the crate ships, and which one serves a version.

use super::Version;

/// A set's major and minor.
pub type Set = (u32, u32);

/// The variable with which a user chooses the set, in place of a search.
pub const PIN: &str = "ROCM_HIP_SYS_VERSION";

/// Oldest first.
pub const SETS: &[Set] = include!("../../bindings/versions.rs");
pub const OLDEST: Set = SETS[0];
pub const NEWEST: Set = SETS[SETS.len() - 1];

pub fn has_major(major: u32) -> bool {
    SETS.iter().any(|set| set.0 == major)
}

/// The sets on either side of `version` within its major: twice the same one if it is shipped or
/// lies beyond them all. An unknown major counts as the nearest set.
pub fn neighbours(version: Version) -> [Set; 2] {
    let major = version.major().clamp(OLDEST.0, NEWEST.0);
    let of_major = &SETS
        [SETS.partition_point(|set| set.0 < major)..SETS.partition_point(|set| set.0 <= major)];
    // An unknown minor may lie anywhere within its major.
    let lowest = (version.major(), version.minor().unwrap_or(0));
    let highest = (version.major(), version.minor().unwrap_or(u32::MAX));
    let below = of_major
        .iter()
        .rfind(|&&set| set <= lowest)
        .or(of_major.first());
    let above = of_major
        .iter()
        .find(|&&set| set >= highest)
        .or(of_major.last());
    [*below.unwrap_or(&NEWEST), *above.unwrap_or(&NEWEST)]
}

/// The set to compile for `version`: the newest of its major that is not newer, else the oldest.
pub fn select(version: Version) -> Set {
    neighbours(version)[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_lies_between_the_right_sets() {
        for (version, expected) in [
            ("5.0.1", [(5, 2), (5, 2)]),
            ("5.4.22804", [(5, 2), (5, 7)]),
            ("6", [(6, 1), (6, 4)]),
            ("6.0.32831", [(6, 1), (6, 1)]),
            ("6.3.42134", [(6, 2), (6, 4)]),
            ("6.4.99999", [(6, 4), (6, 4)]),
            ("7.0.51831", [(7, 1), (7, 1)]),
            ("7.13.99004", [(7, 2), (7, 14)]),
            ("7.99.0", [NEWEST, NEWEST]),
            ("99", [NEWEST, NEWEST]),
            ("4.5", [OLDEST, OLDEST]),
        ] {
            let sets = neighbours(Version::parse(version).unwrap());
            assert_eq!(sets, expected, "{version}");
        }
    }
}
