//! The committed bindings and tables against the record, and against AMD's headers and wheels.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Arc;

use anyhow::{ensure, Context, Result};
use generator::generate::api::Api;
use generator::libraries::catalog::{self, Library, BASE};
use generator::libraries::comparison::Change;
use generator::libraries::headers::Headers;
use generator::libraries::module_proof::Claims;
use generator::libraries::modules::Modules;
use generator::libraries::{self, names_the_build, newest_api, releases, update_modules};
use generator::proof::Platform;
use generator::types::Declarations;
use testbed::build_dir::with_named;
use testbed::files::copy_tree;
use testbed::paths;

use super::probe::{FOR_LINUX, FOR_WINDOWS};
use crate::abi::none_of;
use crate::harness::{shared, tests, Test};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        abi_on_linux,
        abi_on_windows,
        abi_with_planted_faults,
        the_record_is_that_of_the_linux_headers,
        the_record_is_that_of_the_windows_headers,
        same_as_bindgen,
        the_tables_are_those_of_the_wheels,
    ];
    let with_older = catalog::ALL
        .iter()
        .filter(|library| !library.older.is_empty() || !library.recorded.is_empty());
    tests.extend(Test::for_each(
        "the_tables_are_those_of_older_headers",
        with_older,
        the_tables_are_those_of_older_headers,
    ));
    tests
}

pub fn committed() -> Result<Arc<Modules>> {
    shared(|| Modules::read(&libraries::committed_dir()))
}

fn claims() -> Result<Claims> {
    let claims = shared(|| Claims::new(&*committed()?, &Vec::from_iter(catalog::ALL)))?;
    Ok(Claims::clone(&claims))
}

fn agrees_with_the_record(build_dir: &str, platform: Platform) -> Result<()> {
    let claims = claims()?;
    let false_facts = with_named(build_dir, || {
        claims.false_facts(&libraries::crate_dir(), platform)
    })?;
    none_of(&Vec::from_iter(false_facts.into_values().flatten()))
}

fn abi_on_linux() -> Result<()> {
    agrees_with_the_record(FOR_LINUX, Platform::Linux)
}

fn abi_on_windows() -> Result<()> {
    agrees_with_the_record(FOR_WINDOWS, Platform::Windows)
}

fn abi_with_planted_faults() -> Result<()> {
    let faults = [
        (
            "bindings/rccl/api.rs",
            "ncclFloat32 = 7",
            "ncclFloat32 = 8",
            "value of ncclFloat32",
        ),
        (
            "bindings/rccl/api.rs",
            "[c_char; 128usize]",
            "[c_char; 64usize]",
            "size of ncclUniqueId",
        ),
        (
            "bindings/rccl/api.rs",
            "nranks: c_int, commId",
            "nranks: usize, commId",
            "type of ncclCommInitRank",
        ),
        (
            "src/rccl.rs",
            "0xcafe_beef",
            "0xcafe_babe",
            "value of NCCL_CONFIG_INITIALIZER.magic",
        ),
    ];
    let dir = tempfile::tempdir()?;
    copy_tree(&libraries::crate_dir(), dir.path())?;
    let hip = format!("path = {:?}", paths::repository());
    let manifest = [
        ("Cargo.toml", "path = \"../..\"", &*hip),
        ("Cargo.toml", "workspace = true", ""),
    ];
    for (file, right, wrong) in faults
        .map(|(file, right, wrong, _)| (file, right, wrong))
        .into_iter()
        .chain(manifest)
    {
        let path = dir.path().join(file);
        fs::write(&path, fs::read_to_string(&path)?.replace(right, wrong))?;
    }
    let rccl = catalog::ALL.iter().find(|library| library.name() == "rccl");
    let claims = Claims::new(
        &Modules::read(&dir.path().join("bindings"))?,
        &Vec::from_iter(rccl),
    )?;
    let found = with_named(FOR_LINUX, || {
        claims.false_facts(dir.path(), Platform::Linux)
    })?;
    for (.., fact) in faults {
        ensure!(
            found["rccl"].iter().any(|label| label == fact),
            "the wrong {fact} went unnoticed; found {found:?}"
        );
    }
    Ok(())
}

