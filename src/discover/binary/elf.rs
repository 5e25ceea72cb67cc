//! Linux's shared objects.

use super::image::{number, Flaw, Image, Linkage, Mapping, NAME_LIMIT, READ_LIMIT};

pub const MAGIC: &[u8] = b"\x7fELF";

pub(super) fn inspect(image: &mut Image, machine: u16) -> Result<Linkage, Flaw> {
    const LITTLE_ENDIAN_64_BIT: u64 = 0x0102;
    const SHARED_OBJECT: u64 = 3;
    const PROGRAM_HEADER_SIZE: usize = 56;
    const PT_LOAD: u64 = 1;
    const PT_DYNAMIC: u64 = 2;

    let header = image.read(0, 64)?;
    let [format, kind, found_machine, count] =
        [4, 16, 18, 56].map(|offset| number(&header, offset, 2));
    if format != LITTLE_ENDIAN_64_BIT || found_machine != u64::from(machine) {
        return Err(Flaw::OtherProcessor);
    }
    if kind != SHARED_OBJECT {
        return Err(Flaw::NotALibrary);
    }
    let table = image.read(number(&header, 32, 8), count * PROGRAM_HEADER_SIZE as u64)?;
    let (mut mappings, mut dynamic) = (Vec::new(), None);
    for entry in table.chunks_exact(PROGRAM_HEADER_SIZE) {
        let [offset, address, size] = [8, 16, 32].map(|field| number(entry, field, 8));
        image.check_holds(offset, size)?;
        match number(entry, 0, 4) {
            PT_LOAD => mappings.push(Mapping {
                offset,
                address,
                size,
            }),
            PT_DYNAMIC => dynamic = Some(image.read(offset, size)?),
            _ => {}
        }
    }
    Ok(linkage(
        image,
        &dynamic.ok_or(Flaw::NotALibrary)?,
        &mappings,
    ))
}

fn linkage(image: &mut Image, dynamic: &[u8], mappings: &[Mapping]) -> Linkage {
    const DT_NULL: u64 = 0;
    const DT_NEEDED: u64 = 1;
    const DT_STRTAB: u64 = 5;
    const DT_SONAME: u64 = 14;
    const DT_RPATH: u64 = 15;
    const DT_RUNPATH: u64 = 29;

    let mut entries = Vec::new();
    for entry in dynamic.chunks_exact(16) {
        match number(entry, 0, 8) {
            DT_NULL => break,
            tag => entries.push((tag, number(entry, 8, 8))),
        }
    }
    let strings = entries.iter().find(|&&(tag, _)| tag == DT_STRTAB);
    let mut text = |offset, limit| image.text(mappings, strings?.1.checked_add(offset)?, limit);
    let mut linkage = Linkage::default();
    for &(tag, value) in &entries {
        match tag {
            DT_NEEDED => linkage.needs.extend(text(value, NAME_LIMIT)),
            DT_SONAME => linkage.soname = text(value, NAME_LIMIT),
            DT_RPATH => linkage.rpath = text(value, READ_LIMIT),
            DT_RUNPATH => linkage.runpath = text(value, READ_LIMIT),
            _ => {}
        }
    }
    linkage
}
