//! Whether an enum's values mean the same in two releases.

use super::{Comparison, Difference};
use crate::types::Declarations;

/// Endings of the enumerators that only count or bound the others.
const END_MARKER_ENDINGS: [&str; 11] = [
    "_END",
    "NumResults",
    "NumOps",
    "NumTypes",
    "TypeCount",
    "NumOptions",
    "InputTypes",
    "_NUM_OPTIONS",
    "_INPUT_TYPES",
    "hipErrorTbd",
    "hipLimitRange",
];

impl Comparison<'_> {
    /// There is no difference unless both names are those of enums.
    pub(super) fn enums(&self, old_name: &str, new_name: &str) -> Difference {
        let (old, new) = (self.old.enums.get(old_name)?, self.new.enums.get(new_name)?);
        let is_kept = |name: &String| new.iter().any(|other| other == self.new.real_name(name));
        if !old.iter().any(is_kept) {
            return Some(format!("{old_name} became {new_name}"));
        }
        let markers = [end_markers(self.old, old), end_markers(self.new, new)].concat();
        let mut enumerators = old.iter().chain(new).filter(|name| !markers.contains(name));
        let changed = enumerators.find_map(|name| self.values(name));
        if changed.is_none() && self.minds_reused_values {
            return self.reused_value(old, new, &markers);
        }
        changed
    }

    /// Finds a value that went from a removed enumerator to an added one.
    fn reused_value(&self, old: &[String], new: &[String], markers: &[&String]) -> Difference {
        let is_missing_from = |release: &Declarations, name: &String| {
            !markers.contains(&name) && !release.constants.contains_key(release.real_name(name))
        };
        let mut removed = old.iter().filter(|name| is_missing_from(self.new, name));
        removed.find_map(|removed| {
            let value = self.old.value(removed)?;
            let has_the_value = |name: &&String| self.new.value(name) == Some(value);
            // Dropping one of two names for a value leaves its meaning as it was.
            if old.iter().any(|name| has_the_value(&name)) {
                return None;
            }
            let mut added = new.iter().filter(|name| is_missing_from(self.old, name));
            let added = added.find(has_the_value)?;
            // `miopenFloat8` became `miopenFloat8_fnuz` when a second such format appeared.
            let is_more_precise = added.starts_with(removed.as_str());
            (!is_more_precise).then(|| format!("{value} went from {removed} to {added}"))
        })
    }
}

fn end_markers<'a>(declarations: &Declarations, enumerators: &'a [String]) -> Vec<&'a String> {
    let highest = enumerators
        .iter()
        .map(|name| declarations.value(name))
        .max();
    let is_marker = |name: &&String| {
        // "Max" alone proves nothing: `hipExtLimitScratchMax` is an ordinary enumerator.
        let bounds_the_others = Some(declarations.value(name)) == highest;
        END_MARKER_ENDINGS.iter().any(|end| name.ends_with(end))
            || bounds_the_others && name.to_lowercase().ends_with("max")
    };
    enumerators.iter().filter(is_marker).collect()
}
