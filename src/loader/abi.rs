//! Whether the compiled bindings may call a function of the loaded version.

use std::ffi::{c_int, c_uint};

use super::slot::{Address, Wrapped};
use crate::discover::shipped::{self, Set};
use crate::discover::Version;
use crate::{HIP_VERSION_MAJOR, HIP_VERSION_MINOR};

/// `function` differs between each of the sets `older` and each of `newer`.
struct Conflict {
    function: &'static str,
    older: &'static [Set],
    newer: &'static [Set],
    change: &'static str,
}

static CONFLICTS: &[Conflict] = include!("../../bindings/conflicts.rs");

/// A function's name, the symbol that a macro sends it to, and the sets that have that macro.
static RENAMED: &[(&str, &str, &[Set])] = include!("../../bindings/renamed_functions.rs");

/// The version of the headers that the bindings came from.
pub const COMPILED: Version = Version::new(HIP_VERSION_MAJOR, HIP_VERSION_MINOR);

/// What changed about `function` between the two versions, if calling it would be wrong.
pub fn conflict(function: &str, compiled: Version, loaded: Version) -> Option<&'static str> {
    if (loaded.major(), loaded.minor()) == (compiled.major(), compiled.minor()) {
        return None;
    }
    let compiled = shipped::select(compiled);
    let separates =
        |conflict: &Conflict, a, b| conflict.older.contains(&a) && conflict.newer.contains(&b);
    let applies = |conflict: &&Conflict| {
        let mut neighbours = shipped::neighbours(loaded).into_iter();
        neighbours.any(|loaded| {
            separates(conflict, compiled, loaded) || separates(conflict, loaded, compiled)
        })
    };
    let mut conflicts = CONFLICTS
        .iter()
        .filter(|conflict| conflict.function == function);
    conflicts.find(applies).map(|conflict| conflict.change)
}

/// The symbol that a call to `function` reaches in the compiled bindings.
pub fn symbol_of(function: &str) -> &str {
    let compiled = shipped::select(COMPILED);
    let rename = RENAMED
        .iter()
        .find(|(name, _, sets)| *name == function && sets.contains(&compiled));
    rename.map_or(function, |(_, symbol, _)| symbol)
}

/// What a call to `function` should reach, given its `address` in the loaded version.
pub fn translated(function: &str, address: Address, compiled: Version, loaded: Version) -> Address {
    let is_7_0 = |version: Version| (version.major(), version.minor()) == (7, Some(0));
    if function != "hipDeviceGetAttribute" || is_7_0(compiled) == is_7_0(loaded) {
        return address;
    }
    GET_ATTRIBUTE.wrap(address, get_attribute_across_7_0 as _)
}

type GetAttribute = unsafe extern "C" fn(*mut c_int, c_uint, c_int) -> c_uint;

static GET_ATTRIBUTE: Wrapped = Wrapped::unset();

/// HIP 7.0 has the chip's ID at 10019. Later versions have it at 10020, and the number of vector
/// registers at 10019. Swapping the two gives the ID, and an error for what 7.0 does not know.
unsafe extern "C" fn get_attribute_across_7_0(
    value: *mut c_int,
    attribute: c_uint,
    device: c_int,
) -> c_uint {
    let attribute = match attribute {
        10019 => 10020,
        10020 => 10019,
        other => other,
    };
    // SAFETY: `translated` stores the runtime's function, which has this type in every version,
    // before it hands out this one. The caller vouches for the arguments.
    unsafe { GET_ATTRIBUTE.original::<GetAttribute>()(value, attribute, device) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(function: &str, compiled: &str, loaded: &str) -> bool {
        let [compiled, loaded] = [compiled, loaded].map(|text| Version::parse(text).unwrap());
        conflict(function, compiled, loaded).is_some()
    }

    #[test]
    fn changed_functions_are_refused_in_both_directions() {
        for (function, a, b) in [
            ("hipPointerGetAttributes", "5.7", "7.2"),
            ("hipPointerGetAttribute", "5.2", "6.1"),
            ("hipIpcOpenMemHandle", "5.7", "6.4"),
            ("hipSetDeviceFlags", "5.2", "5.7"),
            ("hipGraphNodeGetType", "5.2", "5.7"),
            ("hipMemCreate", "5.2", "5.7"),
            ("hipDrvMemcpy3D", "5.7", "6.1"),
            ("hipGraphKernelNodeSetAttribute", "6.4", "7.1"),
            ("hipDeviceGetTexture1DLinearMaxWidth", "6.4", "7.1"),
            ("hipLibraryLoadData", "7.1", "7.2"),
        ] {
            assert!(
                is_refused(function, a, b) && is_refused(function, b, a),
                "{function}"
            );
        }
    }

    #[test]
    fn safe_changes_are_not_refused() {
        for (function, a, b) in [
            ("hipModuleLaunchKernel", "5.2", "7.2"),
            ("hipMemcpyHtoD", "5.2", "7.2"),
            ("hipDeviceGetAttribute", "5.2", "7.2"),
            ("hipDeviceGetLimit", "5.2", "7.2"),
            ("hipGetDeviceProperties", "5.7", "7.2"),
            ("hipMallocArray", "5.2", "5.7"),
            ("hipMallocArray", "5.7", "7.2"),
            ("hipMemPoolCreate", "6.1", "6.2"),
            ("hiprtcLinkCreate", "6.2", "6.4"),
        ] {
            assert!(
                !is_refused(function, a, b) && !is_refused(function, b, a),
                "{function}"
            );
        }
    }

    #[test]
    fn a_minor_between_two_sets_must_be_safe_for_both() {
        assert!(is_refused("hipGraphNodeGetType", "5.2", "5.4"));
        assert!(is_refused("hipGraphNodeGetType", "5.7", "5.4"));
        assert!(!is_refused("hipPointerGetAttributes", "5.7", "5.4"));
    }

    #[test]
    fn a_minor_beyond_the_sets_counts_as_the_nearest() {
        assert!(!is_refused("hipLibraryLoadData", "7.2", "7.99"));
        assert!(is_refused("hipLibraryLoadData", "7.1", "7.99"));
        assert!(is_refused("hipPointerGetAttributes", "5.7", "6.0"));
    }

    #[test]
    fn bindings_from_the_installed_headers_refuse_nothing_there() {
        assert!(!is_refused("hipGraphNodeGetType", "5.4", "5.4.22804"));
        assert!(is_refused("hipGraphNodeGetType", "5.4", "5.7"));
    }
}
