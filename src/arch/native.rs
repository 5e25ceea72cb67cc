//! What the word `native` stands for.

use std::io;

use super::name::Arch;
use crate::discover::Environment;
use crate::gfx::{self, OVERRIDE};
use crate::topology;

/// The GPUs that Linux's driver lists, then the overrides that `environment` gives them, each once.
///
/// While an override is set, the runtime loads only that code on the GPU. The GPU's own code is for
/// when it is not.
#[doc(hidden)]
pub fn native(environment: &Environment) -> io::Result<Vec<Arch>> {
    let gpus = topology::gpus("/".as_ref())?;
    let override_of = |node: u32| {
        let own = environment.text(&format!("{OVERRIDE}_{node}"));
        gfx::name_of_override(&own.or_else(|| environment.text(OVERRIDE))?)
    };
    let own = gpus.iter().map(|gpu| gpu.name.clone());
    let overrides = gpus.iter().filter_map(|gpu| override_of(gpu.node));
    let mut archs = Vec::new();
    for arch in own.chain(overrides).filter_map(|name| name.parse().ok()) {
        if !archs.contains(&arch) {
            archs.push(arch);
        }
    }
    Ok(archs)
}
