//! Checks a library without loading it: loading one that is cut short kills the process.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::target::Target;
use crate::files;

#[derive(Debug, PartialEq)]
pub enum Flaw {
    NotALibrary,
    CutShort,
    OtherProcessor,
    Unreadable(String),
}

/// How much of any one table is read.
const TABLE_LIMIT: u64 = 64 << 10;

/// Returns the library's soname, if it has one.
pub fn inspect(library: &Path, target: &Target) -> Result<Option<String>, Flaw> {
    let mut file = files::open(library).map_err(unreadable)?;
    let length = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
    let mut image = Image { file, length };
    let magic: &[u8] = if target.is_windows() {
        b"MZ"
    } else {
        b"\x7fELF"
    };
    let start = image.read(0, length.min(magic.len() as u64))?;
    if !magic.starts_with(&start) {
        return Err(Flaw::NotALibrary);
    }
    match target.is_windows() {
        true => inspect_pe(&mut image, target.machine).map(|()| None),
        false => inspect_elf(&mut image, target.machine),
    }
}

struct Image {
    file: File,
    length: u64,
}

impl Image {
    fn check_holds(&self, offset: u64, size: u64) -> Result<(), Flaw> {
        match offset.checked_add(size) {
            Some(end) if size == 0 || end <= self.length => Ok(()),
            _ => Err(Flaw::CutShort),
        }
    }

    fn read(&mut self, offset: u64, size: u64) -> Result<Vec<u8>, Flaw> {
        self.check_holds(offset, size)?;
        let mut bytes = vec![0; size.min(TABLE_LIMIT) as usize];
        self.file
            .seek(SeekFrom::Start(offset))
            .map_err(unreadable)?;
        self.file.read_exact(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }
}

fn unreadable(error: io::Error) -> Flaw {
    Flaw::Unreadable(error.to_string())
}

/// The little-endian number of `size` bytes at `offset`.
fn number(bytes: &[u8], offset: usize, size: usize) -> u64 {
    let mut word = [0; 8];
    if let Some(bytes) = bytes.get(offset..offset + size) {
        word[..size].copy_from_slice(bytes);
    }
    u64::from_le_bytes(word)
}

struct Segment {
    kind: u64,
    offset: u64,
    address: u64,
    size: u64,
}

const LOAD_SEGMENT: u64 = 1;
const DYNAMIC_SEGMENT: u64 = 2;

fn inspect_elf(image: &mut Image, machine: u16) -> Result<Option<String>, Flaw> {
    const LITTLE_ENDIAN_64_BIT: u64 = 0x0102;
    const SHARED_OBJECT: u64 = 3;
    const PROGRAM_HEADER_SIZE: usize = 56;

    let header = image.read(0, 64)?;
    let half = |offset| number(&header, offset, 2);
    let [format, kind, found_machine, count] = [half(4), half(16), half(18), half(56)];
    if format != LITTLE_ENDIAN_64_BIT || found_machine != u64::from(machine) {
        return Err(Flaw::OtherProcessor);
    }
    if kind != SHARED_OBJECT {
        return Err(Flaw::NotALibrary);
    }
    let table = image.read(number(&header, 32, 8), count * PROGRAM_HEADER_SIZE as u64)?;
    let mut segments = Vec::new();
    for entry in table.chunks_exact(PROGRAM_HEADER_SIZE) {
        let [offset, address, size] = [
            number(entry, 8, 8),
            number(entry, 16, 8),
            number(entry, 32, 8),
        ];
        image.check_holds(offset, size)?;
        let kind = number(entry, 0, 4);
        segments.push(Segment {
            kind,
            offset,
            address,
            size,
        });
    }
    let dynamic = segments.iter().find(|it| it.kind == DYNAMIC_SEGMENT);
    let dynamic = dynamic.ok_or(Flaw::NotALibrary)?;
    let dynamic = image.read(dynamic.offset, dynamic.size)?;
    Ok(soname(image, &dynamic, &segments))
}

fn soname(image: &mut Image, dynamic: &[u8], segments: &[Segment]) -> Option<String> {
    const STRING_TABLE: u64 = 5;
    const SONAME: u64 = 14;

    let (mut table, mut name) = (None, None);
    for entry in dynamic.chunks_exact(16) {
        match number(entry, 0, 8) {
            STRING_TABLE => table = Some(number(entry, 8, 8)),
            SONAME => name = Some(number(entry, 8, 8)),
            _ => {}
        }
    }
    let address = table?.checked_add(name?)?;
    for segment in segments {
        let within = address.wrapping_sub(segment.address);
        if segment.kind == LOAD_SEGMENT && within < segment.size {
            let bytes = image
                .read(segment.offset + within, (segment.size - within).min(256))
                .ok()?;
            return Some(
                CStr::from_bytes_until_nul(&bytes)
                    .ok()?
                    .to_string_lossy()
                    .into_owned(),
            );
        }
    }
    None
}

fn inspect_pe(image: &mut Image, machine: u16) -> Result<(), Flaw> {
    const FILE_HEADER_SIZE: u64 = 24;
    const SECTION_HEADER_SIZE: usize = 40;

    let start = number(&image.read(0, 64)?, 60, 4);
    let header = image.read(start, FILE_HEADER_SIZE)?;
    let half = |offset| number(&header, offset, 2);
    let [found_machine, count, optional_size] = [half(4), half(6), half(20)];
    if !header.starts_with(b"PE\0\0") {
        return Err(Flaw::NotALibrary);
    }
    if found_machine != u64::from(machine) {
        return Err(Flaw::OtherProcessor);
    }
    let table_start = start + FILE_HEADER_SIZE + optional_size;
    let table = image.read(table_start, count * SECTION_HEADER_SIZE as u64)?;
    for section in table.chunks_exact(SECTION_HEADER_SIZE) {
        image.check_holds(number(section, 20, 4), number(section, 16, 4))?;
    }
    Ok(())
}
