//! Which functions must be refused between which releases.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{ensure, Result};

use super::merged::Releases;
use crate::abi::{Comparison, UntypedValues};
use testbed::version::Version;

/// Flag macros, and enums passed through `void *`, that changed, with the functions that take each.
const UNTYPED_VALUES: &UntypedValues = &[
    (
        "hipDeviceLmemResizeToMax",
        &["hipGetDeviceFlags", "hipSetDeviceFlags"],
    ),
    ("hipIpcMemLazyEnablePeerAccess", &["hipIpcOpenMemHandle"]),
    (
        "hipMemoryType",
        &["hipDrvPointerGetAttributes", "hipPointerGetAttribute"],
    ),
];

/// `function` differs between each of `older` and each of `newer`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conflict {
    pub function: String,
    pub older: Vec<Version>,
    pub newer: Vec<Version>,
    pub change: String,
}

pub fn find(releases: &Releases) -> Result<Vec<Conflict>> {
    let mut grouped = BTreeMap::<(&str, Vec<Version>, String), Vec<Version>>::new();
    for (&older, old) in releases {
        // A name that a later release turned into a macro is no function there, and so is not
        // compared: its plain symbol keeps the old ABI.
        for (function, signature) in &old.functions {
            let mut newer_by_change = BTreeMap::<String, Vec<Version>>::new();
            for (&newer, new) in releases.range(older..).skip(1) {
                let Some(new_signature) = new.functions.get(function) else {
                    continue;
                };
                let comparison = Comparison::new(old, new);
                let typed = comparison.signatures(signature, new_signature)?;
                let untyped = comparison.untyped_values(function, UNTYPED_VALUES);
                if let Some(change) = typed.or(untyped) {
                    newer_by_change.entry(change).or_default().push(newer);
                }
            }
            for (change, newer) in newer_by_change {
                let group = grouped.entry((function, newer, change));
                group.or_default().push(older);
            }
        }
    }
    let conflicts = grouped
        .into_iter()
        .map(|((function, newer, change), older)| Conflict {
            function: function.to_owned(),
            older,
            newer,
            change,
        });
    Ok(conflicts.collect::<BTreeSet<_>>().into_iter().collect())
}

/// Describes the flag macros whose values changed, and fails if `UNTYPED_VALUES` overlooks one.
pub fn changed_flags(releases: &Releases) -> Result<Vec<String>> {
    let mut report = Vec::new();
    for ((older, old), (newer, new)) in releases.iter().zip(releases.iter().skip(1)) {
        for name in old.macros().filter(|name| !name.starts_with("HIP_VERSION")) {
            if let Some(change) = Comparison::new(old, new).values(name) {
                ensure!(
                    UNTYPED_VALUES.iter().any(|(value, _)| value == name),
                    "from HIP {older} to {newer}, {change}: list the functions that take it \
                     in UNTYPED_VALUES in tools/generator/src/hip/conflicts.rs"
                );
                report.push(format!("from HIP {older} to {newer}, {change}"));
            }
        }
    }
    Ok(report)
}
