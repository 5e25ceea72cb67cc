//! Compiled kernels on disk.

mod directives;
mod entry;
mod folder;
mod includes;
mod key;
mod settings;
mod witness;

pub(crate) use entry::Code;
pub use settings::Cache;

use rocm_hip_sys::rtc::Program;

use crate::error::Result;
use entry::Entry;
use witness::Witness;

impl Cache {
    /// The code for `program`, and whether it is from the cache. No fault of the cache is an error.
    pub(crate) fn get_or_compile(
        &self,
        program: &Program,
        target: &str,
        compile: impl FnOnce() -> Result<Code>,
    ) -> Result<(Code, bool)> {
        let Some(dir) = self.dir() else {
            return Ok((compile()?, false));
        };
        let inputs = program.inputs(target)?;
        let key = key::of(&inputs);
        let name = folder::name_for(witness::hash(key.as_bytes()));
        let stored = folder::read(dir, &name).and_then(|bytes| Entry::decode(&bytes));
        if let Some(entry) =
            stored.filter(|entry| entry.key == key && entry.witnesses.iter().all(Witness::holds))
        {
            folder::mark_used(dir, &name);
            return Ok((entry.code, true));
        }

        // They are taken before the compiler reads the files, and checked after, so that an edit
        // meanwhile is not taken for what was compiled.
        let witnesses = includes::witnesses(&inputs);
        let code = compile()?;
        let Some(witnesses) = witnesses.filter(|all| all.iter().all(Witness::holds)) else {
            return Ok((code, false));
        };
        let entry = Entry {
            key,
            witnesses,
            code,
        };
        if let Some(bytes) = entry.encode() {
            // A disk that is full or read-only costs only time.
            let _ = folder::write(dir, &name, &bytes, self.max_bytes);
        }
        Ok((entry.code, false))
    }
}
