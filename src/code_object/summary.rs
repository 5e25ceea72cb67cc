//! What the headers of a code object tell.

use std::fmt;
use std::fs::{self, File};
use std::path::Path;

use object::{ReadCache, ReadRef};

use super::checked_bytes::Input;
use super::error::{Error, Problem};
use super::{bundle, compressed, elf, foreign};
use crate::arch::Arch;

/// What a code object holds: its format and its architectures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    format: Format,
    archs: Vec<Arch>,
}

/// How a code object is packed. `Display` gives a name for people to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// An AMDGPU ELF file of code object version 3 or later, as hiprtc makes: one architecture.
    Elf,
    /// A clang offload bundle, as `hipcc --genco` makes: any number of architectures.
    Bundle,
    /// A bundle compressed with zlib or zstd, as `--offload-compress` makes.
    CompressedBundle,
}

impl CodeObject {
    /// Reads the headers of the file at `path`.
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse), or `path` is not a regular file that can be read.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        open(path)
            .and_then(|file| Self::inspect(&ReadCache::new(file)))
            .map_err(|problem| Error::new(Some(path), problem))
    }

    /// Reads a code object in memory. `bytes` needs no particular alignment.
    ///
    /// # Errors
    ///
    /// The input is not a code object, is truncated or damaged, or exceeds one of the
    /// [limits](super#limits).
    ///
    /// ```
    /// use rocm_hip_sys::code_object::{CodeObject, ErrorKind};
    ///
    /// let error = CodeObject::parse(b"__global__ void saxpy() {}").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Foreign);
    /// ```
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::inspect(bytes).map_err(|problem| Error::new(None, problem))
    }

    fn inspect<'a>(data: impl ReadRef<'a>) -> Result<Self, Problem> {
        let input = Input::new(data)?;
        let head = input.up_to(0, bundle::HEAD_BYTES)?;
        // An input that ends inside a magic number is truncated, not foreign.
        let starts = |magic: &[u8]| !head.is_empty() && head.iter().zip(magic).all(|(a, b)| a == b);
        let (format, archs) = if starts(elf::MAGIC) {
            (Format::Elf, vec![elf::arch(input)?])
        } else if starts(bundle::MAGIC) {
            (Format::Bundle, bundle::archs(head, input.len())?)
        } else if starts(compressed::MAGIC) {
            (Format::CompressedBundle, compressed::archs(input)?)
        } else {
            return Err(foreign::identify(head));
        };
        Ok(Self { format, archs })
    }

    /// How it is packed.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The architectures it holds code for, in the file's order. Never empty, and no repeats.
    pub fn archs(&self) -> &[Arch] {
        &self.archs
    }

    /// Whether it holds code that runs on `device`, as [`Arch::runs_on`] defines that.
    pub fn runs_on(&self, device: &Arch) -> bool {
        self.archs.iter().any(|arch| arch.runs_on(device))
    }

    /// One line for an error message, which compares its architectures with those of `devices`:
    /// `built for gfx1031; device 0 is gfx90c, device 1 is gfx1031`.
    ///
    /// A device's number is its index in the slice. The wording is for people and may change.
    pub fn explain(&self, devices: &[Arch]) -> String {
        let built: Vec<_> = self.archs.iter().map(Arch::to_string).collect();
        let mut found: Vec<_> = devices
            .iter()
            .enumerate()
            .map(|(index, arch)| format!("device {index} is {arch}"))
            .collect();
        if found.is_empty() {
            found.push("there is no device".into());
        }
        format!("built for {}; {}", built.join(", "), found.join(", "))
    }
}

fn open(path: &Path) -> Result<File, Problem> {
    // Look before opening: opening a FIFO blocks until something writes to it.
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        Err(foreign::FOLDER)
    } else if !metadata.is_file() {
        Err(foreign::SPECIAL_FILE)
    } else {
        Ok(File::open(path)?)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Elf => "AMDGPU ELF",
            Self::Bundle => "offload bundle",
            Self::CompressedBundle => "compressed offload bundle",
        })
    }
}
