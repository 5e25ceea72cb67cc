//! Paths out of a variable's value, as people and their `.env` files write them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::os_bytes;

/// The paths in `value`, with `separator` between them. Empty entries are left out.
pub fn paths(value: &OsStr, separator: u8, home: Option<&Path>) -> Vec<PathBuf> {
    let is_windows = separator == b';';
    let value = os_bytes::from_os(value);
    if let Some(path) = existing(&value, is_windows, home) {
        return vec![path];
    }
    let entries = os_bytes::split(&value, separator).into_iter();
    entries
        .filter_map(|entry| to_path(trim(entry), is_windows, home))
        .collect()
}

/// The one path in `value`, unless it is blank.
pub fn single(value: &OsStr, is_windows: bool, home: Option<&Path>) -> Option<PathBuf> {
    let value = os_bytes::from_os(value);
    existing(&value, is_windows, home).or_else(|| to_path(trim(&value), is_windows, home))
}

/// A folder's real name wins over all guessing: it may hold a colon or end in a space.
fn existing(value: &[u8], is_windows: bool, home: Option<&Path>) -> Option<PathBuf> {
    [value, trim(value)]
        .into_iter()
        .filter_map(|text| to_path(text, is_windows, home))
        .find(|path| path.is_absolute() && path.exists())
}

/// Removes the white space and quotes around a value.
pub fn trim(mut text: &[u8]) -> &[u8] {
    const MARKS: &[&str] = &[
        " ", "\t", "\r", "\n", "\"", "'", "\u{a0}", "\u{feff}", "“", "”", "‘", "’",
    ];
    loop {
        let length = text.len();
        for mark in MARKS {
            text = text.strip_prefix(mark.as_bytes()).unwrap_or(text);
            text = text.strip_suffix(mark.as_bytes()).unwrap_or(text);
        }
        if text.len() == length {
            return text;
        }
    }
}

fn to_path(mut entry: &[u8], is_windows: bool, home: Option<&Path>) -> Option<PathBuf> {
    let is_slash = |byte: &u8| *byte == b'/' || is_windows && *byte == b'\\';
    // `C:\` keeps its slash: without it, it means that drive's current folder.
    while let [rest @ .., before, last] = entry {
        if !is_slash(last) || *before == b':' {
            break;
        }
        entry = &entry[..=rest.len()];
    }
    let mut path = os_bytes::to_path(entry);
    for spelling in ["~", "$HOME", "${HOME}"] {
        if let (Some(home), Ok(rest)) = (home, path.strip_prefix(spelling)) {
            path = home.join(rest);
        }
    }
    (!entry.is_empty()).then(|| path.components().collect())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn decoration_changes_nothing(
            folders in prop::collection::vec("[a-zé][a-zé ']{0,6}[a-z]", 1..4),
            slash in "/{1,3}",
            before in "[ \t]{0,2}",
            quote in "[\"']?",
            after in "/{0,2}",
            end in "[ \r\n]{0,2}:?",
        ) {
            let path = format!("/nowhere{slash}{}{after}", folders.join(&slash));
            let typed = format!("{before}{quote}{path}{quote}{end}");
            let found = paths(typed.as_ref(), b':', None);
            let found: Vec<_> = found.iter().map(|path| path.to_str().unwrap()).collect();
            prop_assert_eq!(found, [format!("/nowhere/{}", folders.join("/"))]);
        }

        #[test]
        fn no_value_gives_an_empty_path(value in prop::collection::vec(prop::sample::select(b"/\\:;~\"' a\xff".to_vec()), 0..12)) {
            for separator in [b':', b';'] {
                let found = paths(OsStr::from_bytes(&value), separator, Some(Path::new("/home")));
                prop_assert!(found.iter().all(|path| !path.as_os_str().is_empty()));
            }
        }
    }
}
