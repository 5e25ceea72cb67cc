//! Whether an enum's values mean the same in two releases.

use super::{Comparison, Difference};

/// Endings of the enumerators that only count or bound the others. "Max" alone proves nothing:
/// `miopenTensorOpMax` is an ordinary enumerator.
const END_MARKER_ENDINGS: [&str; 15] = [
    "AttributeMax",
    "InputTypes",
    "NumOps",
    "NumOptions",
    "NumResults",
    "NumTypes",
    "TypeCount",
    "_ATTRIBUTE_MAX",
    "_DESC_MAX",
    "_END",
    "_INPUT_TYPES",
    "_NUM_OPTIONS",
    "_PREF_MAX",
    "hipErrorTbd",
    "hipLimitRange",
];

/// Such an enumerator moves whenever another is added, and no call takes it.
pub fn is_end_marker(name: &str) -> bool {
    END_MARKER_ENDINGS.iter().any(|end| name.ends_with(end))
}

impl Comparison<'_> {
    /// There is no difference unless both names are those of enums.
    pub(super) fn enums(&self, old_name: &str, new_name: &str) -> Difference {
        let (old, new) = (self.old.enums.get(old_name)?, self.new.enums.get(new_name)?);
        let is_kept = |name: &String| new.iter().any(|other| other == self.new.real_name(name));
        if !old.iter().any(is_kept) {
            return Some(format!("{old_name} became {new_name}"));
        }
        if old_name == new_name && !self.compares_enumerators {
            return None;
        }
        let mut enumerators = old.iter().chain(new).filter(|name| !is_end_marker(name));
        enumerators.find_map(|name| self.values(name))
    }
}
