//! Checks that clang made what was asked for, since a flag can make it write anything.

use std::fs;
use std::path::Path;

use object::{Architecture, Object, ObjectKind, ObjectSection};

use super::error::{Error, ErrorKind};
use crate::code_object::{self, verify};
use crate::text::shown;

const FIX: &str = "Remove any flag that asks for another kind of output, such as -emit-llvm, -S, \
                   -E or --cuda-device-only.";

pub fn code_object(file: &Path) -> Result<(), Error> {
    match fault_in(&read(file)?) {
        None => Ok(()),
        Some(fault) => Err(error(format!("clang made no code object: {fault}"))),
    }
}

/// `may_be_bitcode` is for link-time optimisation.
pub fn host_object(file: &Path, source: &Path, may_be_bitcode: bool) -> Result<(), Error> {
    let bytes = read(file)?;
    if may_be_bitcode && bytes.starts_with(b"BC\xc0\xde") {
        return Ok(());
    }
    let source = shown(source);
    let object = object::File::parse(&*bytes).ok().filter(|object| {
        object.kind() == ObjectKind::Relocatable && object.architecture() != Architecture::Unknown
    });
    let object = object.ok_or_else(|| error(format!("clang made no object file of {source}")))?;
    let device_code = object.section_by_name(".hip_fatbin");
    match device_code.and_then(|section| fault_in(section.data().ok()?)) {
        None => Ok(()),
        Some(fault) => Err(error(format!(
            "clang made no code object of the device code in {source}: {fault}"
        ))),
    }
}

/// Code that is too new or too large for this crate's reader may still suit HIP.
fn fault_in(code: &[u8]) -> Option<code_object::Error> {
    use code_object::ErrorKind::{TooLarge, Unsupported};
    let fault = verify(code).err();
    fault.filter(|fault| !matches!(fault.kind(), TooLarge | Unsupported))
}

fn read(file: &Path) -> Result<Vec<u8>, Error> {
    fs::read(file).map_err(|error| Error::io("read", file, error))
}

fn error(what: String) -> Error {
    Error::new(ErrorKind::Compile, format!("{what}\n{FIX}"))
}
