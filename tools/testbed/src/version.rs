//! HIP's major.minor: the key of a set of bindings.

use std::fmt;
use std::fs;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    pub fn cfg(self) -> String {
        format!("hip_{}_{}", self.0, self.1)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// Reads the first two numbers of `6.4` or `6.4.43484`.
impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut numbers = text.split('.').map(|number| number.parse().ok());
        let mut next = || numbers.next().flatten();
        let version = next().zip(next()).map(|(major, minor)| Self(major, minor));
        version.with_context(|| format!("{text:?} is not a version such as 6.4"))
    }
}

/// The major.minor.patch of the headers in `include_dir`.
pub fn of_headers(include_dir: &Path) -> Result<String> {
    let path = include_dir.join("hip/hip_version.h");
    let header = fs::read_to_string(&path).with_context(|| {
        format!("cannot read {path:?}; name the folder that holds hip/, such as /opt/rocm/include")
    })?;
    let numbers = ["MAJOR", "MINOR", "PATCH"].map(|part| {
        let definition = format!("#define HIP_VERSION_{part} ");
        let number = header
            .lines()
            .find_map(|line| line.strip_prefix(&definition));
        number
            .map(str::trim)
            .context("hip_version.h lacks a number")
    });
    Ok(numbers.into_iter().collect::<Result<Vec<_>>>()?.join("."))
}
