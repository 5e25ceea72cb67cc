//! From a request to the list that each compiler gets.

use std::time::Duration;

use rocm_hip_sys::arch::{self, Arch, Request};
use rocm_hip_sys::discover::Environment;

use crate::facts::Listing;
use crate::outcome::Fallible;

pub struct ArchList {
    named: Vec<Arch>,
    /// What `native` stands for, if it was asked for and the driver lists a GPU.
    native: Vec<Arch>,
}

impl ArchList {
    /// Windows and WSL have no driver that lists GPUs. Unlike a build script, this can ask HIP there.
    pub fn of(request: Request, limit: Duration) -> Fallible<Self> {
        let (mut named, mut native) = (request.named, Vec::new());
        if request.has_native {
            native = arch::native(&Environment::current())?;
        }
        if request.has_native && native.is_empty() {
            let listed = listed_by_hip(limit)?;
            if listed.is_empty() {
                return Err(
                    "no GPU was found to compile for; name one, as in --arch gfx1100".into(),
                );
            }
            named.extend(listed);
        }
        Ok(Self { named, native })
    }

    /// With the word itself, so that a GPU which clang does not know is treated as in a build script.
    pub fn for_clang(&self) -> impl Iterator<Item = String> + '_ {
        let native = (!self.native.is_empty()).then(|| "native".to_owned());
        self.named.iter().map(Arch::to_string).chain(native)
    }

    /// hiprtc takes one architecture. So of this machine's, only those that HIP shows now count:
    /// not a hidden GPU, and the override in place of the GPU's own.
    pub fn only_one(&self, limit: Duration) -> Fallible<Option<Arch>> {
        let mut native = self.native.clone();
        if native.len() > 1 {
            let listed = listed_by_hip(limit)?;
            native.retain(|arch| listed.is_empty() || listed.contains(arch));
        }
        let mut all = self.named.iter().chain(&native);
        Ok(all
            .next()
            .filter(|&first| all.all(|arch| arch == first))
            .cloned())
    }
}

fn listed_by_hip(limit: Duration) -> Fallible<Vec<Arch>> {
    let gpus = Listing::current(limit).gpus;
    gpus.iter().map(|gpu| Ok(gpu.arch.parse()?)).collect()
}
