//! The features `hip-6-4` and so on, and `if_hip!`, from a user's package.

use std::fs;
use std::process::Command;

use anyhow::{ensure, Result};
use generator::hip::sources;
use testbed::downloads;
use testbed::package::Package;
use testbed::paths;
use testbed::process::Run;

use crate::harness::{tests, Test};

pub fn tests() -> Vec<Test> {
    tests![
        each_set_but_the_oldest_has_a_feature,
        a_newer_function_builds_on_6_4_and_is_refused_there,
        the_highest_minimum_wins_and_never_lowers_the_set,
        a_minimum_that_cannot_be_met_stops_with_one_error,
        if_hip_names_the_versions_that_it_takes,
    ]
}

fn each_set_but_the_oldest_has_a_feature() -> Result<()> {
    let manifest = fs::read_to_string(paths::repository().join("Cargo.toml"))?;
    let mut implied = String::new();
    for set in sources::read()?.into_keys().skip(1) {
        let feature = set.cfg().replace('_', "-");
        let line = format!("\n{feature} = [{implied}]\n");
        ensure!(manifest.contains(&line), "Cargo.toml lacks the line {line}");
        implied = format!("{feature:?}");
    }
    Ok(())
}

const PROGRAM: &str = r#"
use rocm_hip_sys::*;
use std::ptr::null_mut;

fn main() {
    println!("bindings {HIP_VERSION_MAJOR}.{HIP_VERSION_MINOR}, gate {}", if_hip!(>= 7.2 { "open" } else { "shut" }));
    if_hip! { >= 7.1 {
        let config = HIP_LAUNCH_CONFIG::default();
        let status = unsafe { hipDrvLaunchKernelEx(&config, null_mut(), null_mut(), null_mut()) };
        println!("{}", check(status).unwrap_err());
    }}
}
"#;

fn package(features: &[&str]) -> Result<Package> {
    let package = Package::with_features(features)?;
    package.write("src/main.rs", PROGRAM)?;
    Ok(package)
}

fn a_newer_function_builds_on_6_4_and_is_refused_there() -> Result<()> {
    let (release, package) = (downloads::fetch("6.4")?, package(&["hip-7-1"])?);
    package.build_against(&release.prefix)?;
    // The program remembers the installation that the build found.
    let mut program = release.command(package.program("dependent")?);
    let output = program.env_remove("ROCM_PATH").succeeds()?;
    output.says("bindings 7.1, gate shut")?;
    output.says("hipDrvLaunchKernelEx")?.says("HIP 6.4")?;
    Ok(())
}

fn the_highest_minimum_wins_and_never_lowers_the_set() -> Result<()> {
    let package = package(&["hip-5-7", "hip-6-4"])?;
    for (name, expected) in [
        ("5.7", "bindings 6.4, gate shut"),
        ("7.2", "bindings 7.2, gate open"),
    ] {
        package.build_against(&downloads::fetch(name)?.prefix)?;
        let output = Command::new(package.program("dependent")?).succeeds()?;
        output.says(expected)?;
    }
    Ok(())
}

fn a_minimum_that_cannot_be_met_stops_with_one_error() -> Result<()> {
    let prefix = downloads::fetch("6.3")?.prefix;
    let prefix = &*prefix.to_string_lossy();
    for (feature, variable, value, other_side) in [
        (
            "link",
            "ROCM_PATH",
            prefix,
            "feature `link` uses the installation, which is HIP 6.3",
        ),
        (
            "bindgen",
            "ROCM_PATH",
            prefix,
            "feature `bindgen` uses the installation, which is HIP 6.3",
        ),
        (
            "link",
            "ROCM_HIP_SYS_VERSION",
            "6.3",
            "ROCM_HIP_SYS_VERSION asks for HIP 6.3",
        ),
        (
            "__compat",
            "CUBECL_HIP_SYS_HIP_VERSION_OVERRIDE",
            "41134",
            "_DEFAULT selects HIP 6.2",
        ),
    ] {
        let package = package(&["hip-6-4", feature])?;
        let output = package.cargo("build").env(variable, value).fails()?;
        output.says("error: feature `hip-6-4` of rocm-hip-sys needs HIP 6.4 or later, but ")?;
        output
            .says(other_side)?
            .never_says("panicked")?
            .never_says("cargo:")?;
    }
    Ok(())
}

fn if_hip_names_the_versions_that_it_takes() -> Result<()> {
    let package = Package::with_features(&[])?;
    package.write("src/lib.rs", "rocm_hip_sys::if_hip! { >= 6.3 {} }")?;
    let output = package.cargo("build").fails()?;
    output.says("`if_hip!` takes one of the versions 5.2, 5.7, 6.1, 6.2, 6.4, ")?;
    Ok(())
}
