//! Gives the loaded library its own number for each enumerator, or refuses the call.

use std::ffi::c_int;
use std::sync::OnceLock;

use rocm_hip_sys::library::LazyLibrary;
use rocm_hip_sys::{Error, ErrorKind, Library};

use crate::versions::{Changed, Loaded, Release, BASE};

/// Makes the [`Table`] of one library at the first call that needs it.
pub struct Translator {
    library: &'static LazyLibrary,
    loaded: fn(Library) -> Result<Loaded<'static>, String>,
    table: OnceLock<Table>,
}

impl Translator {
    pub const fn new(
        library: &'static LazyLibrary,
        loaded: fn(Library) -> Result<Loaded<'static>, String>,
    ) -> Self {
        Self {
            library,
            loaded,
            table: OnceLock::new(),
        }
    }

    #[inline]
    pub fn table(&self) -> Result<&Table, String> {
        self.table.get().map_or_else(|| self.make_table(), Ok)
    }

    /// Refuses a call for `reason`, which `check` then gives, and returns its status. If the function
    /// could not be called anyway, that status and reason win.
    #[cold]
    pub fn refuse(&self, function: &'static str, reason: String) -> c_int {
        let unsafe_call = || {
            Error::new(
                ErrorKind::AbiMismatch,
                format!("{function} is not safe to call: {reason}"),
            )
        };
        let error = self.library.check_function(function).err();
        self.library.refuse(error.unwrap_or_else(unsafe_call))
    }

    #[cold]
    fn make_table(&self) -> Result<&Table, String> {
        // Unlike a call, `load` would search again after a failure.
        if !self.library.is_available() {
            return Err("the library was not loaded yet".to_owned());
        }
        let library = self.library.load().map_err(|error| error.to_string())?;
        let loaded = (self.loaded)(library)?;
        let hip = loaded.counts_as()?;
        let table = Table::new(loaded.title, hip, &Vec::from_iter(loaded.neighbours(hip)));
        Ok(self.table.get_or_init(|| table))
    }
}

/// How the enumerators of the loaded library differ from those of the bindings.
pub struct Table {
    title: &'static str,
    /// The version of HIP whose release the library counts as.
    pub hip: (u32, u32),
    rows: Vec<Row>,
}

struct Row {
    changed: Changed,
    /// Whether the releases before and after this one disagree about it.
    is_disputed: bool,
}

impl Table {
    fn new(title: &'static str, hip: (u32, u32), neighbours: &[&Release]) -> Self {
        let row = |changed: &Changed| {
            let agrees = |release: &&Release| release.enumerators.contains(changed);
            Row {
                changed: *changed,
                is_disputed: !neighbours.iter().all(agrees),
            }
        };
        let changed = neighbours.iter().flat_map(|release| release.enumerators);
        Self {
            title,
            hip,
            rows: changed.map(row).collect(),
        }
    }

    /// Whether any value of the enum `of` differs.
    pub fn changes(&self, of: &str) -> bool {
        self.rows.iter().any(|row| row.changed.of == of)
    }

    /// The library's number for the value `ours` of the enum `of`.
    #[inline]
    pub fn to_library(&self, of: &str, ours: u32) -> Result<u32, String> {
        let mut rows = self.rows.iter();
        match rows.find(|row| row.changed.ours == ours && row.changed.of == of) {
            None => Ok(ours),
            Some(row) => row.theirs().ok_or_else(|| self.why_refused(row)),
        }
    }

    /// The bindings' number for the value `theirs` that the library gave.
    pub fn to_bindings(&self, of: &str, theirs: u32) -> u32 {
        let mut rows = self.rows.iter();
        let row = rows.find(|row| row.theirs() == Some(theirs) && row.changed.of == of);
        row.map_or(theirs, |row| row.changed.ours)
    }

    #[cold]
    fn why_refused(&self, row: &Row) -> String {
        let (title, (major, minor)) = (self.title, self.hip);
        let Changed { name, ours, .. } = row.changed;
        let fault = if row.is_disputed {
            format!(
                "the releases before and after the {title} of HIP {major}.{minor} disagree on {name}, \
                 so it could ignore or misread its number, {ours}"
            )
        } else {
            format!(
                "the {title} of HIP {major}.{minor} has no {name}, and could ignore or misread its number, {ours}"
            )
        };
        format!(
            "{fault}. Do without it, or use ROCm {}.{}, which has it.",
            BASE.0, BASE.1
        )
    }
}

impl Row {
    #[inline]
    fn theirs(&self) -> Option<u32> {
        self.changed.theirs.filter(|_| !self.is_disputed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::versions::changed;

    const MOVED: Changed = changed("E", "moved", 5, Some(4));
    const OLDER: Release = Release {
        hip: (7, 2),
        soname: 1,
        changes: &[],
        enumerators: &[
            MOVED,
            changed("E", "gone", 4, None),
            changed("E", "restless", 9, Some(8)),
        ],
    };
    const NEWER: Release = Release {
        hip: (7, 15),
        enumerators: &[MOVED],
        ..OLDER
    };

    #[test]
    fn values_are_translated_in_both_directions_within_their_enum() {
        let table = Table::new("hipX", (7, 2), &[&OLDER]);
        for (of, ours, theirs) in [
            ("E", 5, 4),
            ("E", 9, 8),
            ("E", 1, 1),
            ("F", 4, 4),
            ("F", 5, 5),
        ] {
            assert_eq!(table.to_library(of, ours), Ok(theirs));
            assert_eq!(table.to_bindings(of, theirs), ours);
        }
        let reason = table.to_library("E", 4).unwrap_err();
        assert!(
            reason.starts_with("the hipX of HIP 7.2 has no gone"),
            "{reason}"
        );
    }

    #[test]
    fn between_two_releases_only_what_both_agree_on_passes() {
        let table = Table::new("hipX", (7, 9), &[&OLDER, &NEWER]);
        assert_eq!(table.to_library("E", 5), Ok(4));
        let reason = table.to_library("E", 9).unwrap_err();
        assert!(reason.contains("HIP 7.9 disagree on restless"), "{reason}");
    }
}
