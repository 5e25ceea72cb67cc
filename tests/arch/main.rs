//! Architecture names, lists of them, and the driver's topology.
#![cfg(feature = "code-object")]

mod lists;
mod names;
mod processors;
mod topology;

use rocm_hip_sys::arch::Arch;

fn arch(id: &str) -> Arch {
    id.parse().unwrap()
}
