//! Clang offload bundles: a magic string, a count, then each entry's offset, size and ID.

use super::checked_bytes::Input;
use super::error::{check_limit, check_range, Problem};
use super::{arch_encoding, foreign};
use crate::arch::Arch;

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const MAX_ENTRIES: u64 = 256;
const MAX_ID_BYTES: u64 = 256;
/// Holds the longest table that the limits allow, and the start of the first entry's code.
pub(super) const HEAD_BYTES: u64 = 96 << 10;

/// Where the code for one architecture lies in a bundle.
pub(super) struct Entry {
    pub arch: Arch,
    pub offset: u64,
    pub size: u64,
}

pub(super) fn archs(head: &[u8], len: u64) -> Result<Vec<Arch>, Problem> {
    let entries = entries(head, len)?.into_iter();
    Ok(entries.map(|entry| entry.arch).collect())
}

/// Reads a bundle of `len` bytes from `head`, which is its first [`HEAD_BYTES`] or all of it.
pub(super) fn entries(head: &[u8], len: u64) -> Result<Vec<Entry>, Problem> {
    let table = Input::new(head)?;
    let mut at = MAGIC.len() as u64;
    let count = table.number(&mut at, 8)?;
    check_limit(count, MAX_ENTRIES, "bundle entries")?;

    let mut entries = Vec::<Entry>::new();
    for _ in 0..count {
        let offset = table.number(&mut at, 8)?;
        let size = table.number(&mut at, 8)?;
        let id_len = table.number(&mut at, 8)?;
        check_limit(id_len, MAX_ID_BYTES, "bytes in the ID of an entry")?;
        let id = table.bytes(at, id_len)?;
        at += id_len;
        if size == 0 {
            continue;
        }
        check_range(offset, size, len)?;
        let Some(arch) = arch_of_entry(id)? else {
            continue;
        };
        // -fgpu-rdc puts bitcode under the same IDs. It does so for every entry, so those that
        // start within the head are enough to tell.
        if !arch.is_spirv() && table.bytes(offset, 4).is_ok_and(foreign::is_bitcode) {
            return Err(foreign::BUNDLED_BITCODE);
        }
        if entries.iter().all(|entry| entry.arch != arch) {
            entries.push(Entry { arch, offset, size });
        }
    }
    if entries.is_empty() {
        return Err(foreign::NO_GPU_CODE);
    }
    Ok(entries)
}

/// `None` for an entry that is not HIP's, or not for an AMD GPU.
fn arch_of_entry(id: &[u8]) -> Result<Option<Arch>, Problem> {
    let id = std::str::from_utf8(id).map_err(|_| Problem::Damaged("an entry's ID is not text"))?;
    let Some(("hip" | "hipv4" | "hcc", triple)) = id.split_once('-') else {
        return Ok(None);
    };
    let unknown = || Problem::Unsupported(format!("the target {id:?}"));
    arch_encoding::after_triple(triple)
        .map(|text| arch_encoding::from_text(text).ok_or_else(unknown))
        .transpose()
}
