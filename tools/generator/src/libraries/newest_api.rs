//! The newest API of the libraries, from AMD's Python bindings. No registry has its C headers.

use anyhow::Result;
use testbed::version::Version;

use super::catalog;
use crate::types::{Declarations, Type};
use crate::wheel::Wheel;

/// The version of HIP that the wheels go with, and theirs on PyPI.
pub const RELEASE: Version = Version(7, 15);
const ON_PYPI: &str = "10.0.0.0.1.2";

/// All that the wheels declare for HIP and the catalog's libraries, which use each other's types.
pub fn declarations() -> Result<Declarations> {
    let mut names: Vec<_> = catalog::ALL
        .iter()
        .filter_map(|library| library.wheel)
        .collect();
    names.sort_unstable();
    names.dedup();

    let mut all = Declarations::default();
    for (index, name) in names.into_iter().enumerate() {
        let wheel = Wheel::install(&format!("{name}=={ON_PYPI}"))?;
        let libraries = catalog::ALL
            .iter()
            .filter(|library| library.wheel == Some(name));
        // HIP's module comes with the first wheel, as its dependency.
        let hip = (index == 0).then_some("hip");
        for module in hip
            .into_iter()
            .chain(libraries.map(|library| library.name()))
        {
            let mut declared = wheel.declarations(module)?;
            all.constants.append(&mut declared.constants);
            all.aliases.append(&mut declared.aliases);
            all.enums.append(&mut declared.enums);
            all.records.append(&mut declared.records);
            all.renames.append(&mut declared.renames);
            all.functions.append(&mut declared.functions);
        }
    }
    // The wheels were made on Linux, and some of their typedefs are resolved.
    for (name, target) in [("c_long", "i64"), ("c_ulong", "u64")] {
        all.aliases
            .insert(name.to_owned(), Type::Named(target.to_owned()));
    }
    Ok(all)
}

/// The bindings' declarations as the wheels would give them, which write `__half` as its one member.
pub(super) fn in_the_wheels_terms(mut declarations: Declarations) -> Declarations {
    if let Some(mut half) = declarations.records.remove("__half") {
        declarations
            .aliases
            .insert("__half".to_owned(), half.fields.remove(0).1);
    }
    declarations
}
