//! Finds the metadata in a code object's ELF file.

const NOTE_SEGMENT: usize = 4;
const METADATA_NOTE: usize = 32;

/// The MessagePack notes that describe the kernels. A file that was linked from several has several.
pub(super) fn metadata(elf: &[u8]) -> Option<Vec<&[u8]>> {
    let (table, entry_size, count) = (
        number(elf, 32, 8)?,
        number(elf, 54, 2)?,
        number(elf, 56, 2)?,
    );
    let mut found = Vec::new();
    for index in 0..count {
        let segment = elf.get(table..)?.get(index * entry_size..)?;
        if number(segment, 0, 4)? != NOTE_SEGMENT {
            continue;
        }
        let mut notes = elf
            .get(number(segment, 8, 8)?..)?
            .get(..number(segment, 32, 8)?)?;
        while !notes.is_empty() {
            let (name_size, size, kind) = (
                number(notes, 0, 4)?,
                number(notes, 4, 4)?,
                number(notes, 8, 4)?,
            );
            let (name, rest) = notes
                .get(12..)?
                .split_at_checked(name_size.checked_next_multiple_of(4)?)?;
            if kind == METADATA_NOTE && name.starts_with(b"AMDGPU\0") {
                found.push(rest.get(..size)?);
            }
            notes = rest
                .get(size.checked_next_multiple_of(4)?..)
                .unwrap_or_default();
        }
    }
    Some(found)
}

fn number(bytes: &[u8], offset: usize, size: usize) -> Option<usize> {
    let mut little_endian = [0; 8];
    little_endian[..size].copy_from_slice(bytes.get(offset..offset + size)?);
    u64::from_le_bytes(little_endian).try_into().ok()
}
