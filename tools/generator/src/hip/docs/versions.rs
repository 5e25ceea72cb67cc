//! Which versions have a function, and how the documentation words a list of versions.

use std::collections::BTreeMap;

use testbed::version::Version;

use super::reference::{Entry, IN_CUBECL, RUNTIMES};
use crate::hip::merged::Releases;

/// For each version that was looked at, whether something holds there.
pub type Presence = BTreeMap<Version, bool>;

/// Which releases declare `function` in their headers.
pub fn declaring(function: &str, entry: &Entry, releases: &Releases) -> Presence {
    let sets = releases.iter();
    let sets = sets.map(|(&set, release)| (set, release.functions.contains_key(function)));
    let others =
        IN_CUBECL.map(|(version, _)| (version, entry.declared.contains(&version.to_string())));
    others.into_iter().chain(sets).collect()
}

/// Which releases can be called for `function`. Headers declare some functions long before the
/// library has them, so the exports decide wherever the library can be downloaded.
pub fn of_function(function: &str, entry: &Entry, releases: &Releases) -> Presence {
    let declaring = declaring(function, entry, releases);
    let exports = |version: Version| entry.exported.contains(&version.to_string());
    let declares = |version: Version| declaring.get(&version) == Some(&true);
    // A release without a library has the function if the libraries around it do. Otherwise its
    // headers decide, unless the release of the previous library declared it and did not export it.
    let presumed = |version: Version| {
        let before = RUNTIMES.into_iter().rfind(|&runtime| runtime < version);
        let after = RUNTIMES.into_iter().find(|&runtime| runtime > version);
        let is_kept = before.is_some_and(exports) && after.is_none_or(exports);
        is_kept
            || declares(version)
                && !before.is_some_and(|before| declares(before) && !exports(before))
    };
    let presumed = declaring
        .keys()
        .map(|&version| (version, presumed(version)));
    presumed
        .chain(RUNTIMES.map(|version| (version, exports(version))))
        .collect()
}

/// The first version at which something holds.
pub fn first(presence: &Presence) -> Option<Version> {
    presence
        .iter()
        .find_map(|(&version, has)| has.then_some(version))
}

/// Such as `5.2 to 5.7` or `6.1 and later`; `None` if it holds nowhere.
pub fn ranges(presence: &Presence) -> Option<String> {
    let versions: Vec<_> = presence.iter().collect();
    let runs = versions.chunk_by(|a, b| a.1 == b.1).filter(|run| *run[0].1);
    let ranges = runs.map(|run| match (run[0].0, run[run.len() - 1].0) {
        (first, last) if Some(last) == presence.keys().next_back() => format!("{first} and later"),
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first} to {last}"),
    });
    Some(ranges.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

/// The version before the first that has it, if releases lie between them that were not looked at.
pub fn last_known_without(presence: &Presence) -> Option<Version> {
    let first = first(presence)?;
    let (&before, _) = presence.range(..first).next_back()?;
    (before.0 == first.0 && before.1 + 1 < first.1).then_some(before)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn presence(has: [bool; 4]) -> Presence {
        let versions = [Version(5, 2), Version(5, 7), Version(6, 0), Version(6, 1)];
        versions.into_iter().zip(has).collect()
    }

    #[test]
    fn runs_of_versions_become_ranges() {
        let text = |has| ranges(&presence(has));
        assert_eq!(text([true; 4]).unwrap(), "5.2 and later");
        assert_eq!(text([true, true, false, false]).unwrap(), "5.2 to 5.7");
        assert_eq!(
            text([true, false, true, true]).unwrap(),
            "5.2, 6.0 and later"
        );
        assert_eq!(text([false; 4]), None);
    }

    #[test]
    fn a_gap_before_the_first_version_is_reported() {
        let gap = |has| last_known_without(&presence(has));
        assert_eq!(gap([false, true, true, true]), Some(Version(5, 2)));
        assert_eq!(gap([false, false, false, true]), None);
    }
}