fn the_record_is_that_of_the_linux_headers() -> Result<()> {
    none_of(&claims()?.stale_facts(&Headers::fetch(BASE)?, Platform::Linux)?)
}

fn the_record_is_that_of_the_windows_headers() -> Result<()> {
    none_of(&claims()?.stale_facts(&Headers::fetch(BASE)?, Platform::Windows)?)
}

struct Fresh {
    apis: Vec<(&'static Library, Api)>,
    /// Each library's declarations and soname.
    libraries: BTreeMap<&'static str, (Declarations, u32)>,
}

fn fresh() -> Result<Arc<Fresh>> {
    shared(|| {
        let headers = Headers::fetch(BASE)?;
        let apis = update_modules::run_bindgen(&headers)?;
        let libraries = apis.iter().map(|(library, api)| {
            Ok((
                library.name(),
                (Declarations::parse(api)?, headers.soname(library)?),
            ))
        });
        Ok(Fresh {
            libraries: libraries.collect::<Result<_>>()?,
            apis,
        })
    })
}

fn same_as_bindgen() -> Result<()> {
    let (ours, fresh) = (committed()?, fresh()?);
    let theirs = Modules::split(&fresh.apis)?;
    for library in catalog::ALL {
        let [ours, theirs] = [&*ours, &theirs].map(|modules| modules.public_api(library).entries);
        let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        let differing = keys
            .into_iter()
            .filter(|key| ours.get(key) != theirs.get(key));
        let differing: Vec<_> = differing
            .map(|key| &key.name)
            .filter(|name| !names_the_build(name))
            .collect();
        ensure!(
            differing.is_empty(),
            "{library} differs in {differing:?}; run `cargo xtask bindings --libraries`"
        );
        let soname = releases::committed(library)?
            .get(&BASE)
            .context("the base has a table")?
            .soname;
        ensure!(
            soname == fresh.libraries[library.name()].1,
            "{library} has a new soname"
        );
    }
    Ok(())
}

fn the_tables_are_those_of_older_headers(library: &Library) -> Result<()> {
    let (fresh, committed) = (fresh()?, releases::committed(library)?);
    let (base, soname) = &fresh.libraries[library.name()];
    let older = library.older.iter();
    let older = older.map(|&release| releases::compare_with_older(library, base, release));
    for compared in releases::up_to_the_base(library, base, *soname, older.collect::<Result<_>>()?)?
    {
        ensure!(
            committed.get(&compared.release) == Some(&compared),
            "the table should be {compared:?}"
        );
    }
    Ok(())
}

fn the_tables_are_those_of_the_wheels() -> Result<()> {
    let (fresh, wheels) = (fresh()?, newest_api::declarations()?);
    for library in catalog::ALL
        .iter()
        .filter(|library| library.wheel.is_some())
    {
        let (base, soname) = &fresh.libraries[library.name()];
        let compared = releases::compare_with_wheels(library, base, *soname, &wheels)?;
        let committed = releases::committed(library)?;
        ensure!(
            committed.get(&newest_api::RELEASE) == Some(&compared),
            "the table of {library} should be {compared:?}"
        );
        let declared = base
            .functions
            .keys()
            .filter(|name| wheels.functions.contains_key(*name));
        ensure!(
            declared.count() * 2 >= base.functions.len(),
            "the wheels declare little of {library}"
        );
    }

    // The table of hipBLAS is empty, so show that a change would not pass.
    let (mut changed, soname) = fresh.libraries["hipblas"].clone();
    changed
        .constants
        .get_mut("HIPBLAS_OP_T")
        .context("the constant exists")?
        .integer = Some(1);
    changed
        .functions
        .get_mut("hipblasSnrm2")
        .context("the function exists")?
        .parameters
        .swap(1, 2);
    let compared = releases::compare_with_wheels(&catalog::ALL[0], &changed, soname, &wheels)?;
    let refusal = Change::Refused("parameter 2 has another type".into());
    let moved = compared
        .enumerators
        .iter()
        .map(|one| (&*one.name, one.theirs));
    ensure!(
        compared.changes.get("hipblasSnrm2") == Some(&refusal)
            && moved.eq([("HIPBLAS_OP_T", Some(112))]),
        "{compared:?}"
    );
    Ok(())
}
