//! What the file itself tells.

use std::fs;
use std::path::Path;

use rocm_hip_sys::arch::Arch;
use rocm_hip_sys::code_object::{CodeObject, ErrorKind, Format, Versions};

use crate::outcome::Fallible;

/// A code object, as far as it can be judged without a runtime.
pub struct File {
    pub code: CodeObject,
    pub versions: Option<Versions>,
    pub damage: Option<String>,
}

impl File {
    pub fn read(path: &Path) -> Fallible<Self> {
        let code = CodeObject::read(path)?;
        let bytes =
            fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let versions = Versions::of(&bytes);
        // What is too large or too new to verify may still be sound.
        let damage = versions
            .as_ref()
            .err()
            .filter(|error| error.kind() == ErrorKind::Damaged);
        Ok(Self {
            code,
            damage: damage.map(ToString::to_string),
            versions: versions.ok(),
        })
    }

    pub fn code_for(&self, device: &Arch) -> Vec<&Arch> {
        let all = self.code.archs().iter();
        all.filter(|built| built.runs_on(device)).collect()
    }

    pub fn is_compressed(&self) -> bool {
        self.code.format() == Format::CompressedBundle
    }
}
