//! Plain AMDGPU ELF files.

use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader};
use object::{LittleEndian as Le, ReadRef};

use super::checked_bytes::Input;
use super::error::{check_limit, check_range, Problem};
use super::{arch_encoding, foreign};
use crate::arch::Arch;

pub(super) const MAGIC: &[u8] = b"\x7fELF";
const MAX_NOTE_BYTES: u64 = 64 << 20;

const OS_ABI_HSA: elf::OsAbi = elf::OsAbi(64);
const NOTE_METADATA: elf::NoteType = elf::NoteType(32);
/// `amdhsa.target` as a MessagePack string.
const TARGET_KEY: &[u8] = b"\xadamdhsa.target";

type Header = FileHeader64<Le>;

pub(super) fn arch<'a>(input: Input<impl ReadRef<'a>>) -> Result<Arch, Problem> {
    let header = &input.table::<Header>(0, 1)?[0];
    check_kind(header)?;
    let segments = input.table(header.e_phoff(Le), header.e_phnum(Le))?;
    let sections = input.table(header.e_shoff(Le), header.e_shnum(Le))?;
    check_complete(segments, sections, input.len())?;

    if let Some(arch) = metadata(input, segments)?.and_then(arch_in_metadata) {
        return Ok(arch);
    }
    let flags = header.e_flags(Le).0;
    // The ABI version is the code object version less two.
    let arch = match header.e_ident.abi_version {
        0 => return Err(Problem::Unsupported("code object version 2".into())),
        1 => arch_encoding::from_version_3_flags(flags),
        _ => arch_encoding::from_flags(flags),
    };
    arch.ok_or_else(|| Problem::Unsupported(format!("the processor with ELF flags {flags:#x}")))
}

/// The architecture and the code object version of a file that has the parts that HIP reads.
pub(super) fn loadable(input: Input<&[u8]>) -> Result<(Arch, u32), Problem> {
    let header = &input.table::<Header>(0, 1)?[0];
    let segments: &[ProgramHeader64<Le>] = input.table(header.e_phoff(Le), header.e_phnum(Le))?;
    let sections: &[SectionHeader64<Le>] = input.table(header.e_shoff(Le), header.e_shnum(Le))?;
    let is_loaded = |segment: &ProgramHeader64<Le>| segment.p_type(Le) == elf::PT_LOAD;
    let is_symbols = |section: &SectionHeader64<Le>| section.sh_type(Le) == elf::SHT_DYNSYM;
    let names = sections.get(usize::from(header.e_shstrndx(Le).0));
    let has_parts = segments.iter().any(is_loaded)
        && sections.iter().any(is_symbols)
        && names.is_some_and(|section| section.sh_type(Le) == elf::SHT_STRTAB);
    let version = u32::from(header.e_ident.abi_version) + 2;
    // Version 2 has other notes, and `arch` refuses it.
    if !has_parts || version > 2 && metadata(input, segments)?.is_none() {
        return Err(Problem::Damaged("it lacks its code, symbols or metadata"));
    }
    Ok((arch(input)?, version))
}

fn check_kind(header: &Header) -> Result<(), Problem> {
    // These fields lie at the same offsets in a 32-bit file.
    match header.e_machine(Le) {
        elf::EM_AMDGPU => {}
        elf::EM_CUDA => return Err(foreign::CUDA),
        _ => return Err(foreign::HOST_CODE),
    }
    if header.e_ident.os_abi != OS_ABI_HSA {
        Err(foreign::OTHER_RUNTIME)
    } else if !header.is_supported() || !header.is_little_endian() {
        Err(Problem::Damaged("its header is not little-endian ELF64"))
    } else if header.e_type(Le) == elf::ET_REL {
        Err(foreign::UNLINKED)
    } else {
        Ok(())
    }
}

fn check_complete(
    segments: &[ProgramHeader64<Le>],
    sections: &[SectionHeader64<Le>],
    len: u64,
) -> Result<(), Problem> {
    let segments = segments.iter().map(|segment| segment.file_range(Le));
    let sections = sections.iter().filter_map(|section| section.file_range(Le));
    segments
        .chain(sections)
        .try_for_each(|(offset, size)| check_range(offset, size, len))
}

fn metadata<'a>(
    input: Input<impl ReadRef<'a>>,
    segments: &[ProgramHeader64<Le>],
) -> Result<Option<&'a [u8]>, Problem> {
    let damaged = |_| Problem::Damaged("its ELF notes cannot be read");
    let mut total = 0;
    for segment in segments
        .iter()
        .filter(|segment| segment.p_type(Le) == elf::PT_NOTE)
    {
        let (offset, size) = segment.file_range(Le);
        total += size;
        check_limit(total, MAX_NOTE_BYTES, "bytes of metadata")?;
        let bytes = input.bytes(offset, size)?;
        let mut notes =
            NoteIterator::<Header>::new(Le, segment.p_align(Le), bytes).map_err(damaged)?;
        while let Some(note) = notes.next().map_err(damaged)? {
            if note.name() == b"AMDGPU" && note.n_type(Le) == NOTE_METADATA {
                return Ok(Some(note.desc()));
            }
        }
    }
    Ok(None)
}

/// The metadata is a MessagePack map with sorted keys. A search from its end meets the target
/// before any text of the user's (`amdhsa.kernels`, `amdhsa.printf`), and decodes none of that.
fn arch_in_metadata(metadata: &[u8]) -> Option<Arch> {
    let mut windows = metadata.windows(TARGET_KEY.len());
    let key = windows.rposition(|window| window == TARGET_KEY)?;
    let (len, rest) = match &metadata[key + TARGET_KEY.len()..] {
        [short @ 0xa0..=0xbf, rest @ ..] => (short - 0xa0, rest),
        [0xd9, len, rest @ ..] => (*len, rest),
        _ => return None,
    };
    let text = std::str::from_utf8(rest.get(..len.into())?).ok()?;
    arch_encoding::from_text(arch_encoding::after_triple(text)?)
}
