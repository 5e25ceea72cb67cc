//! Windows' DLLs.

use super::image::{number, Flaw, Image, Linkage, Mapping, NAME_LIMIT, READ_LIMIT};

pub const MAGIC: &[u8] = b"MZ";

/// A table of the DLLs that a library needs.
struct ImportTable {
    /// Where the optional header gives its address.
    directory: usize,
    entry_size: usize,
    /// Where an entry gives the address of the DLL's name.
    name: usize,
}

/// The DLLs that are loaded at once, and those that are loaded at their first use.
const IMPORT_TABLES: [ImportTable; 2] = [
    ImportTable {
        directory: 120,
        entry_size: 20,
        name: 12,
    },
    ImportTable {
        directory: 216,
        entry_size: 32,
        name: 4,
    },
];

pub(super) fn inspect(image: &mut Image, machine: u16) -> Result<Linkage, Flaw> {
    const FILE_HEADER_SIZE: u64 = 24;
    const SECTION_HEADER_SIZE: usize = 40;

    let start = number(&image.read(0, 64)?, 60, 4);
    let header = image.read(start, FILE_HEADER_SIZE)?;
    let [found_machine, count, optional_size] = [4, 6, 20].map(|offset| number(&header, offset, 2));
    if !header.starts_with(b"PE\0\0") {
        return Err(Flaw::NotALibrary);
    }
    if found_machine != u64::from(machine) {
        return Err(Flaw::OtherProcessor);
    }
    let optional_header = image.read(start + FILE_HEADER_SIZE, optional_size)?;
    let table_start = start + FILE_HEADER_SIZE + optional_size;
    let table = image.read(table_start, count * SECTION_HEADER_SIZE as u64)?;
    let mut mappings = Vec::new();
    for section in table.chunks_exact(SECTION_HEADER_SIZE) {
        let [address, size, offset] = [12, 16, 20].map(|field| number(section, field, 4));
        image.check_holds(offset, size)?;
        mappings.push(Mapping {
            offset,
            address,
            size,
        });
    }

    let mut linkage = Linkage::default();
    for table in IMPORT_TABLES {
        let address = number(&optional_header, table.directory, 4);
        if address == 0 {
            continue;
        }
        let entries = image
            .read_mapped(&mappings, address, READ_LIMIT)
            .unwrap_or_default();
        for entry in entries.chunks_exact(table.entry_size) {
            match number(entry, table.name, 4) {
                0 => break,
                name => linkage
                    .needs
                    .extend(image.text(&mappings, name, NAME_LIMIT)),
            }
        }
    }
    Ok(linkage)
}
