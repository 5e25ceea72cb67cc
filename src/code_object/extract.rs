//! The ELF file for one GPU, out of any kind of code object.

use super::checked_bytes::Input;
use super::error::{Error, Problem};
use super::summary::{CodeObject, Format};
use super::{bundle, compressed, verify};
use crate::arch::Arch;

/// The plain ELF file in `bytes` that runs on `device`, or `None` if there is none.
///
/// Code for the device's own processor comes before that for a generic target. SPIR-V does not count.
///
/// # Errors
///
/// As [`verify`](super::verify()).
pub fn extract(bytes: &[u8], device: &Arch) -> Result<Option<Vec<u8>>, Error> {
    verify::verify(bytes)?;
    let code = CodeObject::parse(bytes)?;
    let found = match code.format() {
        Format::Elf => Ok(code.runs_on(device).then(|| bytes.to_vec())),
        Format::Bundle => from_bundle(bytes, device),
        Format::CompressedBundle => Input::new(bytes)
            .and_then(compressed::unpack)
            .and_then(|(_, bundle)| from_bundle(&bundle, device)),
    };
    found.map_err(|problem| Error::new(None, problem))
}

fn from_bundle(bytes: &[u8], device: &Arch) -> Result<Option<Vec<u8>>, Problem> {
    let input = Input::new(bytes)?;
    let entries = bundle::entries(bytes, input.len())?.into_iter();
    entries
        .filter(|entry| !entry.arch.is_spirv() && entry.arch.runs_on(device))
        .min_by_key(|entry| entry.arch.is_generic())
        .map(|entry| Ok(input.bytes(entry.offset, entry.size)?.to_vec()))
        .transpose()
}
