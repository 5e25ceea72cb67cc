//! The source file, as editors really save it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::outcome::Fallible;

const MAX_BYTES: u64 = 64 << 20;

/// The file name of a copy.
pub const COPY: &str = "hip-doctor-source.hip";

pub struct Source {
    name: String,
    folder: PathBuf,
    /// Without a byte order mark.
    text: Vec<u8>,
    /// clang cannot read such a file itself.
    pub is_utf16: bool,
}

impl Source {
    pub fn read(file: &Path) -> Fallible<Self> {
        let name = file.display().to_string();
        let bytes = read(file).map_err(|error| format!("cannot read {name}: {error}"))?;
        let from_utf16 = decode_utf16(&bytes);
        let is_utf16 = from_utf16.is_some();
        let text = from_utf16.map_or(bytes, String::into_bytes);
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        if text.contains(&0) {
            return Err(format!("{name} is not source text; save it as UTF-8").into());
        }
        if text.trim_ascii().is_empty() {
            return Err(format!("{name} is empty; name the kernel's source").into());
        }
        let absolute = std::path::absolute(file)?;
        Ok(Self {
            folder: absolute.parent().unwrap_or(&absolute).to_owned(),
            text: text.to_vec(),
            is_utf16,
            name,
        })
    }

    /// The compiler's `option`, with the source's folder as its value.
    pub fn folder_flag(&self, option: &str) -> OsString {
        let mut flag = OsString::from(option);
        flag.push(&self.folder);
        flag
    }

    /// Writes the text below `scratch`, such that messages still name the original.
    ///
    /// A compiler seeks `#include "../x.h"` beside the copy first. The copy therefore lies as deep
    /// in empty folders as the original lies in real ones, and such a name leads to nothing there.
    pub fn copy_into(&self, scratch: &Path) -> Fallible<PathBuf> {
        let depth = self.folder.canonicalize()?.components().count();
        let dir = scratch.join(PathBuf::from_iter(vec!["_"; depth + 1]));
        fs::create_dir_all(&dir)?;
        let name = self.name.replace(['\\', '"', '\n', '\r'], "/");
        let copy = dir.join(COPY);
        let line = format!("#line 1 \"{name}\"\n");
        fs::write(&copy, [line.as_bytes(), &self.text].concat())?;
        Ok(copy)
    }
}

fn read(file: &Path) -> Fallible<Vec<u8>> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err("it is not a regular file; name the source itself".into());
    }
    if metadata.len() > MAX_BYTES {
        return Err(format!("it is over {} MiB; split it", MAX_BYTES >> 20).into());
    }
    Ok(fs::read(file)?)
}

/// Notepad and PowerShell's `>` write UTF-16.
fn decode_utf16(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let units = bytes.chunks(2).map(|pair| pair.try_into().ok().map(unit));
    String::from_utf16(&units.collect::<Option<Vec<_>>>()?).ok()
}
