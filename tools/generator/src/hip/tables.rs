//! The files that are derived from the merged set, for the loader, the replacements and the manual.

use std::collections::BTreeMap;

use anyhow::Result;

use super::conflicts::{self, Conflict};
use super::merged::Releases;
use super::prefixed;
use testbed::version::Version;

/// Returns each file's path in the repository, and its text.
pub fn files(releases: &Releases) -> Result<Vec<(&'static str, String)>> {
    let conflicts = conflicts::find(releases)?;
    let flags = conflicts::changed_flags(releases)?;
    Ok(vec![
        ("bindings/versions.rs", versions(releases.keys()) + "\n"),
        ("bindings/conflicts.rs", conflict_table(&conflicts)),
        ("bindings/renamed_functions.rs", renamed_functions(releases)),
        ("bindings/status_names.rs", status_names(releases)),
        (prefixed::PATH, prefixed::file(releases)),
        (
            "docs/refused-functions.md",
            conflict_page(&conflicts, &flags),
        ),
    ])
}

fn versions<'a>(versions: impl IntoIterator<Item = &'a Version>) -> String {
    let pairs: Vec<_> = versions.into_iter().map(|set| (set.0, set.1)).collect();
    format!("&{pairs:?}")
}

fn slice(rows: impl IntoIterator<Item = String>) -> String {
    let rows: Vec<_> = rows
        .into_iter()
        .map(|row| format!("    {row},\n"))
        .collect();
    format!("&[\n{}]", rows.concat())
}

fn conflict_table(conflicts: &[Conflict]) -> String {
    slice(conflicts.iter().map(|conflict| {
        let (function, change) = (&conflict.function, &conflict.change);
        let (older, newer) = (versions(&conflict.older), versions(&conflict.newer));
        format!("Conflict {{ function: {function:?}, older: {older}, newer: {newer}, change: {change:?} }}")
    })) + "\n"
}

fn renamed_functions(releases: &Releases) -> String {
    let mut renames = BTreeMap::<(&str, &str), Vec<Version>>::new();
    for (&version, release) in releases {
        for (name, symbol) in &release.renames {
            if release.functions.contains_key(symbol) {
                renames.entry((name, symbol)).or_default().push(version);
            }
        }
    }
    let rows = renames.iter();
    slice(rows.map(|((name, symbol), sets)| format!("({name:?}, {symbol:?}, {})", versions(sets))))
        + "\n"
}

/// A pair of tables, for the runtime and for hiprtc.
fn status_names(releases: &Releases) -> String {
    // Two names for one value: HIP reports the other, and keeps these for old programs.
    const SECOND_NAMES: [&str; 3] = [
        "hipErrorInitializationError",
        "hipErrorMapBufferObjectFailed",
        "hipErrorMemoryAllocation",
    ];
    let [runtime, hiprtc] = ["hipError_t", "hiprtcResult"].map(|status| {
        let mut names = BTreeMap::new();
        for release in releases.values() {
            for name in &release.enums[status] {
                if !SECOND_NAMES.contains(&name.as_str()) && name != "hipErrorTbd" {
                    names.extend(release.value(name).map(|value| (value, name)));
                }
            }
        }
        slice(names.iter().map(|row| format!("{row:?}")))
    });
    format!("({runtime}, {hiprtc})\n")
}

fn conflict_page(conflicts: &[Conflict], flags: &[String]) -> String {
    let list = |versions: &[Version]| {
        let versions: Vec<_> = versions.iter().map(Version::to_string).collect();
        versions.join(", ")
    };
    let mut page = String::from(
        "# Refused functions\n\n\
         The ABI of these functions changed between HIP versions. If a program was built for a version in one column and\n\
         runs on a version in the other, the call returns `hipErrorNotSupported`, and `check` names the change. To call such\n\
         a function, build on the machine that runs the program, or set `ROCM_HIP_SYS_VERSION` to its version.\n\
         [HIP versions](versions.md#what-a-call-does-on-another-version) has the rules.\n\n\
         | Function | Between | and | Change |\n|---|---|---|---|\n",
    );
    for conflict in conflicts {
        let (older, newer) = (list(&conflict.older), list(&conflict.newer));
        page += &format!(
            "| `{}` | {older} | {newer} | {} |\n",
            conflict.function, conflict.change
        );
    }
    page += "\nThese flag macros changed their values:\n\n";
    for flag in flags {
        page += &format!("- {flag}\n");
    }
    page
}
