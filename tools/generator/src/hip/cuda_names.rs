//! CUDA's names for those of HIP and ROCm's libraries, from the tables of AMD's hipify-perl.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{ensure, Result};
use regex::Regex;
use testbed::downloads::{self, Origin};

/// For each of AMD's names, CUDA's, with the runtime API's before the driver API's.
pub type CudaNames = BTreeMap<String, Vec<String>>;

/// Downloads hipify-perl and reads its tables. Debian replaces the package, so results are committed.
pub fn read() -> Result<CudaNames> {
    let origin = Origin::DebianAlone {
        suites: &["experimental", "sid"],
        packages: &["hipify-perl"],
    };
    let prefix = downloads::fetch_from("hipify-perl", origin)?.prefix;
    parse(&fs::read_to_string(prefix.join("bin/hipify-perl"))?)
}

fn parse(script: &str) -> Result<CudaNames> {
    let substitution = Regex::new(r#"subst\("(\w+)", "(\w+)""#)?;
    let mut names = CudaNames::new();
    for found in substitution.captures_iter(script) {
        let (_, [cuda, amd]) = found.extract();
        if cuda != amd {
            names.entry(amd.into()).or_default().push(cuda.into());
        }
    }
    ensure!(
        !names.is_empty(),
        "hipify-perl has no `subst(\"cuda…\", \"hip…\"` lines; its format has changed"
    );
    for cuda in names.values_mut() {
        cuda.sort_by_key(|name| (!name.starts_with("cuda"), name.clone()));
        cuda.dedup();
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_collected_and_header_files_left_out() {
        let script = r#"
            subst("cuMemAlloc", "hipMalloc", "memory");
            subst("cudaMalloc", "hipMalloc", "memory");
            subst("cudaMalloc", "hipMalloc", "memory");
            subst("cudnn.h", "miopen\/miopen.h", "include");
        "#;
        let expected = ["cudaMalloc", "cuMemAlloc"].map(String::from).to_vec();
        assert_eq!(
            parse(script).unwrap(),
            [("hipMalloc".into(), expected)].into()
        );
        assert!(parse("print 1;").is_err());
    }
}
