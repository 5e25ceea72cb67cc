//! The source file, as editors really save it.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::outcome::Fallible;

const MAX_BYTES: u64 = 64 << 20;

/// The file name of a copy.
pub const COPY: &str = "hip-doctor-source.hip";

pub struct Source {
    name: String,
    folder: PathBuf,
    /// Decoded, and without a byte order mark.
    text: Vec<u8>,
    /// Whether the file holds just `text`, so that clang can read it in place.
    pub is_plain: bool,
}

impl Source {
    pub fn read(file: &Path) -> Fallible<Self> {
        let name = file.display().to_string();
        let bytes = read(file).map_err(|error| format!("cannot read {name}: {error}"))?;
        let text = decode(&bytes)?;
        if text.contains(&0) {
            return Err(format!("{name} is not source text, or is UTF-16 without a byte order mark; save it as UTF-8").into());
        }
        if text.trim_ascii().is_empty() {
            return Err(format!("{name} is empty; name the kernel's source").into());
        }
        let absolute = std::path::absolute(file)?;
        Ok(Self {
            folder: absolute.parent().unwrap_or(&absolute).to_owned(),
            is_plain: text == bytes,
            text,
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

/// Follows a byte order mark, which Notepad and PowerShell's `>` write. Other bytes stay as they
/// are, since a compiler takes an old comment or string that is not UTF-8.
fn decode(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
        .read_to_end(&mut text)?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(bytes: &[u8]) -> Fallible<Vec<u8>> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, bytes)?;
        Ok(Source::read(file.path())?.text)
    }

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let (text, marked) = ("// Größe 𝛑\r\n", "\u{feff}// Größe 𝛑\r\n");
        for bytes in [
            text.into(),
            marked.into(),
            utf16(marked, u16::to_le_bytes),
            utf16(marked, u16::to_be_bytes),
        ] {
            assert_eq!(text_of(&bytes).unwrap(), text.as_bytes());
        }
    }

    #[test]
    fn nothing_is_guessed_without_one() {
        assert_eq!(text_of(b"'\xe9'").unwrap(), b"'\xe9'");
        let error = text_of(&utf16("int x;", u16::to_le_bytes)).unwrap_err();
        assert!(error.to_string().ends_with("save it as UTF-8"), "{error}");
    }
}
