//! The two ways a file names its target: as text after a triple, and as ELF header flags.

use crate::arch::Arch;
use crate::gfx::{Processor, PROCESSORS};

/// The part of `amdgcn-amd-amdhsa--gfx90a:xnack+` after `amdhsa-`, if the triple is for AMD's
/// HSA. Its first field varies: `amdgcn`, `amdgpu9.0a`, `spirv64`.
pub(super) fn after_triple(target: &str) -> Option<&str> {
    target.split_once('-')?.1.strip_prefix("amd-amdhsa-")
}

/// Reads a target ID that may follow the triple's environment field, empty or `unknown`.
pub(super) fn from_text(text: &str) -> Option<Arch> {
    let id = text.strip_prefix("unknown").unwrap_or(text);
    let id = id.strip_prefix('-').unwrap_or(id);
    id.parse().ok().or_else(|| {
        // Code object version 3 lists the features that are on: gfx906+xnack+sram-ecc.
        let (processor, features) = id.split_once('+')?;
        let is_on = |name| features.split('+').any(|feature| feature == name);
        version_3(processor, is_on("sram-ecc"), is_on("xnack"))
    })
}

/// Reads the `e_flags` of code object version 3: one bit for each feature.
pub(super) fn from_version_3_flags(flags: u32) -> Option<Arch> {
    version_3(processor(flags)?, flags & 0x200 != 0, flags & 0x100 != 0)
}

/// Reads the `e_flags` of version 4 and later: two bits for unsupported, any, off or on.
pub(super) fn from_flags(flags: u32) -> Option<Arch> {
    let setting = |shift: u32| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
    with_features(processor(flags)?, setting(10), setting(8))
}

/// Version 3 has no "any", and writes "off" and "unsupported" alike.
fn version_3(processor: &str, sramecc: bool, xnack: bool) -> Option<Arch> {
    let features = Processor::named(processor).map_or(&[][..], |known| known.features);
    with_features(
        processor,
        features.contains(&"sramecc").then_some(sramecc),
        features.contains(&"xnack").then_some(xnack),
    )
}

fn with_features(processor: &str, sramecc: Option<bool>, xnack: Option<bool>) -> Option<Arch> {
    let mut id = processor.to_owned();
    for (name, setting) in [("sramecc", sramecc), ("xnack", xnack)] {
        if let Some(on) = setting {
            id.extend([":", name, if on { "+" } else { "-" }]);
        }
    }
    id.parse().ok()
}

/// The lowest byte of the flags names it.
fn processor(flags: u32) -> Option<&'static str> {
    let is_named = |known: &&Processor| known.elf_machine == Some(flags as u8);
    Some(PROCESSORS.iter().find(is_named)?.name)
}
