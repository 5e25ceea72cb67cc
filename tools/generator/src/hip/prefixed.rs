//! Each enumerator under the name that cubecl-hip-sys has for it: its enum's name, `_`, and its own.

use std::collections::BTreeSet;

use super::merged::{self, Releases};
use crate::types::Declarations;
use testbed::version::Version;

pub const PATH: &str = "compat/common/src/prefixed.rs";

pub fn file(releases: &Releases) -> String {
    // The replacements refuse to build for HIP 5.
    let releases = releases.range(Version(6, 0)..);
    let (versions, enumerators): (Vec<Version>, Vec<_>) = releases
        .map(|(version, release)| (version, enumerators(release)))
        .unzip();
    let mut text = String::new();
    for pair @ (owner, name) in enumerators.iter().flatten().collect::<BTreeSet<_>>() {
        let exists: Vec<bool> = enumerators.iter().map(|set| set.contains(pair)).collect();
        for cfg in merged::cfgs_where(&versions, &exists) {
            text.extend(cfg.map(|cfg| format!("#[cfg({cfg})] ")));
            text += &format!("pub use crate::raw::{name} as {owner}_{name};\n");
        }
    }
    text
}

/// Pairs of an enum and one of its enumerators.
fn enumerators(release: &Declarations) -> BTreeSet<(&String, &String)> {
    let enums = release.enums.iter();
    enums
        .flat_map(|(owner, names)| names.iter().map(move |name| (owner, name)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::api_of;

    #[test]
    fn a_name_exists_where_its_enum_has_the_enumerator() {
        let releases = [
            (Version(5, 7), "pub const old: E = 0;"),
            (Version(6, 1), "pub const a: E = 0; pub const b: E = 1;"),
            (Version(6, 4), "pub const a: E = 0; pub const b: F = 1;"),
            (Version(7, 1), "pub const a: E = 5; pub const b: u32 = 1;"),
        ];
        let releases = releases.map(|(version, constants)| {
            let api = api_of(&format!(
                "pub type E = c_uint; pub type F = c_uint; {constants}"
            ));
            (version, Declarations::parse(&api).unwrap())
        });
        assert_eq!(
            file(&releases.into()),
            "pub use crate::raw::a as E_a;\n\
             #[cfg(not(hip_6_4))] pub use crate::raw::b as E_b;\n\
             #[cfg(all(hip_6_4, not(hip_7_1)))] pub use crate::raw::b as F_b;\n"
        );
    }
}
