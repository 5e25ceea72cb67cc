//! Which of the compared releases a loaded library is, and what that means for each function
//! and enumerator.

use std::env;

use rocm_hip_sys::Library;

const OVERRIDE: &str = "ROCM_LIBS_SYS_ASSUME_HIP";

/// The version of HIP whose libraries the bindings were made from.
pub const BASE: (u32, u32) = (7, 2);

/// A release of one library that the generator compared with the bindings.
pub struct Release {
    /// The version of HIP that it goes with.
    pub hip: (u32, u32),
    pub soname: u32,
    /// Sorted by name. A function that is not here has the bindings' name and ABI.
    pub changes: &'static [(&'static str, Change)],
    /// An enumerator that is not here has the bindings' number.
    pub enumerators: &'static [Changed],
}

/// An enumerator of the bindings that a release lacks or numbers differently.
#[derive(Clone, Copy, PartialEq)]
pub struct Changed {
    /// The name of the enum.
    pub of: &'static str,
    pub name: &'static str,
    pub ours: u32,
    /// `None` if the release lacks it.
    pub theirs: Option<u32>,
}

pub const fn changed(
    of: &'static str,
    name: &'static str,
    ours: u32,
    theirs: Option<u32>,
) -> Changed {
    Changed {
        of,
        name,
        ours,
        theirs,
    }
}

pub enum Change {
    Absent,
    /// The symbol that has the bindings' ABI.
    Routed(&'static str),
    Refused(&'static str),
}

/// What is known of a loaded library.
pub struct Loaded<'a> {
    pub title: &'a str,
    pub releases: &'a [Release],
    hip: (u32, u32),
    soname: Option<&'a str>,
    /// The value of the override, if it is set.
    assumed: Option<String>,
}

impl<'a> Loaded<'a> {
    pub fn new(title: &'a str, releases: &'a [Release], library: Library) -> Result<Self, String> {
        let version = rocm_hip_sys::load()
            .map_err(|error| error.to_string())?
            .installation()
            .version();
        let assumed = env::var_os(OVERRIDE).map(|value| value.to_string_lossy().trim().to_owned());
        Ok(Self {
            title,
            releases,
            hip: (version.major(), version.minor().unwrap_or_default()),
            soname: library.soname(),
            assumed: assumed.filter(|value| !value.is_empty()),
        })
    }

    /// The version of HIP whose release of the library this one counts as.
    pub fn counts_as(&self) -> Result<(u32, u32), String> {
        // Windows has no sonames, and some wheels take the number out.
        let number = self
            .soname
            .and_then(|name| name.split_once(".so.")?.1.split('.').next());
        let fits = |release: &Release| {
            release.hip.0 == self.hip.0
                && number.map_or(true, |number| number.parse() == Ok(release.soname))
        };
        if self.releases.iter().any(fits) {
            return Ok(self.hip);
        }
        let assumed = self.assumed.as_deref().and_then(|text| {
            let mut numbers = text.trim_start_matches(['v', 'V']).split('.');
            Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
        });
        assumed
            .filter(|&hip| self.neighbours(hip).next().is_some())
            .ok_or_else(|| self.why_unknown())
    }

    /// The releases that judge the version `hip`: its own, or else the next older and the next newer
    /// of its major. Nothing tells when a change between those two came, so the tables of both apply.
    pub fn neighbours(&self, hip: (u32, u32)) -> impl Iterator<Item = &'a Release> {
        let mut of_its_major = self
            .releases
            .iter()
            .filter(|release| release.hip.0 == hip.0);
        let older = of_its_major.clone().rfind(|release| release.hip < hip);
        let newer = of_its_major.find(|release| release.hip >= hip);
        let is_its_own = newer.is_some_and(|release| release.hip == hip);
        older.filter(|_| !is_its_own).into_iter().chain(newer)
    }

    fn why_unknown(&self) -> String {
        let (title, (major, minor)) = (self.title, self.hip);
        let list = |describe: fn(&Release) -> String| {
            Vec::from_iter(self.releases.iter().map(describe)).join(", ")
        };
        let known =
            list(|Release { hip, soname, .. }| format!("HIP {}.{} (.so.{soname})", hip.0, hip.1));
        let values = list(|Release { hip, .. }| format!("{}.{}", hip.0, hip.1));
        let soname = self
            .soname
            .map(|name| format!(" ({name})"))
            .unwrap_or_default();
        let remedy = match &self.assumed {
            Some(value) => format!("{OVERRIDE} is {value:?}, but must be one of {values}"),
            None => format!("Install one of those, or set {OVERRIDE} to one of {values} to treat it as that version at your own risk"),
        };
        format!(
            "the {title}{soname} that goes with HIP {major}.{minor} may have another ABI, since rocm-libs-sys \
             was compared only with that of {known}. {remedy}."
        )
    }

