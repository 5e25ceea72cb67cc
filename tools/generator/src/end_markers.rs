//! The enumerators that only count or bound the others.

/// "Max" alone proves nothing: `miopenTensorOpMax` is an ordinary enumerator.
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
