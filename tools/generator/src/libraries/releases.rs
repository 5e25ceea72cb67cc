//! The other releases that the bindings are compared with.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use testbed::skip::Skip;
use testbed::version::Version;

use super::catalog::{Library, BASE};
use super::comparison::{Change, Comparison};
use super::headers::Headers;
use super::{committed_dir, newest_api};
use crate::types::Declarations;

/// Every release's table for `library`. A release that is gone keeps its committed table.
pub(super) fn compare_all(
    library: &Library,
    base: &Declarations,
    soname: u32,
    wheels: &Declarations,
) -> Result<Vec<Comparison>> {
    let mut committed = committed(library)?;
    let mut all = Vec::new();
    for &release in library.older {
        match (
            compare_with_older(library, base, release),
            committed.remove(&release),
        ) {
            (Err(skip), Some(committed)) if skip.is::<Skip>() => {
                println!("{} {release}: kept, since {skip}", library.title);
                all.push(committed);
            }
            (fresh, _) => all.push(fresh?),
        }
    }
    let mut all = up_to_the_base(library, base, soname, all)?;
    if library.wheel.is_some() {
        all.push(compare_with_wheels(library, base, soname, wheels)?);
    }
    Ok(all)
}

/// `older` with the tables of the recorded releases and of the bindings' own, in order.
pub fn up_to_the_base(
    library: &Library,
    base: &Declarations,
    soname: u32,
    mut older: Vec<Comparison>,
) -> Result<Vec<Comparison>> {
    older.push(Comparison::unchanged(BASE, soname));
    for recorded in library.recorded {
        let newer = older.partition_point(|other| other.release < recorded.release);
        older.insert(newer, older[newer].preceded_by(recorded, library, base)?);
    }
    Ok(older)
}

pub fn compare_with_older(
    library: &Library,
    base: &Declarations,
    release: Version,
) -> Result<Comparison> {
    let headers = Headers::fetch(release)?;
    let older = Declarations::parse(&headers.bindgen(library)?)?;
    Comparison::new(library, base, release, headers.soname(library)?, &older)
}

/// The wheels state no soname, so their table applies only to a library with the bindings' soname.
pub fn compare_with_wheels(
    library: &Library,
    base: &Declarations,
    soname: u32,
    wheels: &Declarations,
) -> Result<Comparison> {
    let base = newest_api::in_the_wheels_terms(base.clone());
    let mut comparison = Comparison::new(library, &base, newest_api::RELEASE, soname, wheels)?;
    // They leave out some headers, so a function that they lack need not be gone.
    comparison
        .changes
        .retain(|_, change| *change != Change::Absent);
    Ok(comparison)
}

pub fn committed(library: &Library) -> Result<BTreeMap<Version, Comparison>> {
    let path = committed_dir().join(format!("{library}/library.rs"));
    let source = if path.exists() {
        fs::read_to_string(path)?
    } else {
        String::new()
    };
    let all = Comparison::parse_all(&source)?.into_iter();
    Ok(all
        .map(|comparison| (comparison.release, comparison))
        .collect())
}
