//! The thorough check: all of a file is unpacked, and the code for each GPU is looked at.

use super::checked_bytes::Input;
use super::error::{Error, Problem};
use super::summary::{CodeObject, Format};
use super::{bundle, compressed, elf};
use crate::arch::Arch;

/// The versions of formats that decide which releases of HIP can load a file.
#[doc(hidden)]
pub struct Versions {
    compression_version: Option<u16>,
    code_object_versions: Vec<(Arch, u32)>,
}

impl Versions {
    /// Checks the file as [`verify`] does.
    pub fn of(bytes: &[u8]) -> Result<Self, Error> {
        let code = CodeObject::parse(bytes)?;
        contents(&code, bytes).map_err(|problem| Error::new(None, problem))
    }

    /// The version of a compressed bundle's header, or `None` if the file is not compressed.
    pub fn compression_version(&self) -> Option<u16> {
        self.compression_version
    }

    /// The version of the code for `arch`, as `-mcode-object-version` sets it. It is `None` for
    /// SPIR-V, and for an architecture that is not among [`CodeObject::archs`].
    pub fn code_object_version(&self, arch: &Arch) -> Option<u32> {
        let mut versions = self.code_object_versions.iter();
        versions.find_map(|(built, version)| (built == arch).then_some(*version))
    }
}

/// Checks that a file holds a well-formed ELF file for each GPU that it names.
///
/// [`CodeObject::parse`] reads only a bundle's table. This unpacks all of it, which is worth doing
/// for a file from a cache or a download: HIP 5 and 6 crash on a bundle whose contents are damaged.
/// Damage to the machine code itself still goes unnoticed.
///
/// ```no_run
/// let bytes = std::fs::read("saxpy.hsaco")?;
/// rocm_hip_sys::code_object::verify(&bytes)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As [`CodeObject::parse`], or the code for one of the GPUs is damaged.
pub fn verify(bytes: &[u8]) -> Result<(), Error> {
    Versions::of(bytes).map(drop)
}

fn contents(code: &CodeObject, bytes: &[u8]) -> Result<Versions, Problem> {
    let (compression_version, code_object_versions) = match code.format() {
        Format::Elf => {
            let version = |arch: &Arch| Ok((arch.clone(), checked_version(arch, bytes)?));
            let versions = code.archs().iter().map(version);
            (None, versions.collect::<Result<_, Problem>>()?)
        }
        Format::Bundle => (None, versions_in_bundle(bytes)?),
        Format::CompressedBundle => {
            let (version, bundle) = compressed::unpack(Input::new(bytes)?)?;
            (Some(version), versions_in_bundle(&bundle)?)
        }
    };
    Ok(Versions {
        compression_version,
        code_object_versions,
    })
}

fn versions_in_bundle(bytes: &[u8]) -> Result<Vec<(Arch, u32)>, Problem> {
    let input = Input::new(bytes)?;
    let entries = bundle::entries(bytes, input.len())?.into_iter();
    entries
        .filter(|entry| !entry.arch.is_spirv())
        .map(|entry| {
            let version = checked_version(&entry.arch, input.bytes(entry.offset, entry.size)?)?;
            Ok((entry.arch, version))
        })
        .collect()
}

fn checked_version(arch: &Arch, code: &[u8]) -> Result<u32, Problem> {
    let damaged = |fault| Problem::DamagedCode(arch.clone(), fault);
    if !code.starts_with(elf::MAGIC) {
        return Err(damaged("is not an ELF file"));
    }
    match elf::loadable(Input::new(code)?) {
        Ok((found, version)) if found.processor() == arch.processor() => Ok(version),
        Ok(_) => Err(damaged("was built for another processor")),
        Err(problem @ (Problem::Unsupported(_) | Problem::TooLarge { .. })) => Err(problem),
        Err(_) => Err(damaged("has corrupt ELF headers or metadata")),
    }
}
