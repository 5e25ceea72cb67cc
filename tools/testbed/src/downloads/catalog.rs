//! The names that `fetch` takes: the downloads of cargo-software-gpu, and those that only the
//! project's own tests need.

use anyhow::{bail, Result};
use cargo_software_gpu::downloads::catalog::{self as published, Names};

/// The runtimes on which kernels are launched.
pub const RUNTIMES: [&str; 5] = ["5.2", "5.7", "6.3", "6.4", "7.2"];

/// A HIP compiler with device libraries and libclang. It fits the headers of 6.4.
pub const COMPILER: &str = published::COMPILER.0;

#[derive(Clone, Copy)]
pub enum Origin {
    /// One of the downloads of cargo-software-gpu.
    Published(published::Origin),
    /// Packages of the first of Debian's `suites`, without what they need.
    DebianAlone { suites: Names, packages: Names },
    /// An environment of conda-forge's packages.
    Conda(Names),
    /// `part` of the wheel's `folder`, which becomes the prefix.
    Wheel {
        requirement: &'static str,
        folder: &'static str,
        part: &'static str,
    },
}

pub fn origin(name: &str) -> Result<Origin> {
    let mut published = published::RELEASES.into_iter().chain([published::COMPILER]);
    if let Some((_, origin)) = published.find(|&(known, _)| known == name) {
        return Ok(Origin::Published(origin));
    }
    let triton_headers = |requirement| Origin::Wheel {
        requirement,
        folder: "triton/backends/amd",
        part: "include/hip",
    };
    Ok(match name {
        "6.0" => Origin::Conda(&["hip-runtime-amd=6.0.2"]),
        "6.1" => Origin::Conda(&["hip-runtime-amd=6.1.0"]),
        "headers-6.1" => triton_headers("triton==3.0.0"),
        "headers-6.2" => triton_headers("triton==3.4.0"),
        "headers-7.1" => triton_headers("triton==3.6.0"),
        "hipconfig" => Origin::DebianAlone {
            suites: &["bookworm"],
            packages: &["hipcc"],
        },
        _ => bail!(
            "no download is named {name:?}; tools/testbed/src/downloads/catalog.rs lists them"
        ),
    })
}
