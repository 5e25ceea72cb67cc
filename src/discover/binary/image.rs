//! Bounded reads from a library's file, and what they find.

use std::ffi::CStr;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

#[derive(Debug, PartialEq)]
pub enum Flaw {
    NotALibrary,
    Truncated,
    OtherProcessor,
    Unreadable(String),
}

/// Continues a sentence that begins with the file.
impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotALibrary => f.write_str("is not a shared library"),
            Self::Truncated => f.write_str("is truncated"),
            Self::OtherProcessor => f.write_str("is for another processor"),
            Self::Unreadable(error) => write!(f, "cannot be read: {error}"),
        }
    }
}

impl From<io::Error> for Flaw {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

/// What a library tells the system loader.
#[derive(Debug, Default, PartialEq)]
pub struct Linkage {
    pub soname: Option<String>,
    /// The names of the libraries that are loaded with it.
    pub needs: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
}

/// How much of any one table or search path is read, and how much of a library's name.
pub const READ_LIMIT: u64 = 64 << 10;
pub const NAME_LIMIT: u64 = 1024;

pub struct Image {
    pub file: File,
    pub length: u64,
}

/// A part of the file, and the address at which it is loaded.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub offset: u64,
    pub address: u64,
    pub size: u64,
}

impl Image {
    pub fn check_holds(&self, offset: u64, size: u64) -> Result<(), Flaw> {
        match offset.checked_add(size) {
            Some(end) if size == 0 || end <= self.length => Ok(()),
            _ => Err(Flaw::Truncated),
        }
    }

    pub fn read(&mut self, offset: u64, size: u64) -> Result<Vec<u8>, Flaw> {
        self.check_holds(offset, size)?;
        let mut bytes = vec![0; size.min(READ_LIMIT) as usize];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Up to `limit` bytes from `address`, as far as its mapping reaches.
    pub fn read_mapped(
        &mut self,
        mappings: &[Mapping],
        address: u64,
        limit: u64,
    ) -> Option<Vec<u8>> {
        let within = |mapping: &Mapping| address.wrapping_sub(mapping.address);
        let mapping = mappings
            .iter()
            .find(|mapping| within(mapping) < mapping.size)?;
        let size = limit.min(mapping.size - within(mapping));
        self.read(mapping.offset + within(mapping), size).ok()
    }

    pub fn text(&mut self, mappings: &[Mapping], address: u64, limit: u64) -> Option<String> {
        let bytes = self.read_mapped(mappings, address, limit)?;
        let text = CStr::from_bytes_until_nul(&bytes).ok()?;
        Some(text.to_string_lossy().into_owned())
    }
}

/// The little-endian number of `size` bytes at `offset`.
pub fn number(bytes: &[u8], offset: usize, size: usize) -> u64 {
    let mut word = [0; 8];
    if let Some(bytes) = bytes.get(offset..offset + size) {
        word[..size].copy_from_slice(bytes);
    }
    u64::from_le_bytes(word)
}
