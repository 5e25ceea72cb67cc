//! Paths as bytes, so that names which are not UTF-8 survive trimming and splitting.
//!
//! `cfg` here concerns how the running program stores a path, not the platform searched for.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::PathBuf;

#[cfg(unix)]
pub fn from_os(text: &OsStr) -> Cow<'_, [u8]> {
    Cow::Borrowed(std::os::unix::ffi::OsStrExt::as_bytes(text))
}

#[cfg(unix)]
pub fn to_path(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn from_os(text: &OsStr) -> Cow<'_, [u8]> {
    Cow::Owned(text.to_string_lossy().into_owned().into_bytes())
}

#[cfg(not(unix))]
pub fn to_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The non-empty parts between the separators.
pub fn split(bytes: &[u8], separator: u8) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    for part in bytes.split(|&byte| byte == separator) {
        if !part.is_empty() {
            parts.push(part);
        }
    }
    parts
}
