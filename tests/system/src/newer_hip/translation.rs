//! The attribute that HIP 7.0 numbers in its own way. No registry has that release, so it is a mock.

use std::fs;

use anyhow::Result;
use testbed::clean_env::without_rocm;
use testbed::package::Package;
use testbed::process::Run;
use testbed::version::Version;

use crate::harness::{tests, Test};
use crate::support::mock;

pub fn tests() -> Vec<Test> {
    tests![the_chip_id_is_right_on_7_0_and_after]
}

/// Answers 0x744c for the chip's ID, and 256 for the number of registers, which 7.0 does not tell.
const GET_ATTRIBUTE: &str = "
int hipDeviceGetAttribute(int *value, int attribute, int device) {
    int is_7_0 = VERSION < 70100000;
    if (device != 1) return 101;
    if (attribute == (is_7_0 ? 10019 : 10020)) return *value = 0x744c, 0;
    if (attribute == 10019) return *value = 256, 0;
    if (attribute == 87) return *value = 32, 0;
    return 1;
}
";

const PROGRAM: &str = r#"
use rocm_hip_sys::*;

fn main() {
    for attribute in [hipDeviceAttributePciChipId, hipDeviceAttributeMaxAvailableVgprsPerThread, hipDeviceAttributeWarpSize] {
        let mut value = 0;
        let status = unsafe { hipDeviceGetAttribute(&mut value, attribute, 1) };
        print!("{status}:{value:x} ");
    }
}
"#;

fn the_chip_id_is_right_on_7_0_and_after() -> Result<()> {
    let package = Package::with_features(&["hip-7-1"])?;
    package.write("src/main.rs", PROGRAM)?;
    package.cargo("build").succeeds()?;
    let program = package.program("dependent")?;
    let source = package.dir().join("attribute.c");
    fs::write(&source, GET_ATTRIBUTE)?;

    for (version, expected) in [
        ("70051831", "0:744c 1:0 0:20 "),
        ("70125424", "0:744c 0:100 0:20 "),
    ] {
        let prefix = package.dir().join(version);
        let options = [
            "-DRUNTIME",
            &format!("-DVERSION={version}"),
            "-Wl,-soname,libamdhip64.so.7",
            &source.to_string_lossy(),
        ];
        mock::build(
            "cc",
            Version(6, 2),
            &options,
            &prefix.join("lib/libamdhip64.so.7"),
        )?;
        without_rocm(&program)
            .env("ROCM_PATH", prefix)
            .succeeds()?
            .says(expected)?;
    }
    Ok(())
}