    /// The symbol to call for `function`, or why none is safe. `is_exported` tells whether the
    /// library has a symbol of that very name.
    pub fn symbol(
        &self,
        function: &'static str,
        is_exported: bool,
    ) -> Result<&'static str, String> {
        let hip = self.counts_as()?;
        let mut symbol = function;
        for release in self.neighbours(hip) {
            let Ok(index) = release
                .changes
                .binary_search_by_key(&function, |(name, _)| name)
            else {
                continue;
            };
            let (title, (major, minor)) = (self.title, release.hip);
            match release.changes[index].1 {
                Change::Routed(other) => symbol = other,
                // The loader has its own words for a missing symbol.
                Change::Absent if !is_exported => {}
                Change::Absent => return Err(format!("the {title} of HIP {major}.{minor} does not declare it, so its ABI is not known")),
                Change::Refused(change) => {
                    return Err(format!(
                        "its ABI in the {title} of HIP {major}.{minor} is not that of the bindings, which are for {}.{}: {change}",
                        BASE.0, BASE.1
                    ))
                }
            }
        }
        Ok(symbol)
    }
}

#[cfg(test)]
mod tests {
    use super::Change::*;
    use super::*;

    const RELEASES: &[Release] = &[
        Release {
            hip: (6, 4),
            soname: 2,
            changes: &[
                ("added", Absent),
                ("gemm", Routed("gemm_v2")),
                ("odd", Refused("T grew")),
            ],
            enumerators: &[],
        },
        Release {
            hip: (7, 2),
            soname: 3,
            changes: &[],
            enumerators: &[],
        },
        Release {
            hip: (7, 15),
            soname: 3,
            changes: &[("gemm", Refused("E moved"))],
            enumerators: &[],
        },
    ];

    fn symbol(
        hip: (u32, u32),
        soname: Option<&str>,
        assumed: Option<&str>,
        function: &'static str,
    ) -> Result<&'static str, String> {
        let (title, releases, assumed) = ("hipX", RELEASES, assumed.map(str::to_owned));
        Loaded {
            title,
            releases,
            hip,
            soname,
            assumed,
        }
        .symbol(function, true)
    }

    #[test]
    fn each_version_gets_the_tables_of_its_neighbours() {
        for (hip, soname, expected) in [
            ((6, 0), Some("libx.so.2"), Some("gemm_v2")),
            ((6, 4), None, Some("gemm_v2")),
            ((6, 4), Some("libx.so"), Some("gemm_v2")),
            ((7, 0), Some("libx.so.3"), Some("gemm")),
            ((7, 2), Some("libx.so.3.2"), Some("gemm")),
            ((7, 9), Some("libx.so.3"), None),
            ((7, 16), None, None),
        ] {
            assert_eq!(symbol(hip, soname, None, "gemm").ok(), expected, "{hip:?}");
            assert_eq!(symbol(hip, soname, None, "same"), Ok("same"));
        }
    }

    #[test]
    fn a_refusal_gives_the_change() {
        let reason = |function| symbol((6, 4), None, None, function).unwrap_err();
        assert!(reason("odd")
            .ends_with("HIP 6.4 is not that of the bindings, which are for 7.2: T grew"));
        assert_eq!(
            reason("added"),
            "the hipX of HIP 6.4 does not declare it, so its ABI is not known"
        );
    }

    #[test]
    fn what_was_not_compared_is_refused_by_name_until_overridden() {
        for (hip, soname) in [
            ((5, 7), "libx.so.0"),
            ((8, 0), "libx.so.3"),
            ((7, 2), "libx.so.4"),
            ((6, 4), "libx.so.3"),
        ] {
            let reason = symbol(hip, Some(soname), None, "same").unwrap_err();
            let named = format!("hipX ({soname}) that goes with HIP {}.{}", hip.0, hip.1);
            assert!(
                reason.contains(&named) && reason.contains(OVERRIDE),
                "{reason}"
            );
            for (assumed, expected) in [
                ("6.4", "gemm_v2"),
                ("v6.4.3", "gemm_v2"),
                ("6.2", "gemm_v2"),
                ("7.2", "gemm"),
            ] {
                assert_eq!(
                    symbol(hip, Some(soname), Some(assumed), "gemm"),
                    Ok(expected)
                );
            }
        }
    }

    #[test]
    fn the_override_leaves_known_versions_alone_and_names_its_values() {
        assert_eq!(symbol((6, 4), None, Some("7.2"), "gemm"), Ok("gemm_v2"));
        let reason = symbol((5, 7), None, Some("1"), "gemm").unwrap_err();
        assert!(
            reason.ends_with("is \"1\", but must be one of 6.4, 7.2, 7.15."),
            "{reason}"
        );
    }
}
