//! HIP's version number, and the texts that it is read from.

use std::fmt;

/// A HIP version. It is not ROCm's: ROCm 10.0 holds HIP 7.15.
///
/// An installation's files may give only the major number. Patch numbers differ between packagers, so
/// this type has no `Ord`; compare with [`is_at_least`](Self::is_at_least).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    major: u32,
    minor: Option<u32>,
    patch: Option<u32>,
}

impl Version {
    /// The major number. A new one changes the ABI.
    pub fn major(self) -> u32 {
        self.major
    }

    /// The minor number, if known. A loaded runtime always has one.
    pub fn minor(self) -> Option<u32> {
        self.minor
    }

    /// The patch number, if known. It differs between packagers and identifies nothing.
    pub fn patch(self) -> Option<u32> {
        self.patch
    }

    /// Whether this is `major.minor` or later. An unknown minor counts as 0.
    pub fn is_at_least(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor.unwrap_or(0)) >= (major, minor)
    }

    pub(crate) const fn new(major: u32, minor: u32) -> Self {
        let (minor, patch) = (Some(minor), None);
        Self {
            major,
            minor,
            patch,
        }
    }

    /// Reads `6`, `6.4` or `6.4.43484-9a63ab0`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('-').next()?.split('.');
        let major = numbers.next()?.parse().ok()?;
        let minor = match numbers.next() {
            Some(minor) => Some(minor.parse().ok()?),
            None => None,
        };
        let patch = numbers.next().unwrap_or_default().parse().ok();
        Some(Self {
            major,
            minor,
            patch,
        })
    }

    /// Reads what `hipRuntimeGetVersion` gives.
    pub(crate) fn from_runtime(number: i32) -> Option<Self> {
        let number = u32::try_from(number)
            .ok()
            .filter(|&number| number >= 10_000_000)?;
        Some(Self {
            major: number / 10_000_000,
            minor: Some(number / 100_000 % 100),
            patch: Some(number % 100_000),
        })
    }

    /// Reads a file or soname such as `libamdhip64.so.6.4.60401`, whose third number is not HIP's.
    pub(crate) fn from_library_name(name: &str) -> Option<Self> {
        let version = Self::parse(name.split_once(".so.")?.1)?;
        Some(Self {
            patch: None,
            ..version
        })
    }

    /// Reads `#define HIP_VERSION_MAJOR 6` or `HIP_VERSION_MAJOR=6`, and the lines beside it.
    pub(crate) fn from_definitions(text: &str) -> Option<Self> {
        let number = |name: &str| {
            text.lines().find_map(|line| {
                let value = line
                    .split_once(name)?
                    .1
                    .trim_start_matches([' ', '\t', '=', '(']);
                value
                    .split(|c: char| !c.is_ascii_digit())
                    .next()?
                    .parse()
                    .ok()
            })
        };
        Some(Self {
            major: number("HIP_VERSION_MAJOR")?,
            minor: Some(number("HIP_VERSION_MINOR")?),
            patch: number("HIP_VERSION_PATCH"),
        })
    }

    /// Whether this may be `known`: the majors are equal, and the minors where both are known.
    pub(crate) fn fits(self, known: Option<Self>) -> bool {
        let Some(known) = known else { return true };
        let lacks_minor = self.minor.is_none() || known.minor.is_none();
        self.major == known.major && (lacks_minor || self.minor == known.minor)
    }
}

/// Writes the numbers that are known: `6`, `6.4` or `6.4.43484`.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.major)?;
        match (self.minor, self.patch) {
            (Some(minor), Some(patch)) => write!(f, ".{minor}.{patch}"),
            (Some(minor), None) => write!(f, ".{minor}"),
            (None, _) => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_source_gives_the_same_version(
            major in 1..100u32,
            minor in 0..100u32,
            patch in 0..100_000u32,
            line_end in "\r?\n",
            form in prop::sample::select(vec![("#define ", " "), ("#  define\t", "  "), ("", "="), ("\u{feff}", " = ")]),
        ) {
            let expected = Some(Version { major, minor: Some(minor), patch: Some(patch) });
            let (start, between) = form;
            let text = [("MAJOR", major), ("MINOR", minor), ("PATCH", patch)]
                .map(|(part, number)| format!("{start}HIP_VERSION_{part}{between}{number}{line_end}"))
                .concat();
            prop_assert_eq!(Version::from_definitions(&text), expected);
            prop_assert_eq!(Version::parse(&format!("{major}.{minor}.{patch}-9a63ab0")), expected);
            prop_assert_eq!(Version::from_runtime((major * 10_000_000 + minor * 100_000 + patch) as i32), expected);
            let name = format!("libamdhip64.so.{major}.{minor}.{patch}");
            prop_assert_eq!(Version::from_library_name(&name), Version::parse(&format!("{major}.{minor}")));
        }

        #[test]
        fn one_to_three_numbers_print_as_they_were_written(text in "(0|[1-9][0-9]{0,5})(\\.(0|[1-9][0-9]{0,5})){0,2}") {
            prop_assert_eq!(Version::parse(&text).map(|version| version.to_string()), Some(text));
        }

        #[test]
        fn a_damaged_major_or_minor_is_no_version(
            text in "[0-9]{0,2}[a-z_ ][0-9]?\\.4|6\\.([0-9]{0,2}[a-z_ ][0-9]?)?(\\.1)?|[1-9][0-9]{10}\\.4",
        ) {
            prop_assert_eq!(Version::parse(&text), None);
        }

        #[test]
        fn definitions_need_both_numbers(number in 0..100u32, part in "MAJOR|MINOR", value in "[A-Za-z_]{0,6}") {
            let other = if part == "MAJOR" { "MINOR" } else { "MAJOR" };
            let text = format!("#define HIP_VERSION_{part} {number}\n#define HIP_VERSION_{other} {value}\n");
            prop_assert_eq!(Version::from_definitions(&text), None);
        }
    }
}
