//! Reads, renames and hides the symbols of object files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{elf, Endianness, File, LittleEndian, Object, ObjectSymbol};

/// A host object in ELF or COFF.
pub struct HostObject<'a> {
    bytes: &'a [u8],
    file: File<'a>,
}

impl<'a> HostObject<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let file = File::parse(bytes).ok()?;
        Some(Self { bytes, file })
    }

    pub fn undefined(&self) -> impl Iterator<Item = &'a str> + '_ {
        let symbols = self.file.symbols().filter(ObjectSymbol::is_undefined);
        symbols.filter_map(|symbol| symbol.name().ok())
    }

    pub fn defined(&self) -> impl Iterator<Item = &'a str> + '_ {
        let symbols = self.file.symbols();
        let symbols = symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        symbols.filter_map(|symbol| symbol.name().ok())
    }

    /// A copy in which the undefined symbols in `new_names` have those names.
    ///
    /// Names share their ends in the string table, so none is changed in place. The table grows
    /// instead, at the end of the file.
    pub fn renamed(&self, new_names: &BTreeMap<&str, String>) -> Option<Vec<u8>> {
        let symbols = self.file.symbols().filter(ObjectSymbol::is_undefined);
        let renames = symbols
            .filter_map(|symbol| Some((symbol.index().0, &**new_names.get(symbol.name().ok()?)?)));
        match &self.file {
            File::Elf64(_) if self.file.is_little_endian() => self.renamed_elf(renames),
            File::Coff(_) => self.renamed_coff(renames, 8, 18),
            File::CoffBig(_) => self.renamed_coff(renames, 48, 20),
            _ => None,
        }
    }

    fn renamed_elf<'n>(&self, renames: impl Iterator<Item = (usize, &'n str)>) -> Option<Vec<u8>> {
        const SYMBOL_BYTES: usize = 24;
        const SECTION_BYTES: usize = 64;
        /// Where `sh_offset` lies in a section's header. `sh_size` follows it.
        const OFFSET_FIELD: usize = 24;

        let (endian, data) = (LittleEndian, self.bytes);
        let header = object::elf::FileHeader64::<LittleEndian>::parse(data).ok()?;
        let sections = header.sections(endian, data).ok()?;
        let table = (sections.symbols(endian, data, object::elf::SHT_SYMTAB)).ok()?;
        let first_symbol = sections.section(table.section()).ok()?.sh_offset(endian) as usize;
        let strings = sections.section(table.string_section()).ok()?;

        let mut bytes = [data, strings.data(endian, data).ok()?].concat();
        for (index, name) in renames {
            let offset = append(&mut bytes, name, data.len())?;
            put(&mut bytes, first_symbol + index * SYMBOL_BYTES, &offset)?;
        }
        let place = [data.len(), bytes.len() - data.len()].map(|n| (n as u64).to_le_bytes());
        let section = header.e_shoff(endian) as usize + table.string_section().0 * SECTION_BYTES;
        put(&mut bytes, section + OFFSET_FIELD, &place.concat())?;
        Some(bytes)
    }

    /// The header has the symbols' place at `table_field`, then their number. The string table
    /// follows the symbols, begins with its own length, and ends the file.
    fn renamed_coff<'n>(
        &self,
        renames: impl Iterator<Item = (usize, &'n str)>,
        table_field: usize,
        symbol_bytes: usize,
    ) -> Option<Vec<u8>> {
        let number_at = |at: usize| {
            let number = self.bytes.get(at..at + 4)?.try_into().ok()?;
            Some(u32::from_le_bytes(number) as usize)
        };
        let first_symbol = number_at(table_field)?;
        let strings = first_symbol + number_at(table_field + 4)? * symbol_bytes;
        if strings + number_at(strings)? != self.bytes.len() {
            return None;
        }
        let mut bytes = self.bytes.to_vec();
        for (index, name) in renames {
            // Four zeroes say that the name is in the table.
            let field = [[0; 4], append(&mut bytes, name, strings)?].concat();
            put(&mut bytes, first_symbol + index * symbol_bytes, &field)?;
        }
        let length = u32::try_from(bytes.len() - strings).ok()?;
        put(&mut bytes, strings, &length.to_le_bytes())?;
        Some(bytes)
    }
}

/// The symbols that `objects` need and none of them defines, which bitcode does not tell.
pub fn needed_by(objects: &[PathBuf]) -> Option<BTreeSet<String>> {
    let (mut needed, mut defined) = (BTreeSet::new(), BTreeSet::new());
    for file in objects {
        let bytes = fs::read(file).ok()?;
        let object = HostObject::parse(&bytes)?;
        needed.extend(object.undefined().map(str::to_owned));
        defined.extend(object.defined().map(str::to_owned));
    }
    Some(&needed - &defined)
}

/// Gives hidden visibility to all that the ELF objects in `archive` define.
pub fn hide_definitions(archive: &mut [u8]) -> Option<()> {
    /// Where `st_other` lies in a symbol.
    const VISIBILITY_FIELD: usize = 5;

    let mut places = Vec::new();
    for member in ArchiveFile::parse(&*archive).ok()?.members() {
        let member = member.ok()?;
        let data = member.data(&*archive).ok()?;
        let header = elf::FileHeader64::<Endianness>::parse(data).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, data).ok()?;
        let table = sections.symbols(endian, data, elf::SHT_SYMTAB).ok()?;
        for (index, symbol) in table.iter().enumerate() {
            if !symbol.is_local() && !symbol.is_undefined(endian) {
                let section = sections.section(table.section()).ok()?;
                let first = member.file_range().0 + section.sh_offset(endian);
                places.push(first as usize + index * size_of_val(symbol) + VISIBILITY_FIELD);
            }
        }
    }
    for at in places {
        const HIDDEN: u8 = 2;
        let field = archive.get_mut(at)?;
        // The other bits are the processor's.
        *field = *field & !3 | HIDDEN;
    }
    Some(())
}

/// Adds `name` to the string table that begins at `table`, and returns its offset there.
fn append(bytes: &mut Vec<u8>, name: &str, table: usize) -> Option<[u8; 4]> {
    let offset = u32::try_from(bytes.len() - table).ok()?;
    bytes.extend(name.bytes().chain([0]));
    Some(offset.to_le_bytes())
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) -> Option<()> {
    bytes.get_mut(at..at + value.len())?.copy_from_slice(value);
    Some(())
}
