//! The sets of 7.14 and 7.15 against two sources that were made from AMD's headers.

use std::collections::BTreeSet;

use anyhow::{ensure, Context, Result};
use generator::generate::api::Api;
use generator::hip::{self, cubecl_hip_sys};
use generator::types::{Declarations, Type};
use generator::wheel::Wheel;
use regex::Regex;
use testbed::package::Package;
use testbed::process::Run;
use testbed::version::Version;

use super::comparison::Comparison;
use crate::harness::{tests, Test};
use crate::support::probe::require_no_rocm;

const WHEEL_OF_7_15: &str = "rocm-bindings-hip==10.0.0.0.1.2";
const PATCH_OF_7_14: u32 = 60850;

/// HIP's names. The sources also have the C library's, the vector types and the compiler's switches.
const OF_HIP: &str = "^(_*i?(hip|HIP)|dim3$|(surface|texture)Reference$)";
const LEFT_OUT: &str = "^__HIP_|DEPRECATED_MSG|^__hip_(surface|texture)_|^hip_bfloat16";

pub fn tests() -> Vec<Test> {
    tests![set_7_15_matches_amds_wheel, set_7_14_matches_cubecl_hip_sys]
}

fn set(version: Version) -> Result<Declarations> {
    Declarations::parse(&hip::committed_view(version)?)
}

fn is_of_hip() -> Result<impl Fn(&str) -> bool> {
    let (of_hip, left_out) = (Regex::new(OF_HIP)?, Regex::new(LEFT_OUT)?);
    Ok(move |name: &str| of_hip.is_match(name) && !left_out.is_match(name))
}

/// Fails unless `theirs` agrees with the set of `version` and has every function that it adds to 7.2.
fn compare(version: Version, theirs: &Declarations, is_lossy: bool) -> Result<()> {
    let (ours, of_7_2, is_of_hip) = (set(version)?, set(Version(7, 2))?, is_of_hip()?);
    let differences = |ours| {
        let mut differences = Comparison {
            ours,
            theirs,
            is_lossy,
        }
        .differences();
        differences.retain(|name| is_of_hip(name));
        differences
    };
    let found = differences(&ours);
    ensure!(
        found.is_empty(),
        "the set of {version} differs in {found:?}"
    );

    let added = ours
        .functions
        .keys()
        .filter(|name| !of_7_2.functions.contains_key(*name));
    let unconfirmed = Vec::from_iter(added.filter(|name| !theirs.functions.contains_key(*name)));
    ensure!(unconfirmed.is_empty(), "the source lacks {unconfirmed:?}");

    // The comparison can fail: 7.2 lacks a function, an enumerator, a union member and a value.
    let of_older = differences(&of_7_2);
    for name in [
        "hipGreenCtxCreate",
        "hipError_t",
        "hipLaunchAttributeValue",
        "hipErrorTbd",
    ] {
        ensure!(of_older.contains(name), "{name} passed for that of 7.2");
    }
    Ok(())
}

fn set_7_15_matches_amds_wheel() -> Result<()> {
    let wheel = Wheel::install(WHEEL_OF_7_15)?;
    let (runtime, hiprtc) = (wheel.declarations("hip")?, wheel.declarations("hiprtc")?);
    compare(Version(7, 15), &runtime, true)?;

    let ours = &set(Version(7, 15))?;
    let comparison = |theirs| Comparison {
        ours,
        theirs,
        is_lossy: true,
    };
    let found = comparison(&hiprtc).differences();
    ensure!(found.is_empty(), "hiprtc differs in {found:?}");

    let (comparison, is_of_hip) = (comparison(&runtime), is_of_hip()?);
    // A struct within a union has the size of Cython's own declaration, which lacks its unnamed parts.
    let is_sized = |name: &&str| {
        is_of_hip(name) && !runtime.records[*name].is_opaque() && !name.contains("_union_")
    };
    let records: Vec<_> = comparison.named_records().filter(is_sized).collect();
    ensure!(records.len() > 60, "only {records:?} are measured");
    for (name, theirs) in wheel.sizes("hip", &records)? {
        let size = ours.layout(&Type::Named(comparison.our_name(&name)))?.size;
        ensure!(
            i128::from(size) == theirs,
            "{name} has {size} bytes, not {theirs}"
        );
    }
    a_program_with_every_name_builds([&runtime, &hiprtc])
}

fn a_program_with_every_name_builds(modules: [&Declarations; 2]) -> Result<()> {
    require_no_rocm()?;
    let mut program = "use rocm_hip_sys::*;\nfn main() {\n".to_owned();
    for module in modules {
        for name in module.functions.keys() {
            program += &format!("std::hint::black_box({name} as *const ());\n");
        }
        for (name, constant) in &module.constants {
            if let Some(value) = constant.integer {
                program += &format!("assert_eq!({name} as u32, {});\n", value as u32);
            }
        }
    }
    let count = program.lines().count();
    ensure!(count > 1300, "the program has only {count} lines");
    let package = Package::with_features(&[])?;
    package.write("src/main.rs", &(program + "}\n"))?;
    package.cargo("run").succeeds().map(drop)
}

fn set_7_14_matches_cubecl_hip_sys() -> Result<()> {
    let source = cubecl_hip_sys::bindings(PATCH_OF_7_14)?;
    let paths_and_docs =
        r#"::\s*(std|core)\s*::\s*(os\s*::\s*raw|ffi|option)\s*::|#\s*\[doc = "([^"\\]|\\.)*"\]"#;
    let source = Regex::new(paths_and_docs)?.replace_all(&source, "");
    let (mut api, is_of_hip) = (Api::default(), is_of_hip()?);
    for item in syn::parse_file(&source)?.items {
        match item {
            syn::Item::ForeignMod(block) => {
                block
                    .items
                    .into_iter()
                    .for_each(|item| api.add_foreign(item));
            }
            syn::Item::Impl(_) => {}
            item => api.add(item).map_err(|error| anyhow::anyhow!(error))?,
        }
    }
    api.entries.retain(|key, _| is_of_hip(&key.name));
    let mut theirs = Declarations::parse(&api)?;
    ensure!(
        theirs.functions.len() > 500,
        "only {:?} were read",
        theirs.functions.keys()
    );

    // That crate puts an enum's name before each of its enumerators.
    let mut constants = std::mem::take(&mut theirs.constants);
    for (owner, enumerators) in &mut theirs.enums {
        for name in enumerators {
            let constant = constants
                .remove(name)
                .context("an enumerator is a constant")?;
            name.drain(..=owner.len());
            constants.insert(name.clone(), constant);
        }
    }
    theirs.constants = constants;
    compare(Version(7, 14), &theirs, false)?;

    let [ours, of_7_2] = [set(Version(7, 14))?, set(Version(7, 2))?]
        .map(|set| BTreeSet::from_iter(set.constants.into_keys().chain(set.records.into_keys())));
    let is_theirs =
        |name: &&String| theirs.constants.contains_key(*name) || theirs.records.contains_key(*name);
    let unconfirmed = Vec::from_iter(ours.difference(&of_7_2).filter(|name| !is_theirs(name)));
    ensure!(
        unconfirmed.is_empty(),
        "cubecl-hip-sys lacks {unconfirmed:?}"
    );
    Ok(())
}
