//! Checks a library without loading it, since loading a truncated one kills the process.

mod elf;
mod image;
mod pe;

use std::io::{Seek, SeekFrom};
use std::path::Path;

use super::platform::Target;
use crate::files;
use image::Image;

pub use image::{Flaw, Linkage};

/// Checks that `library` is intact and for `target`.
pub fn inspect(library: &Path, target: &Target) -> Result<Linkage, Flaw> {
    let mut file = files::open(library)?;
    let length = file.seek(SeekFrom::End(0))?;
    let mut image = Image { file, length };
    let magic = if target.is_windows() {
        pe::MAGIC
    } else {
        elf::MAGIC
    };
    if !magic.starts_with(&image.read(0, length.min(magic.len() as u64))?) {
        return Err(Flaw::NotALibrary);
    }
    if target.is_windows() {
        pe::inspect(&mut image, target.machine)
    } else {
        elf::inspect(&mut image, target.machine)
    }
}
